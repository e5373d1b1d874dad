from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mhmodels.core import Refusal
from mhmodels.models.crisis.split import since_outcomes_began, split_by_time

START = date(2020, 1, 6)


def weekly(counts):
    return {START + timedelta(weeks=at): count for at, count in enumerate(counts)}


def weeks_in(period):
    return (period.last - period.first).days // 7 + 1


def test_a_long_busy_history_ends_in_two_parts_of_13_weeks():
    counts = weekly([(600, 50_000)] * 400)
    split = split_by_time(counts, 4)
    assert (weeks_in(split.validation), weeks_in(split.test)) == (13, 13)
    assert (split.train.first, split.test.last) == (START, max(counts))
    assert split.seen_until == split.test.first


def test_a_short_history_has_shorter_parts_and_a_quiet_one_longer():
    assert weeks_in(split_by_time(weekly([(600, 50_000)] * 40), 4).test) == 6
    assert weeks_in(split_by_time(weekly([(4, 300)] * 400), 4).test) == 60


@given(
    st.lists(st.tuples(st.integers(0, 40), st.integers(1, 500)), min_size=1, max_size=200), st.sampled_from([1, 4, 13])
)
def test_no_label_of_one_part_looks_into_the_next(counts, horizon):
    counts[0] = (1, counts[0][1])
    split = split_by_time(weekly(counts), horizon)
    if split.test is None:
        assert split.train == split.validation
    else:
        assert (split.validation.first - split.train.last).days >= 7 * horizon
        assert (split.test.first - split.validation.last).days >= 7 * horizon
        assert all(period.positives and period.negatives for period in (split.train, split.validation, split.test))


@pytest.mark.parametrize(
    ("counts", "cause"),
    [([], "nothing to train on"), ([(0, 9)] * 50, "no scored week"), ([(9, 0)] * 50, "every scored week")],
)
def test_one_class_stops_with_its_cause(counts, cause):
    with pytest.raises(Refusal, match=cause):
        split_by_time(weekly(counts), 4)


def test_a_very_large_trust_tunes_and_is_judged_on_every_third_week_and_keeps_its_latest():
    split = split_by_time(counts := weekly([(3000, 220_000)] * 400), 4)
    assert split.test.weeks == tuple(sorted(counts)[-13::3])
    assert (len(split.validation.weeks), split.validation.negatives, split.validation.crises) == (
        5,
        5 * 220_000,
        13 * 3000 // 4,
    )


def test_the_years_before_outcomes_were_recorded_are_left_out_despite_a_stray_one():
    counts = weekly([(0, 50)] * 100 + [(1, 50)] * 4 + [(0, 500)] * 200 + [(20, 5000)] * 100)
    assert list(since_outcomes_began(counts)) == list(counts)[304:]
