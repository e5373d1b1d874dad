"""Joins MHSDS tables into those that mhsds.yml maps: the latest version of each row, with its patient and team."""

from datetime import timedelta

import polars as pl

from mhmodels.sources.contract import ADMISSIONS, LEGAL_STATUSES, REFERRALS
from mhmodels.sources.formats.adapter import Adapter, Spool, left_join
from mhmodels.sources.formats.mhsds.events import read_events
from mhmodels.sources.formats.mhsds.legal import read_legal_statuses
from mhmodels.sources.formats.mhsds.people import read_people
from mhmodels.sources.formats.mhsds.referrals import Referrals
from mhmodels.sources.formats.mhsds.scores import honos, read_scores
from mhmodels.sources.formats.mhsds.submissions import Submissions, first_day, latest, stopped_remark
from mhmodels.sources.formats.transfers import are_planned


def read_mhsds(adapter: Adapter) -> None:
    read = Submissions(adapter)
    people, referrals, (periods, orders) = read_people(read), Referrals(read), read_legal_statuses(read)
    diagnoses = (
        batch.with_columns(adapter.days("DiagnosisDate"))
        for number in ("603", "604", "605")
        for batch in read.rows(number)
    )
    plans = (batch.with_columns(adapter.days("PlanDate")) for batch in read.rows("008"))
    scores, observations = read_scores(read, referrals)
    events = read_events(read, scores, observations)
    made: dict[str, tuple[str, pl.DataFrame | Spool]] = {
        "MHS001 people": ("001", people),
        "MHS101 referrals": ("101", referrals.with_teams()),
        "MHS201 contacts": ("101", referrals.contacts),
        "MHS501 spells": ("501", _spells(read, referrals.patients, people)),
        "MHS60x diagnoses": (
            "603 604 605",
            left_join(latest(diagnoses, "Referral", "Diagnosis", "DiagnosisDate"), referrals.patients, "Referral"),
        ),
        "MHS401 periods": ("401", periods),
        "MHS40x orders": ("401 403 404 405", orders),
        "MHS008 plans": ("008", latest(plans, "Patient", "CarePlanID", "PlanDate")),
        "HoNOS assessments": ("606 607 802", honos(scores)),
    }
    for name, (numbers, rows) in made.items():
        if not read.present.isdisjoint(numbers.split()):
            adapter.give(name, read.files, rows)
    if events.height:
        adapter.give("housing, work and scores", read.files, events)
    if adapter.manifest.delta:
        _end_stored_rows(read)


def _spells(read: Submissions, patients: pl.DataFrame, people: pl.DataFrame) -> pl.DataFrame:
    days = read.adapter.days
    wards = latest(
        (batch.with_columns(days("StartDateWardStay")) for batch in read.rows("502")), "Spell", "StartDateWardStay"
    )
    wards = wards.sort("StartDateWardStay", nulls_last=True).unique("Spell", keep="first")
    spells = read.ended(latest(read.rows("501"), "Spell"), "DischDateHospProvSpell", "Spells")
    spells = left_join(
        left_join(spells, wards.select("Spell", "MHAdmittedPatientClass"), "Spell"), patients, "Referral"
    )
    stays = left_join(spells, people.select("Patient", "MergedInto"), "Patient").select(
        id="Spell",
        patient=pl.coalesce("MergedInto", "Patient"),
        start=days("StartDateHospProvSpell"),
        end="DischDateHospProvSpell",
        method="MethAdmMHHospProvSpell",
    )
    return spells.with_columns(Planned=are_planned(read.adapter, stays))


def _end_stored_rows(read: Submissions) -> None:
    """What was open before a delta's first month, and is not in it, ended with the month before."""
    firsts = read.months.filter(pl.col("Month") > 0).group_by("Provider").agg(pl.min("Month"))
    for table, noun in (REFERRALS, "Referrals"), (ADMISSIONS, "Spells"), (LEGAL_STATUSES, "Legal statuses"):
        end = table.ending[0]
        ended = [
            read.adapter.stored(
                table,
                f"{end} is null and {table.date} < %(day)s and starts_with(id, %(provider)s)",
                day=day,
                provider=provider * read.has_several_providers,
            ).with_columns(pl.lit(str(day - timedelta(days=1))).alias(end), remark=pl.lit(stopped_remark(noun)))
            for provider, day in firsts.select("Provider", first_day("Month").alias("day")).rows()
        ]
        if ended:
            read.adapter.amendments[table.name] = pl.concat(ended)
