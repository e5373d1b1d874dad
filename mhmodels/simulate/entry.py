"""Data entry: turns what happened into the rows, versions and delays of the contract's tables."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from mhmodels.simulate.assessments import FACTORS, RISKS
from mhmodels.simulate.draws import Ints, Rng, codes
from mhmodels.simulate.timeline import DAY, HOUR, NEVER, WEEK, Timeline, office_time


@dataclass(frozen=True)
class TableSpec:
    id_prefix: str
    date: str
    columns: tuple[str, ...]
    days_late: float  # the share of rows entered a few days after their date
    weeks_late: float
    end: str | None = None


_REFERRAL_COLUMNS = ("team", "care_coordinator", "source", "service", "priority", "discharge_reason")
SOURCES = {
    "crisis_events": TableSpec("CE", "occurred_at", ("kind", "severity"), 0.07, 0.006),
    "admissions": TableSpec(
        "AD", "admitted_at", ("planned", "ward", "observation_level"), 0.05, 0.004, "discharged_at"
    ),
    "contacts": TableSpec("CO", "occurred_at", ("kind", "attendance", "planned"), 0.18, 0.025),
    "referrals": TableSpec("RE", "referred_at", _REFERRAL_COLUMNS, 0.11, 0.012, "discharged_at"),
    "risk_assessments": TableSpec("RA", "assessed_at", tuple(RISKS), 0.13, 0.02),
    "wellbeing_assessments": TableSpec("WA", "assessed_at", tuple(FACTORS), 0.2, 0.05),
    "diagnoses": TableSpec("DX", "diagnosed_at", ("code", "system"), 0.25, 0.16, "ended_at"),
    "legal_statuses": TableSpec("LS", "started_at", ("status",), 0.24, 0.02, "ended_at"),
    "crisis_plans": TableSpec("CP", "updated_at", (), 0.09, 0.01),
    "notes": TableSpec("NO", "written_at", ("text", "kind", "restricted"), 0.1, 0.008),
    "events": TableSpec("EV", "occurred_at", ("code", "value"), 0.1, 0.02, "ended_at"),
}


def enter(rng: Rng, table: str, rows: pl.DataFrame, timeline: Timeline, died_at: Ints) -> pl.DataFrame:
    """The versions recorded before the cut-off, in the order they were recorded. Times are still in seconds."""
    source = SOURCES[table]
    rows = rows.with_columns(recorded_at=_entered_at(rng, source, rows["at"].to_numpy(), timeline))
    if table == "contacts":
        rows = _with_bookings(rng, rows, timeline)
    rows = rows.with_columns(died_at=died_at[rows["patient"].to_numpy()])
    rows = rows.filter(pl.col("at") < pl.col("died_at"), pl.col("recorded_at") < timeline.cut_off)
    rows = rows.sort("recorded_at", maintain_order=True)
    rows = rows.with_columns(id=codes(source.id_prefix, np.arange(1, len(rows) + 1), 8))
    if source.end is None:
        return rows
    if table in ("diagnoses", "events"):  # nobody closes these when their patient dies
        rows = rows.with_columns(
            until=pl.when(pl.col("until") < pl.col("died_at")).then("until").otherwise(NEVER * WEEK),
            died_at=pl.lit(NEVER * WEEK),
        )
    return _with_ends(rng, source, rows, timeline)


def as_table(table: str, rows: pl.DataFrame, timeline: Timeline, patient_ids: pl.Series) -> pl.DataFrame:
    source = SOURCES[table]
    return rows.select(
        patient_ids.gather(rows["patient"]).alias("patient_id"),
        timeline.local_time(pl.col("at")).alias(source.date),
        *([timeline.local_time(pl.col("until")).alias(source.end)] if source.end else []),
        *source.columns,
        "id",
        timeline.local_time(pl.col("recorded_at")).alias("recorded_at"),
    )


def _entered_at(rng: Rng, source: TableSpec, at: Ints, timeline: Timeline) -> Ints:
    day, lateness = at // DAY, rng.random(len(at))
    entered = np.minimum(at + rng.exponential(HOUR, len(at)).astype(np.int64), (day + 1) * DAY - 1)
    late = np.flatnonzero(lateness < source.days_late + source.weeks_late)
    weeks_later = 7 + np.minimum(rng.lognormal(2.3, 0.9, len(late)), 170).astype(np.int64)
    delay = np.where(lateness[late] < source.weeks_late, weeks_later, rng.geometric(0.55, len(late)))
    entered[late] = office_time(rng, timeline.working_day_from(day[late] + delay)) + rng.integers(0, 300, len(late))
    return np.asarray(entered)


def _with_bookings(rng: Rng, contacts: pl.DataFrame, timeline: Timeline) -> pl.DataFrame:
    """An appointment is in the extract as a booking, with no attendance, if it is still to come or if nobody ever
    entered its outcome."""
    size = len(contacts)
    booked_day = timeline.working_day_from(contacts["at"].to_numpy() // DAY - rng.integers(6, 36, size))
    no_outcome = (pl.col("at") >= timeline.cut_off) | pl.Series(rng.random(size) < 0.025)
    booking = pl.col("planned").fill_null(False) & no_outcome
    return contacts.with_columns(
        attendance=pl.when(~booking).then("attendance"),
        recorded_at=pl.when(booking).then(pl.Series(office_time(rng, booked_day))).otherwise("recorded_at"),
    )


def _with_ends(rng: Rng, source: TableSpec, rows: pl.DataFrame, timeline: Timeline) -> pl.DataFrame:
    """An open version and then a closed one, or only the closed one if the row was first entered after its end."""
    has_reason = "discharge_reason" in source.columns
    if has_reason:
        died_first = pl.col("died_at") < pl.col("until")
        rows = rows.with_columns(
            discharge_reason=pl.when(died_first).then(pl.lit("other")).otherwise("discharge_reason")
        )
    rows = rows.with_columns(until=pl.min_horizontal("until", "died_at"))
    rows = rows.with_columns(end_entered=_entered_at(rng, source, rows["until"].to_numpy(), timeline))
    opened = rows.filter(pl.col("recorded_at") < pl.col("end_entered")).with_columns(until=pl.lit(None, pl.Int64))
    if has_reason:
        opened = opened.with_columns(discharge_reason=pl.lit(None, pl.String))
    closed = rows.with_columns(recorded_at=pl.max_horizontal("recorded_at", "end_entered"))
    versions = pl.concat([opened, closed.filter(pl.col("recorded_at") < timeline.cut_off)])
    return versions.sort("recorded_at", maintain_order=True)
