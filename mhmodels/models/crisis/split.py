"""The split by time: training set, a gap, validation set, a gap, and the latest labelled weeks as the test set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from mhmodels.core import Refusal
from mhmodels.core.weeks import HORIZON, WEEK

USUAL_WEEKS = 13
POSITIVE_WEEKS_PER_CRISIS = 4  # each crisis makes up to four weeks positive
_ENOUGH_POSITIVES = 100 * POSITIVE_WEEKS_PER_CRISIS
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

    @property
    def seen_until(self) -> date:
        return self.validation.last + HORIZON

    def described(self) -> dict[str, dict[str, object]]:
        return {
            title: {
                "first": str(period.first),
                "last": str(period.last),
                "weeks": len(period.weeks),
                "crises": period.crises,
            }
            for title, period in vars(self).items()
            if period
        }


LabelCounts = Mapping[date, tuple[int, int]]  # each labelled week's positives and negatives


def _period(counts: LabelCounts, first: date, last: date) -> Period:
    weeks = tuple(sorted(week for week in counts if first <= week <= last))
    positives, negatives = (sum(counts[week][side] for week in weeks) for side in (0, 1))
    return Period(first, last, positives, negatives, weeks, -(-positives // POSITIVE_WEEKS_PER_CRISIS))


def _subsampled(period: Period, counts: LabelCounts, max_rows: int) -> Period:
    """Keep every second to fourth week of a large period. A label spans four weeks, so each crisis is still in it."""
    every = min(POSITIVE_WEEKS_PER_CRISIS, (period.positives + period.negatives) // max_rows + 1)
    kept = {week: counts[week] for week in period.weeks[::-every]}
    return replace(_period(kept, period.first, period.last), crises=period.crises)


def without(counts: LabelCounts, periods: Sequence[tuple[date, date]]) -> LabelCounts:
    """Leaves out each week whose 28 days touch one of the periods."""
    return {
        week: count
        for week, count in counts.items()
        if not any(first < week + HORIZON and week <= last for first, last in periods)
    }


def _split(counts: LabelCounts, usual_weeks: int, test_share: float) -> Split:
    """Split by time. Validation and test are shorter in a short history, and longer where they hold few crises."""
    if not counts:
        raise Refusal(
            "There is nothing to train on: no patient was scored in a week whose next 28 days are in the data. "
            "A patient is scored once they have had a crisis and have been known for 91 days."
        )
    whole = _period(counts, min(counts), max(counts))
    if not whole.positives or not whole.negatives:
        raise Refusal(
            f"A model cannot be trained: {'every' if whole.positives else 'no'} scored week from {whole.first} to "
            f"{whole.last} was followed by a crisis. Load a longer history."
        )
    positives = min(_ENOUGH_POSITIVES, whole.positives * _MAX_SHARE) if usual_weeks < _STUDY_WEEKS else 1

    def ending(last: date, share: float) -> Period:
        weeks = max(1, min(usual_weeks, int(len(counts) * share)))
        period = _period(counts, last - (weeks - 1) * WEEK, last)
        while (period.positives < positives or len(period.weeks) < weeks) and period.first > whole.first:
            period = _period(counts, period.first - WEEK, last)
        return period

    test = ending(whole.last, test_share)
    validation = ending(test.first - HORIZON, _MAX_SHARE)
    train = _period(counts, whole.first, validation.first - HORIZON)
    if all(period.crises >= 3 and period.negatives for period in (train, validation, test)):
        return Split(train, validation, test)
    return Split(whole, whole, None)


def split_by_time(counts: LabelCounts) -> Split:
    split = _split(counts, USUAL_WEEKS, _MAX_SHARE)
    if split.test is None:
        return split
    return Split(
        split.train, *(_subsampled(period, counts, MAX_LATER_ROWS) for period in (split.validation, split.test))
    )


def study_split(counts: LabelCounts) -> Split:
    """The paper's: a year to test on, and the year before to tune on."""
    split = _split(counts, _STUDY_WEEKS, _MAX_TEST_SHARE)
    return replace(split, validation=_subsampled(split.validation, counts, _MAX_TUNING_ROWS))
