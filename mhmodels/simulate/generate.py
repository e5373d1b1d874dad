"""Runs the simulation from the cohort to the finished tables."""

import zlib
from datetime import date
from typing import Literal, get_args

import numpy as np
import polars as pl

from mhmodels.simulate import assessments, wards
from mhmodels.simulate.caseload import run_caseload
from mhmodels.simulate.cohort import draw_cohort
from mhmodels.simulate.contacts import draw_contacts
from mhmodels.simulate.course import run_course
from mhmodels.simulate.crises import draw_crisis_events
from mhmodels.simulate.diagnoses import draw_diagnoses
from mhmodels.simulate.draws import Rng
from mhmodels.simulate.edits import edit
from mhmodels.simulate.entry import as_table, enter
from mhmodels.simulate.events import draw_events
from mhmodels.simulate.life_events import draw_life_events
from mhmodels.simulate.notes import draw_notes, write_texts
from mhmodels.simulate.patients import draw_died_at, draw_patients, draw_widowed
from mhmodels.simulate.referrals import draw_referrals
from mhmodels.simulate.timeline import Timeline
from mhmodels.simulate.trust import Trust

NoteMode = Literal["informative", "noise", "none"]
CohortName = Literal["caseload", "relapse"]
DEFAULT_AS_OF = date(2026, 3, 2)


def simulate(
    patients: int,
    seed: int,
    *,
    as_of: date = DEFAULT_AS_OF,
    years: int = 8,
    notes: NoteMode = "informative",
    cohort: CohortName = "caseload",
    useless_codes: int = 40,
) -> Trust:
    """A trust with `years` of records, as its extract stands at the start of `as_of`.

    The `relapse` cohort is the paper's: nearly everyone has a crisis, and there are no events.
    """
    for name, value, least in (
        ("patients", patients, 1),
        ("seed", seed, 0),
        ("years", years, 1),
        ("useless_codes", useless_codes, 0),
    ):
        if value < least:
            raise ValueError(f"{name} must be at least {least}, not {value}")
    for name, choice, choices in ("notes", notes, get_args(NoteMode)), ("cohort", cohort, get_args(CohortName)):
        if choice not in choices:
            raise ValueError(f"{name} must be one of {', '.join(choices)}, not {choice!r}")

    def rng(part: str) -> Rng:
        # Each part has a stream of its own, so the choice of notes changes no other table.
        return np.random.default_rng([seed, zlib.crc32(part.encode())])

    timeline = Timeline(as_of, years)
    traits = draw_cohort(rng("cohort"), patients, timeline, is_whole_caseload=cohort == "caseload")
    course = run_course(rng("course"), traits, timeline, draw_life_events(rng("life"), traits, timeline))
    caseload = run_caseload(rng("caseload"), course)
    admitted_day = wards.draw_admitted_day(rng("beds"), course)
    spells = wards.draw_spells(rng("spells"), course, admitted_day)
    admissions = wards.draw_admissions(rng("admissions"), course, spells)
    crisis_events = draw_crisis_events(rng("crises"), course, admitted_day)
    contacts = draw_contacts(rng("contacts"), course, caseload, spells, admissions)
    referrals = draw_referrals(rng("referrals"), course, caseload)
    written = draw_notes(rng("notes"), course, contacts, crisis_events, referrals)
    texts: pl.Series | pl.Expr = pl.lit(None, pl.String)
    if notes != "none":
        texts = write_texts(rng("wording"), course, written, informative=notes == "informative")
    happened = {
        "crisis_events": crisis_events,
        "admissions": admissions,
        "contacts": contacts,
        "referrals": referrals,
        "risk_assessments": assessments.draw_risk_assessments(rng("risks"), course, contacts),
        "wellbeing_assessments": assessments.draw_wellbeing_assessments(rng("wellbeing"), course, contacts),
        "diagnoses": draw_diagnoses(rng("diagnoses"), course, referrals, contacts),
        "legal_statuses": wards.draw_legal_statuses(rng("statuses"), course, spells),
        "crisis_plans": assessments.draw_crisis_plans(rng("plans"), course, contacts),
        "notes": written.with_columns(text=texts),
    }
    if traits.is_whole_caseload:
        happened["events"] = draw_events(rng("events"), course, caseload, contacts, useless_codes)

    died_at = draw_died_at(rng("deaths"), course)
    entered = {table: enter(rng(f"enter {table}"), table, rows, timeline, died_at) for table, rows in happened.items()}
    entered = {table: edit(rng(f"edit {table}"), table, rows, course) for table, rows in entered.items()}
    people = draw_patients(rng("patients"), course, died_at, entered.values())
    if notes == "none":  # only now, because a note can be the row that registers a patient
        entered["notes"] = entered["notes"].clear()
    tables = {table: as_table(table, rows, timeline, people["patient_id"]) for table, rows in entered.items()}
    return Trust({"patients": people} | tables, as_of, course, draw_widowed(rng("widowed"), people, timeline))
