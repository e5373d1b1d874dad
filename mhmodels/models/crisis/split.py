"""The split by time: fit, a gap, tune and calibrate, a gap, and then the latest labelled weeks as the gate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from mhmodels.core import Refusal
from mhmodels.core.weeks import HORIZON, WEEK

USUAL_WEEKS = 13
WEEKS_A_CRISIS = 4  # each crisis makes up to four weeks positive
_ENOUGH_POSITIVES = 100 * WEEKS_A_CRISIS
_LARGEST_SHARE = 0.15  # of all the weeks, or of all the positives, for each of the later parts
_STUDY_WEEKS = 52
_LARGEST_TEST_SHARE = 0.3
_MOST_TUNING_ROWS = 500_000  # in a study
_MOST_LATER_ROWS = 1_000_000  # in each of the later parts, which are held in memory


@dataclass(frozen=True)
class Part:
    first: date
    last: date
    positives: int
    negatives: int
    weeks: tuple[date, ...]  # those from first to last that have labels and are not left out
    crises: int = field(repr=False)  # about how many, from first to last


@dataclass(frozen=True)
class Split:
    fit: Part
    tune: Part
    gate: Part | None  # none if there are too few crises to hold any back: `tune` is then `fit`

    @property
    def seen_until(self) -> date:
        return self.tune.last + HORIZON

    def described(self) -> dict[str, dict[str, object]]:
        return {
            title: {"first": str(part.first), "last": str(part.last), "weeks": len(part.weeks), "crises": part.crises}
            for title, part in vars(self).items()
            if part
        }


Counts = Mapping[date, tuple[int, int]]  # each labelled week's positives and negatives


def _part(counts: Counts, first: date, last: date) -> Part:
    weeks = tuple(sorted(week for week in counts if first <= week <= last))
    positives, negatives = (sum(counts[week][side] for week in weeks) for side in (0, 1))
    return Part(first, last, positives, negatives, weeks, -(-positives // WEEKS_A_CRISIS))


def _thinned(part: Part, counts: Counts, most_rows: int) -> Part:
    """Every second to fourth week of a large part. A label spans four weeks, so each crisis is still in it."""
    every = min(WEEKS_A_CRISIS, (part.positives + part.negatives) // most_rows + 1)
    kept = {week: counts[week] for week in part.weeks[::-every]}
    return replace(_part(kept, part.first, part.last), crises=part.crises)


def without(counts: Counts, periods: Sequence[tuple[date, date]]) -> Counts:
    """Leaves out each week whose 28 days touch one of the periods."""
    return {
        week: count
        for week, count in counts.items()
        if not any(first < week + HORIZON and week <= last for first, last in periods)
    }


def _split(counts: Counts, usual_weeks: int, gate_share: float) -> Split:
    """The later parts have fewer weeks in a short history, and more where the usual number hold few crises."""
    if not counts:
        raise Refusal(
            "There is nothing to train on: no patient was scored in a week whose next 28 days are in the data. "
            "A patient is scored once they have had a crisis and have been known for 91 days."
        )
    whole = _part(counts, min(counts), max(counts))
    if not whole.positives or not whole.negatives:
        raise Refusal(
            f"A model cannot be trained: {'every' if whole.positives else 'no'} scored week from {whole.first} to "
            f"{whole.last} was followed by a crisis. Load a longer history."
        )
    positives = min(_ENOUGH_POSITIVES, whole.positives * _LARGEST_SHARE) if usual_weeks < _STUDY_WEEKS else 1

    def ending(last: date, share: float) -> Part:
        weeks = max(1, min(usual_weeks, int(len(counts) * share)))
        part = _part(counts, last - (weeks - 1) * WEEK, last)
        while (part.positives < positives or len(part.weeks) < weeks) and part.first > whole.first:
            part = _part(counts, part.first - WEEK, last)
        return part

    gate = ending(whole.last, gate_share)
    tune = ending(gate.first - HORIZON, _LARGEST_SHARE)
    fit = _part(counts, whole.first, tune.first - HORIZON)
    if all(part.crises >= 3 and part.negatives for part in (fit, tune, gate)):
        return Split(fit, tune, gate)
    return Split(whole, whole, None)


def split_by_time(counts: Counts) -> Split:
    split = _split(counts, USUAL_WEEKS, _LARGEST_SHARE)
    if split.gate is None:
        return split
    return Split(split.fit, *(_thinned(part, counts, _MOST_LATER_ROWS) for part in (split.tune, split.gate)))


def study_split(counts: Counts) -> Split:
    """The paper's: a year to test on, and the year before to tune on."""
    split = _split(counts, _STUDY_WEEKS, _LARGEST_TEST_SHARE)
    return replace(split, tune=_thinned(split.tune, counts, _MOST_TUNING_ROWS))
