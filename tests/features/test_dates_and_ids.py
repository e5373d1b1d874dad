"""Values worked out by hand. They hold on both servers, whatever their time zones."""

from datetime import date

import polars as pl
import pytest

from mhmodels.features.catalogue import CRISIS_LABEL
from tests.features import by_hand
from tests.features.comparing import read_rows

_IDS = ", ".join(f"'{record.patient_id}'" for record in by_hand.PATIENTS)


@pytest.fixture(scope="module", params=["packed", "overridden"], ids=["east", "west"])
def rows(request):
    return read_rows(request.getfixturevalue(request.param).warehouse, f"patient_id in ({_IDS})", task="relapse")


def cells(rows, patient_id, week, *names):
    """None if the patient is not scored in that week."""
    found = rows.filter(patient_id=patient_id, week=date.fromisoformat(week)).select(names).rows()
    return found[0] if found else None


def test_ids_keep_their_leading_zeros(rows):
    assert [cells(rows, name, "2020-06-08", "contacts_ever") for name in ("007", "7", "NA")] == [(1,), (2,), (3,)]


def test_codes_keep_their_leading_zeros(rows):
    assert cells(rows, "code-008", "2020-06-08", "dx_physical_ever") == (1,)
    assert cells(rows, "code-845", "2020-06-08", "dx_physical_ever", "dx_diabetes_ever") == (0, 0)


@pytest.mark.parametrize(
    ("patient_id", "that_monday", "a_week_on"),
    [
        ("sunday", (1, 0), (0, 1)),
        ("monday", (0, None), (1, 0)),
        ("entered-sunday", (1, 0), (0, 1)),
        ("entered-monday", (0, None), (0, 1)),
    ],
)
def test_the_last_instant_of_sunday_stays_in_its_week(rows, patient_id, that_monday, a_week_on):
    assert cells(rows, patient_id, "2020-06-08", "contacts_1w", "weeks_since_contact") == that_monday
    assert cells(rows, patient_id, "2020-06-15", "contacts_1w", "weeks_since_contact") == a_week_on


def test_week_53_is_one_week_across_new_year(rows):
    names = "contacts_1w", "contacts_4w", "weeks_since_contact"
    assert cells(rows, "week-53", "2020-12-28", *names) == (0, 0, None)
    assert cells(rows, "week-53", "2021-01-04", *names) == (4, 4, 0)
    assert cells(rows, "week-53", "2021-01-25", *names) == (0, 4, 3)
    assert cells(rows, "week-53", "2021-02-01", *names) == (0, 0, 4)
    assert cells(rows, "week-53", "2022-01-03", *names) == (0, 0, 52)


def test_an_episode_runs_through_week_53(rows):
    assert cells(rows, "new-year", "2020-11-23", CRISIS_LABEL) == (0,)
    assert cells(rows, "new-year", "2020-11-30", CRISIS_LABEL) == (1,)
    assert cells(rows, "new-year", "2021-01-11", CRISIS_LABEL) is None
    names = "crisis_episodes_ever", "last_episode_weeks", "last_episode_days"
    assert cells(rows, "new-year", "2021-01-18", *names) == (2, 3, 6)


def test_every_week_is_a_monday_and_none_is_skipped(rows):
    weeks = rows.filter(patient_id="leap-day")["week"]
    assert weeks.to_list() == pl.date_range(date(2020, 4, 13), date(2022, 4, 4), "1w", eager=True).to_list()


@pytest.mark.parametrize(
    ("patient_id", "monday", "next_monday"),
    [("spring", "2021-03-29", "2021-04-05"), ("autumn", "2021-11-01", "2021-11-08")],
)
def test_a_week_in_which_the_clocks_change_ends_at_local_midnight(rows, patient_id, monday, next_monday):
    assert cells(rows, patient_id, monday, "contacts_1w") == (2,)
    assert cells(rows, patient_id, next_monday, "contacts_1w") == (1,)


def test_a_stay_counts_dates_and_not_hours(rows):
    assert cells(rows, "short-night", "2021-04-12", "bed_days_4w", "last_episode_weeks") == (3, 2)


def test_a_leap_day_birthday_falls_on_1_march(rows):
    weeks = "2021-02-22", "2021-03-01", "2022-02-28", "2022-03-07"
    assert [cells(rows, "leap-day", week, "age_years") for week in weeks] == [(20,), (21,), (21,), (22,)]


def test_overlapping_stays_neither_double_nor_vanish(rows):
    names = "admissions_4w", "bed_days_4w", "bed_days_acute_ever", "bed_days_picu_ever", "last_episode_days"
    assert cells(rows, "overlaps", "2020-06-15", *names) == (4, 7, 5, 2, 7)


def test_no_week_has_more_than_7_bed_days(generated_rows):
    # The week before a scored one holds no crisis day, so a window of n weeks has n - 1 in which to be in a bed.
    most = {weeks: generated_rows[f"bed_days_{weeks}w"].max() for weeks in (4, 8, 12, 24, 53)}
    assert most[4] == 21
    assert all(days <= 7 * (weeks - 1) for weeks, days in most.items())
    assert generated_rows.filter(pl.col("last_episode_bed_days") > 7 * pl.col("last_episode_weeks")).is_empty()


def test_a_placeholder_date_is_unknown_or_still_open(rows):
    names = "age_years", "weeks_since_first_seen", "referrals_open", "referrals_closed_ever"
    assert cells(rows, "placeholders", "2020-04-06", *names) is None
    assert cells(rows, "placeholders", "2020-04-13", *names) == (None, 13, 2, 0)
    assert rows.filter(patient_id="never-discharged")["week"].max() == date(2020, 6, 1)


def test_placeholder_dates_are_counted_in_the_load_report(packed):
    counted = {table.table: table.placeholders for table in packed.report.tables if table.placeholders}
    assert counted == {"patients": 4, "admissions": 1, "referrals": 2}
