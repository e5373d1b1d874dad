"""Makes the tables that fhir.yml maps from an export's rows, with their references resolved."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

import polars as pl

from mhmodels.sources.contract import CONTACTS, EVENTS, TABLES
from mhmodels.sources.formats.adapter import UNCODED, Adapter, Spool, left_join
from mhmodels.sources.formats.fhir.encounters import read_appointments, read_encounters
from mhmodels.sources.formats.fhir.episodes import read_episodes
from mhmodels.sources.formats.fhir.event_resources import EVENT_RESOURCES
from mhmodels.sources.formats.fhir.events import read_events
from mhmodels.sources.formats.fhir.export import Export
from mhmodels.sources.formats.fhir.rows import ended, latest, resolved, whole_date, with_open_versions

# The resources behind each of our tables, and what their ids start with there.
_RESOURCES = {
    "patients": {"Patient": ""},
    "crisis_events": {"Encounter": ""},
    "admissions": {"Encounter": ""},
    "contacts": {"Encounter": "", "Appointment": "Appointment/"},
    "referrals": {"EpisodeOfCare": "", "CareTeam": "CareTeam/"},
    "diagnoses": {"Condition": ""},
    "notes": {"DocumentReference": ""},
    "events": {kind.__name__: f"{kind.__name__}/" for kind in EVENT_RESOURCES},
}


def read_fhir(adapter: Adapter) -> None:
    export = Export(adapter)
    encounters, (episodes, teams) = adapter.spool(read_encounters(export)), read_episodes(export)
    made: dict[str, pl.DataFrame | Spool] = {
        "Patient": _patients(export),
        "Encounter": encounters,
        "Appointment": adapter.spool(read_appointments(export, encounters)),
        "EpisodeOfCare": episodes,
        "Condition": adapter.spool(map(partial(_condition, export), export.rows("Condition"))),
        "DocumentReference": adapter.spool(_documents(export)),
    }
    for name, rows in made.items():
        if export.counts[name] or (adapter.manifest.delta and export.withdrawn[name]):
            adapter.give(name, export.origin.files, rows)
    if any(export.counts[name] or (adapter.manifest.delta and export.withdrawn[name]) for name in _RESOURCES["events"]):
        adapter.give("drugs and observations", export.origin.files, events := adapter.spool(read_events(export)))
        adapter.name_codes(
            export.origin.files, pl.concat(batch.select("code", "name").unique(maintain_order=True) for batch in events)
        )
    if episodes.height or (adapter.manifest.delta and export.withdrawn["CareTeam"]):
        adapter.give("EpisodeOfCare", export.origin.files, episodes)
    if teams.height and not any(path.name.lower().startswith("teams.") for path in adapter.files.paths):
        adapter.give("CareTeam and Organization", export.origin.files, teams)
    if adapter.manifest.delta:
        _withdraw_stored_rows(export, encounters)


def _patients(export: Export) -> pl.DataFrame:
    """Someone who is dead with no date must still leave the lists."""
    rows, calendar = latest(export, "Patient"), export.adapter.calendar
    stored = export.adapter.connection.read_frame(
        "select patient_id, died_at::text from raw.patients where died_at is not null"
    )
    rows = left_join(rows, stored.select("died_at", id="patient_id"), "id")
    by = pl.coalesce("died_at", "lastUpdated", pl.lit(str((calendar.cutoff or calendar.today) - timedelta(days=1))))
    undated = pl.col("deceasedBoolean").is_not_null() & pl.col("deceasedDateTime").is_null()
    export.adapter.remarks["Deaths with no date, dated when they were first known"] += rows.select(undated.sum()).item()
    return rows.with_columns(
        export.ids(rows["replacedBy"], "Patient").fill_null(rows["replacedBy"].str.head(100)),
        deceasedDateTime=pl.when(undated).then(by).otherwise(whole_date("deceasedDateTime")),
    ).drop("died_at")


def _condition(export: Export, rows: pl.DataFrame) -> pl.DataFrame:
    rows = resolved(export, rows).with_columns(
        whole_date("start"), whole_date("end", last=True), about=pl.lit("refuted")
    )
    is_over = pl.col("clinicalStatus").is_in(["inactive", "remission", "resolved"])
    export.adapter.remarks[UNCODED] += rows["code"].null_count()
    return with_open_versions(
        export, ended(export, rows, is_over, pl.coalesce("lastUpdated", "start"), "Conditions"), "diagnoses"
    )


def _documents(export: Export) -> Iterator[pl.DataFrame]:
    for batch in export.rows("DocumentReference"):
        replaced = export.ids(batch["replaces"], "DocumentReference")
        replaced = replaced.filter(replaced != batch["id"])
        export.withdrawn["DocumentReference"] |= dict.fromkeys(replaced)
        export.adapter.remarks["Documents that another replaces, not stored"] += replaced.len()
    for batch in export.rows("DocumentReference"):
        export.adapter.remarks["Documents with no text, HTML or RTF inside them, stored with no words"] += batch[
            "text"
        ].null_count()
        yield resolved(export, batch)


def _withdraw_stored_rows(export: Export, encounters: Spool) -> None:
    """Of the resources that a delta mentions, a table keeps only those that its filter still takes."""
    mentioned = {
        name: [*export.withdrawn[name], *(key for batch in export.rows(name) for key in batch["id"])]
        for name in {name for names in _RESOURCES.values() for name in names}
    }
    mentioned["Appointment"] += [key for batch in encounters for key in batch["appointment"].drop_nulls()]
    for table in (table for table in TABLES if table.name in _RESOURCES):
        ids = [start + key for name, start in _RESOURCES[table.name].items() for key in mentioned[name]]
        or_a_part = " or id like '%%/%%/%%' and substring(id, '^[^/]*/[^/]*') = any(%(ids)s)" * (
            table in (CONTACTS, EVENTS)
        )
        stored = export.adapter.stored(table, f"{table.key} = any(%(ids)s){or_a_part}", ids=ids)
        export.adapter.amendments[table.name] = stored.select(table.key).with_columns(
            deleted=pl.lit("yes"),
            remark=pl.lit(f"Rows of {table.name} whose resource has gone or no longer belongs there"),
        )
