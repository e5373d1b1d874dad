"""The split by time: training set, a gap, validation set, a gap, and the latest labelled weeks as the test set."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import accumulate

from mhmodels.core import Refusal
from mhmodels.core.weeks import WEEK

USUAL_WEEKS = 13
_ENOUGH_CRISES = 100
_MAX_STEP = 4  # weeks, between those kept of a large period
_BEFORE_THE_RECORD = 0.005  # of the positives
_MAX_SHARE = 0.15  # of all the weeks, or of all the positives, for each of validation and test
_STUDY_WEEKS = 52
_MAX_TEST_SHARE = 0.3
_MAX_TUNING_ROWS = 500_000  # in a study
MAX_LATER_ROWS = 1_000_000  # in each of validation and test, which are held in memory


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    positives: int
    negatives: int
    weeks: tuple[date, ...]  # those from first to last that have labels and are not left out
    crises: int = field(repr=False)  # about how many, from first to last


@dataclass(frozen=True)
class Split:
    train: Period
    validation: Period
    test: Period | None  # none if there are too few crises to hold any back: `validation` is then `train`
    horizon: int  # in weeks. Each crisis makes up to this many weeks positive

    @property
    def seen_until(self) -> date:
        return self.validation.last + self.horizon * WEEK

    def described(self) -> dict[str, dict[str, object]]:
        return {
            title: {
                "first": str(period.first),
                "last": str(period.last),
                "weeks": len(period.weeks),
                "crises": period.crises,
            }
            for title, period in vars(self).items()
            if isinstance(period, Period)
        }


LabelCounts = Mapping[date, tuple[int, int]]  # each labelled week's positives and negatives


def _period(counts: LabelCounts, horizon: int, first: date, last: date) -> Period:
    weeks = tuple(sorted(week for week in counts if first <= week <= last))
    positives, negatives = (sum(counts[week][side] for week in weeks) for side in (0, 1))
    return Period(first, last, positives, negatives, weeks, -(-positives // horizon))


def _subsampled(period: Period, counts: LabelCounts, horizon: int, max_rows: int) -> Period:
    """Keep every second to fourth week of a large period. A label spans those, so each crisis is still in it."""
    every = min(_MAX_STEP, horizon, (period.positives + period.negatives) // max_rows + 1)
    kept = {week: counts[week] for week in period.weeks[::-every]}
    return replace(_period(kept, horizon, period.first, period.last), crises=period.crises)


def without(counts: LabelCounts, periods: Sequence[tuple[date, date]], horizon: int) -> LabelCounts:
    """Leaves out each week whose horizon touches one of the periods."""
    return {
        week: count
        for week, count in counts.items()
        if not any(first < week + horizon * WEEK and week <= last for first, last in periods)
    }


def since_outcomes_began(counts: LabelCounts) -> LabelCounts:
    """Referrals and registrations may go back years before outcomes were recorded, and those weeks would all be 0."""
    weeks = sorted(counts)
    totals = list(accumulate(counts[week][0] for week in weeks))
    first = bisect_right(totals, _BEFORE_THE_RECORD * totals[-1]) if any(totals) else 0
    return {week: counts[week] for week in weeks[first:]}


def _split(counts: LabelCounts, horizon: int, usual_weeks: int, test_share: float) -> Split:
    """Split by time. Validation and test are shorter in a short history, and longer where they hold few crises."""
    if not counts:
        raise Refusal(
            "There is nothing to train on: no patient was scored in a week "
            f"whose next {7 * horizon} days are in the data."
        )
    whole = _period(counts, horizon, min(counts), max(counts))
    if not whole.positives or not whole.negatives:
        raise Refusal(
            f"A model cannot be trained: {'every' if whole.positives else 'no'} scored week from {whole.first} to "
            f"{whole.last} was followed by the outcome. Load a longer history."
        )
    positives = min(_ENOUGH_CRISES * horizon, whole.positives * _MAX_SHARE) if usual_weeks < _STUDY_WEEKS else 1

    def ending(last: date, share: float) -> Period:
        weeks = max(1, min(usual_weeks, int(len(counts) * share)))
        period = _period(counts, horizon, last - (weeks - 1) * WEEK, last)
        while (period.positives < positives or len(period.weeks) < weeks) and period.first > whole.first:
            period = _period(counts, horizon, period.first - WEEK, last)
        return period

    test = ending(whole.last, test_share)
    validation = ending(test.first - horizon * WEEK, _MAX_SHARE)
    train = _period(counts, horizon, whole.first, validation.first - horizon * WEEK)
    if all(period.crises >= 3 and period.negatives for period in (train, validation, test)):
        return Split(train, validation, test, horizon)
    return Split(whole, whole, None, horizon)


def split_by_time(counts: LabelCounts, horizon: int) -> Split:
    split = _split(counts, horizon, USUAL_WEEKS, _MAX_SHARE)
    if split.test is None:
        return split
    validation, test = (
        _subsampled(period, counts, horizon, MAX_LATER_ROWS) for period in (split.validation, split.test)
    )
    return Split(split.train, validation, test, horizon)


def study_split(counts: LabelCounts, horizon: int) -> Split:
    """The paper's: a year to test on, and the year before to tune on."""
    split = _split(counts, horizon, _STUDY_WEEKS, _MAX_TEST_SHARE)
    return replace(split, validation=_subsampled(split.validation, counts, horizon, _MAX_TUNING_ROWS))
