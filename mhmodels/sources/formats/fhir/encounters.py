"""Encounters and Appointments."""

from collections.abc import Iterator

import polars as pl

from mhmodels.sources.contract import ADMISSIONS, CONTACTS
from mhmodels.sources.formats.adapter import Spool
from mhmodels.sources.formats.fhir.export import Export
from mhmodels.sources.formats.fhir.rows import ended, resolved, with_open_versions
from mhmodels.sources.formats.transfers import are_planned
from mhmodels.sources.mapping.files import ROWS_PER_BATCH
from mhmodels.sources.mapping.reading import in_batches

_STAYS = ["IMP", "ACUTE", "NONAC", "SS"]
_HAPPENED = ["fulfilled", "arrived", "checked-in"]


def read_encounters(export: Export) -> Iterator[pl.DataFrame]:
    """Stays are few, and are held to be compared. One that is part of another is a move between wards."""
    held, is_stay = [], pl.col("class").is_in(_STAYS).fill_null(False)
    about = pl.format(
        "class {}, {}",
        *(pl.col(name).str.extract(r"^([A-Za-z-]{1,20})$").fill_null("other") for name in ("class", "status")),
    )
    for batch in export.rows("Encounter"):
        batch = resolved(export, batch, serviceProvider="Organization", partOf="Encounter", appointment="Appointment")
        batch = batch.with_columns(about=about, planned=pl.lit(None, pl.String))
        held.append(batch.filter(is_stay))
        yield batch.filter(~is_stay)
    stays = ended(export, pl.concat(held), pl.col("status") == "finished", pl.col("start"), "Stays")
    known = pl.concat([stays["id"], export.adapter.stored(ADMISSIONS)["id"]])
    is_move = pl.col("partOf").is_in(known.implode()).fill_null(False)
    yield stays.filter(is_move).with_columns(pl.lit("move").alias("class"), about=pl.lit("a move within a stay"))
    yield stays.filter(~is_move, is_booking := pl.col("status").is_in(["planned", "cancelled"]).fill_null(False))
    stays = stays.filter(~is_move, ~is_booking)
    stays = stays.with_columns(planned=are_planned(export.adapter, stays.rename({"admissionMethod": "method"})))
    yield with_open_versions(export, stays, "admissions")


def read_appointments(export: Export, encounters: Spool) -> Iterator[pl.DataFrame]:
    """One that has become an Encounter counts once: it names the appointment, or has its patient and day."""
    visit = pl.struct("patient", pl.col("start").str.head(10)).hash()
    named, visits = pl.Series(dtype=pl.UInt64), pl.Series(dtype=pl.UInt64)
    if export.counts["Appointment"]:
        stored = export.adapter.stored(
            CONTACTS, "id not like 'Appointment/%%' and occurred_at > (select max(as_of) - 366 from ops.loads)"
        )
        seen = (batch.filter(~pl.col("status").is_in(["planned", "cancelled"])).select(visit) for batch in encounters)
        visits = pl.concat([*seen, stored.select(patient="patient_id", start="occurred_at").select(visit)]).to_series()
        named = pl.concat(batch["appointment"].drop_nulls().hash() for batch in encounters)
    for batch in in_batches(export.rows("Appointment"), max(ROWS_PER_BATCH, visits.len() // 10)):
        patients = pl.col("patient").count().over("line", "id")
        rows = batch.with_columns(export.ids(batch["patient"], "Patient"))
        rows = rows.filter(
            pl.col("patient").is_not_null() | ((patients == 0) & pl.struct("line", "id").is_first_distinct())
        )
        is_encounter = pl.col("id").hash().is_in(named.implode()) | (
            pl.col("status").is_in(_HAPPENED) & visit.is_in(visits.implode())
        )
        status = (
            pl.when(is_encounter).then(pl.lit("also an Encounter")).when(patients == 0).then(pl.lit("with no patient"))
        )
        yield rows.with_columns(
            id="Appointment/"
            + pl.col("id")
            + pl.when(patients > 1).then("/" + pl.col("patient")).otherwise(pl.lit("")),
            group=pl.when(patients > 1).then(pl.lit("group")),
            status=status.otherwise("status"),
            about=status.otherwise(pl.col("status").str.extract(r"^([a-z-]{1,20})$")),
        )
