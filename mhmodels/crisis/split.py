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
_STUDY_WEEKS = 52
_LARGEST_TEST_SHARE = 0.3
_MOST_TUNING_ROWS = 500_000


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

    def described(self) -> dict[str, dict[str, object]]:
        return {
            title: {"first": str(part.first), "last": str(part.last), "weeks": len(part.weeks), "crises": part.crises}
            for title, part in vars(self).items()
            if part
        }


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


def split_by_time(counts: Counts, usual_weeks: int = USUAL_WEEKS, gate_share: float = _LARGEST_SHARE) -> Split:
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


def study_split(counts: Counts) -> Split:
    """The paper's: a year to test on, and the year before to tune on. A large trust tunes on weeks spread over it."""
    split = split_by_time(counts, _STUDY_WEEKS, _LARGEST_TEST_SHARE)
    tune = split.tune
    every = min(WEEKS_A_CRISIS, (tune.positives + tune.negatives) // _MOST_TUNING_ROWS + 1)
    kept = {week: counts[week] for week in tune.weeks[::-every]}
    return Split(split.fit, _part(kept, tune.first, tune.last), split.gate)
