"""The reference's rows, in the shape of `mhmodels features`."""

import polars as pl

from mhmodels.features.catalogue import CRISIS_LABEL, features
from tests.features.own_data import own_data
from tests.features.reference import sources
from tests.features.reference.crises import is_scored, labels
from tests.features.reference.sheet import SourceTable

_SOURCES = (
    *(sources.crisis_events, sources.episodes, sources.last_episode, sources.stays, sources.contacts),
    *(sources.referrals, sources.risks, sources.wellbeing, sources.legal_statuses, sources.plans_and_notes),
    own_data,
)


def sheet_of(person, known, week, groups):
    sheet = SourceTable(week)
    sources.demographics(sheet, known, person)
    sources.diagnoses(sheet, known, groups)
    for source in _SOURCES:
        source(sheet, known)
    return sheet


def reference_rows(people, weeks, cutoff, lists, added=(), cohort="caseload"):
    """Raises KeyError for a declared feature that the reference cannot work out."""
    names, groups = [*features(), *added], {line["diagnosis_group"] for line in lists.diagnosis_groups}
    rows = []
    for person in people:
        for week, label in labels(person, weeks, cutoff).items():
            known, then = person.known_before(week), person.as_known_before(week)
            if is_scored(then, known, week, cohort):
                sheet = sheet_of(then, known, week, groups)
                rows.append([person.patient_id, week, label, *(sheet[name] for name in names)])
    schema = {"patient_id": pl.String, "week": pl.Date, **dict.fromkeys([CRISIS_LABEL, *names], pl.Float64)}
    return pl.DataFrame(rows, schema=schema, orient="row")
