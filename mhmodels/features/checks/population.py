"""Whether the same patients and teams are still there."""

from collections.abc import Iterator, Mapping
from datetime import date

import numpy as np
import polars as pl

from mhmodels.core.weeks import WEEK, week_number
from mhmodels.features.checks.measurement import Measurement, dispersion, lower_bound
from mhmodels.features.checks.recent import CHECKED_WEEKS
from mhmodels.features.tasks.definition import SCORED_WEEKS
from mhmodels.sources.contract import PATIENT_TABLE_NAMES
from mhmodels.store import Connection

LastAccepted = Mapping[tuple[str, str], float]  # what the last accepted check observed, by subject and measure
_CASELOAD = "patients on the caseload"
_COHORTS = {"caseload": "patients in the caseload cohort", "relapse": "patients in the relapse cohort"}


def measure_freshness(connection: Connection, week: date) -> Iterator[Measurement]:
    for table, as_of in connection.rows(
        "select table_name, as_of from ops.cutoffs where table_name = any(%s)", [PATIENT_TABLE_NAMES]
    ):
        if connection.value(f"select exists (select from raw.{table})"):
            days = max((week - as_of).days, 0)
            yield Measurement("source_stale", table, "days from its cut-off to this Monday", days, 0, highest=0)


def measure_cohort(
    connection: Connection, cohort: str, week: date, earlier: LastAccepted, weeks_ago: int
) -> Iterator[Measurement]:
    """Compare the cohort's size with last week's in this extract, and with the last accepted check's in its own."""
    measured = _COHORTS[cohort]
    now, last_week = (
        connection.value(
            f"select count(*) from derived.cohort where {SCORED_WEEKS[cohort]} @> %s", [week_number(monday)]
        )
        for monday in (week, week - WEEK)
    )
    yield Measurement("cohort_jumped", "patients", measured, now)
    for against, before, gap in (
        ("the week before", last_week, 1),
        ("the last accepted check", earlier.get(("patients", measured)), max(weeks_ago, 1)),
    ):
        if before is not None:
            slack = before * (0.04 + 0.02 * gap) + 2 * before**0.5 + 10
            measure = f"{measured}, against {against}"
            yield Measurement("cohort_jumped", "patients", measure, now, before, before - slack, before + slack)


def measure_teams(
    connection: Connection, week: date, earlier: LastAccepted, contacts: pl.DataFrame
) -> Iterator[Measurement]:
    caseloads = connection.read_frame(
        "select week, team, hashtextextended(patient_id, 0) as patient from derived.caseloads where week in (%s, %s)",
        [week, week - WEEK],
    )
    sizes = {(monday, team): size for monday, team, size in caseloads.group_by("week", "team").len().iter_rows()}
    successors = dict(connection.rows("select code, team from derived.stg_teams"))
    accepted: dict[str, float] = {}
    for (code, measure), size in earlier.items():
        if measure == _CASELOAD:
            team = successors.get(code, code)
            accepted[team] = max(accepted.get(team, 0), size)
    for team in sorted({team for _, team in sizes} | set(accepted)):
        before = max(sizes.get((week - WEEK, team), 0), accepted.get(team, 0))
        yield Measurement("team_missing", team, _CASELOAD, sizes.get((week, team), 0), before, lower_bound(before, 0.5))
    yield from _team_contacts(caseloads.filter(pl.col("week") == week), contacts)


def _team_contacts(caseloads: pl.DataFrame, contacts: pl.DataFrame) -> Iterator[Measurement]:
    """Count each team's patients with a contact (contacts name no team), allowing for trust-wide changes."""
    seen = (
        contacts.with_columns(back=pl.col("age") // 7)
        .filter(pl.col("back") <= CHECKED_WEEKS, pl.col("entered") >= 7 * pl.col("back"))
        .unique(["patient", "back"])
    )

    def weekly(patients: pl.DataFrame) -> np.ndarray:
        return np.bincount(patients["back"].to_numpy(), minlength=CHECKED_WEEKS + 1)

    trust = weekly(seen)
    level = min(trust[0] / max(float(np.median(trust[1:])), 1), 1)
    for (team,), patients in sorted(seen.join(caseloads, on="patient").partition_by("team", as_dict=True).items()):
        counts = weekly(patients)
        expected = level * float(np.median(counts[1:]))
        lowest = lower_bound(expected, 0.15, dispersion(counts[1:]))
        yield Measurement(
            "team_missing", team, "patients with a contact in the last 7 days", counts[0], expected, lowest
        )
