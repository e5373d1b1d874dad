from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mhmodels.core import Refusal
from mhmodels.models.crisis.split import split_by_time

START = date(2020, 1, 6)


def weekly(counts):
    return {START + timedelta(weeks=at): count for at, count in enumerate(counts)}


def weeks_in(part):
    return (part.last - part.first).days // 7 + 1


def test_a_long_busy_history_ends_in_two_parts_of_13_weeks():
    counts = weekly([(600, 50_000)] * 400)
    split = split_by_time(counts)
    assert (weeks_in(split.tune), weeks_in(split.gate)) == (13, 13)
    assert (split.fit.first, split.gate.last) == (START, max(counts))
    assert split.seen_until == split.gate.first


def test_a_short_history_has_shorter_parts_and_a_quiet_one_longer():
    assert weeks_in(split_by_time(weekly([(600, 50_000)] * 40)).gate) == 6
    assert weeks_in(split_by_time(weekly([(4, 300)] * 400)).gate) == 60


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(1, 500)), min_size=1, max_size=200))
def test_no_label_of_one_part_looks_into_the_next(counts):
    counts[0] = (1, counts[0][1])
    split = split_by_time(weekly(counts))
    if split.gate is None:
        assert split.fit == split.tune
    else:
        assert (split.tune.first - split.fit.last).days >= 28
        assert (split.gate.first - split.tune.last).days >= 28
        assert all(part.positives and part.negatives for part in (split.fit, split.tune, split.gate))


@pytest.mark.parametrize(
    ("counts", "cause"),
    [([], "nothing to train on"), ([(0, 9)] * 50, "no scored week"), ([(9, 0)] * 50, "every scored week")],
)
def test_one_class_stops_with_its_cause(counts, cause):
    with pytest.raises(Refusal, match=cause):
        split_by_time(weekly(counts))


def test_a_very_large_trust_tunes_and_is_judged_on_every_third_week_and_keeps_its_latest():
    split = split_by_time(counts := weekly([(3000, 220_000)] * 400))
    assert split.gate.weeks == tuple(sorted(counts)[-13::3])
    assert (len(split.tune.weeks), split.tune.negatives, split.tune.crises) == (5, 5 * 220_000, 13 * 3000 // 4)
