"""The split by time: fit, a gap, tune and calibrate, a gap, and then the latest labelled weeks as the gate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from mhmodels.errors import Refusal
from mhmodels.weeks import HORIZON, WEEK

USUAL_WEEKS = 13
WEEKS_A_CRISIS = 4  # each crisis makes up to four weeks positive
_ENOUGH_POSITIVES = 100 * WEEKS_A_CRISIS
_LARGEST_SHARE = 0.15  # of all the weeks, or of all the positives, for each of the later parts


@dataclass(frozen=True)
class Part:
    first: date
    last: date
    positives: int
    negatives: int
    weeks: tuple[date, ...]  # those from first to last that have labels and are not left out

    @property
    def crises(self) -> int:
        return -(-self.positives // WEEKS_A_CRISIS)


@dataclass(frozen=True)
class Split:
    fit: Part
    tune: Part
    gate: Part | None  # none if there are too few crises to hold any back: `tune` is then `fit`

    @property
    def seen_until(self) -> date:
        return self.tune.last + HORIZON


Counts = Mapping[date, tuple[int, int]]  # each labelled week's positives and negatives


def _part(counts: Counts, first: date, last: date) -> Part:
    weeks = tuple(sorted(week for week in counts if first <= week <= last))
    return Part(first, last, sum(counts[week][0] for week in weeks), sum(counts[week][1] for week in weeks), weeks)


def without(counts: Counts, periods: Sequence[tuple[date, date]]) -> Counts:
    """Leaves out each week whose 28 days touch one of the periods."""
    return {
        week: count
        for week, count in counts.items()
        if not any(first < week + HORIZON and week <= last for first, last in periods)
    }


def split_by_time(counts: Counts) -> Split:
    """The later parts are 13 weeks: fewer in a short history, and more where 13 weeks hold few crises."""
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
    weeks = max(1, min(USUAL_WEEKS, int(len(counts) * _LARGEST_SHARE)))
    positives = min(_ENOUGH_POSITIVES, whole.positives * _LARGEST_SHARE)

    def ending(last: date) -> Part:
        part = _part(counts, last - (weeks - 1) * WEEK, last)
        while (part.positives < positives or len(part.weeks) < weeks) and part.first > whole.first:
            part = _part(counts, part.first - WEEK, last)
        return part

    gate = ending(whole.last)
    tune = ending(gate.first - HORIZON)
    fit = _part(counts, whole.first, tune.first - HORIZON)
    if all(part.crises >= 3 and part.negatives for part in (fit, tune, gate)):
        return Split(fit, tune, gate)
    return Split(whole, whole, None)
