from datetime import datetime

import polars as pl
import pytest

from mhmodels.simulate import simulate
from tests.simulate.simulated_shape import latest_versions

RISKS = "suicide self_harm self_neglect substance_misuse violence forensic to_children absconding physical_health"
RISKS += " accident from_others"
COLUMNS = {
    "crisis_events": "occurred_at kind severity",
    "admissions": "admitted_at discharged_at planned ward observation_level",
    "contacts": "occurred_at kind attendance planned",
    "referrals": "referred_at discharged_at team care_coordinator source service priority discharge_reason",
    "risk_assessments": f"assessed_at {RISKS}",
    "wellbeing_assessments": "assessed_at emotional personal social severe_disturbance",
    "diagnoses": "diagnosed_at ended_at code system",
    "legal_statuses": "started_at ended_at status",
    "crisis_plans": "updated_at",
    "notes": "written_at text kind restricted",
}
CATEGORIES = {
    "patients.sex": "female male other",
    "patients.ethnicity": "white black asian mixed other",
    "patients.marital_status": "single married cohabiting divorced separated widowed",
    "patients.opted_out": "True False",
    "crisis_events.kind": "triage home_treatment bed_management inpatient out_of_area street_triage decision_unit "
    "place_of_safety liaison other",
    "crisis_events.severity": "1 2 3",
    "admissions.ward": "acute picu high_dependency rehab secure continuing_care other",
    "admissions.observation_level": "1 2 3 4",
    "admissions.planned": "True False",
    "contacts.kind": "face_to_face telephone video group carer review other",
    "contacts.attendance": "attended dna cancelled",
    "contacts.planned": "True False",
    "referrals.source": "gp primary_care acute ambulance carer community internal local_authority mental_health self "
    "other",
    "referrals.service": "community early_intervention outreach psychology substance_misuse older_adult forensic "
    "crisis other",
    "referrals.priority": "routine urgent emergency",
    "referrals.discharge_reason": "complete dna declined internal no_need not_suitable security other",
    "diagnoses.system": "icd10 icd9",
    "legal_statuses.status": "informal detained community_order recalled conditional_discharge",
    "notes.restricted": "True False",
} | {f"risk_assessments.{risk}": "True False" for risk in RISKS.split()}
ENDS = {
    "admissions": "discharged_at",
    "referrals": "discharged_at",
    "diagnoses": "ended_at",
    "legal_statuses": "ended_at",
}


def test_tables_have_the_contracts_columns(trust):
    expected = {table: ["patient_id", *columns.split(), "id", "recorded_at"] for table, columns in COLUMNS.items()}
    expected["patients"] = ["patient_id", "birth_date", "registered_at", "died_at", "opted_out", "display_id"]
    expected["patients"] += ["sex", "ethnicity", "marital_status"]
    assert {table: rows.columns for table, rows in trust.tables.items()} == expected
    assert (
        trust.tables["patients"]["patient_id"].n_unique() == trust.tables["patients"]["display_id"].n_unique() == 3000
    )


@pytest.mark.parametrize("column", CATEGORIES)
def test_every_category_occurs_and_some_cells_are_empty(trust, column):
    table, name = column.split(".")
    assert {str(value) for value in trust.tables[table][name].unique()} == {*CATEGORIES[column].split(), "None"}


@pytest.mark.parametrize("table", COLUMNS)
def test_rows_lie_between_registration_and_death_and_precede_the_cut_off(trust, table):
    rows = trust.tables[table].join(trust.tables["patients"], on="patient_id", how="left")
    own, cut_off = rows.to_series(1), datetime.combine(trust.as_of, datetime.min.time())
    assert (rows["registered_at"] <= own).all(ignore_nulls=False)
    assert rows["recorded_at"].is_between(rows["registered_at"], cut_off, closed="left").all()
    assert not (own > rows["died_at"]).any()
    booked = rows.filter(own > rows["recorded_at"])
    if table == "contacts":
        assert (booked["occurred_at"] >= cut_off).sum() > 100
        assert booked["attendance"].null_count() == len(booked)
    else:
        assert booked.is_empty()


@pytest.mark.parametrize("table", COLUMNS)
def test_most_rows_are_entered_the_same_day_and_a_few_weeks_later(trust, table):
    rows = trust.tables[table].unique("id", keep="first")
    days_late = (rows["recorded_at"].dt.date() - rows.to_series(1).dt.date()).dt.total_days()
    assert 0.5 < (days_late <= 0).mean() < 0.97
    assert 0 < (days_late > 7).mean() < 0.2


@pytest.mark.parametrize("table", COLUMNS)
def test_only_an_end_or_an_edit_makes_another_version(trust, table):
    edited = {"contacts": ["attendance"], "referrals": ["priority"], "risk_assessments": RISKS.split()[:3]}.get(
        table, []
    )
    rows = trust.tables[table].drop(edited)
    rows = rows.unique(pl.exclude("recorded_at"), keep="first", maintain_order=True) if edited else rows
    if table not in ENDS:
        assert rows["id"].is_unique().all()
        return
    end, twice = ENDS[table], rows.filter(pl.col("id").is_duplicated())
    opened, closed = (twice.unique("id", keep=keep).sort("id") for keep in ("first", "last"))
    assert len(twice) == 2 * len(opened) > 0
    assert opened[end].null_count() == len(opened)
    assert (closed["recorded_at"] > opened["recorded_at"]).all()
    assert closed[end].is_between(closed.to_series(1), closed["recorded_at"]).all(ignore_nulls=False)
    changing = [end, "recorded_at", "discharge_reason"]
    assert opened.drop(changing, strict=False).equals(closed.drop(changing, strict=False))


def test_ward_transfers_overlap_and_nobody_is_visited_at_home_while_on_a_ward(trust):
    stays = latest_versions(trust.tables["admissions"]).sort("patient_id", "admitted_at")
    assert stays.select((pl.col("admitted_at") < pl.col("discharged_at").shift().over("patient_id")).sum()).item() > 20
    during = pl.col("occurred_at").is_between("admitted_at", "discharged_at", closed="none")
    assert stays.join(trust.tables["contacts"], on="patient_id").filter(during).is_empty()


def test_codes_range_widely(trust):
    codes = trust.tables["diagnoses"].filter(pl.col("system").ne_missing("icd9"))["code"]
    assert codes.str.contains(r"^[A-Z]\d\d(\.?\d)?$").all()
    assert 0.3 < codes.str.contains(".", literal=True).mean() < 0.8
    blocks = set(codes.str.head(3))
    assert {f"F{n:02}" for n in (0, *range(10, 20), 20, 25, 31, 32, 41, 43, 50, 60, 70, 84, 90, 99)} <= blocks
    assert {"X60", "X78", "I10"} <= blocks
    assert sum(block.startswith("F") for block in blocks) > 55


def test_no_time_falls_in_the_hour_that_the_clocks_skip(trust):
    for column in "occurred_at", "recorded_at":
        times = trust.tables["crisis_events"][column]
        assert times.dt.replace_time_zone("Europe/London", ambiguous="earliest", non_existent="null").null_count() == 0


def test_a_larger_trust_has_more_teams(trust, small_trust):
    small, large = (set(each.tables["referrals"]["team"].drop_nulls()) for each in (small_trust, trust))
    assert {"CMHT-01", "CMHT-02", "HTT-01"} <= small < large


@pytest.mark.parametrize("seed", range(3))
def test_one_patient_is_enough(seed, tmp_path):
    tiny = simulate(1, seed, years=1)
    tiny.write(tmp_path, true_risk=True)
    assert len(tiny.tables["patients"]) == 1


@pytest.mark.parametrize("wrong", [{"patients": 0}, {"seed": -1}, {"years": 0}, {"notes": "some"}])
def test_impossible_arguments_are_named(wrong):
    with pytest.raises(ValueError, match=f"^{next(iter(wrong))} must be"):
        simulate(**{"patients": 5, "seed": 1} | wrong)
