"""Writes the stored records, and a task's labels, in the Medical Event Data Standard."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import meds
import polars as pl
import pyarrow.parquet as pq

from mhmodels.core import progress
from mhmodels.core.files import atomic_folder
from mhmodels.features.build import current_build
from mhmodels.features.read import TRAINABLE_ROWS, array_literal
from mhmodels.features.tasks.definition import open_task
from mhmodels.features.tasks.views import task_views
from mhmodels.sources.contract import DATED_TABLES, PATIENTS, Category, ColumnKind, IntRange, Table
from mhmodels.sources.formats.meds import ADMISSION, DISCHARGE, SEX
from mhmodels.store import Build, Connection, Warehouse

_ROWS_PER_SHARD = 3_000_000
_LEFT_OUT = ("display_id", "display_name", "merged_into", "care_coordinator", "text", "patient_id")
_OWN_CODES = {
    "diagnoses": "'DIAGNOSIS//' || replace(upper(coalesce(system, 'icd10')), 'ICD', 'ICD//') || '//' || code",
    "events": "code",
}
_SPLIT = (
    f"case abs(hashtext(patient_id) % 10) when 9 then '{meds.held_out_split}' when 8 then '{meds.tuning_split}' "
    f"else '{meds.train_split}' end"
)


@dataclass(frozen=True)
class MedsExport:
    folder: Path
    patients: int
    rows: int
    opted_out: int
    task: str


def export_meds(warehouse: Warehouse, folder: Path, task_name: str | None = None) -> MedsExport:
    """The folder appears whole or not at all. It has no patient who opted out, and no note's text."""
    task = open_task(warehouse, task_name)
    with current_build(warehouse) as (connection, build), atomic_folder(folder) as draft:
        labels, rows, codes = task_views(connection, build, task).labels, 0, set[str]()
        everyone = connection.read_frame(
            f"select patient_key, opted_out, {_SPLIT} as split from derived.cohort order by 1"
        )
        subjects = everyone.filter(~pl.col("opted_out"))
        shards = {
            f"{split}/{number}.parquet": shard["patient_key"]
            for (split,), own in subjects.group_by("split")
            for number, shard in enumerate(own.iter_slices(_patients_per_shard(connection, everyone.height)))
        }
        with progress.bar("Writing MEDS", len(shards)) as advance:
            for name, keys in shards.items():
                among = f"patient_key = any({array_literal(keys)})"
                data = _read_rows(connection, among)
                _write(meds.DataSchema, data, draft / meds.data_subdirectory / name)
                _write(meds.LabelSchema, _read_labels(connection, labels, among), draft / "labels" / task.name / name)
                rows, codes = rows + data.height, codes | set(data["code"].unique())
                advance(1)
        _write_metadata(connection, build, draft, subjects, codes)
    return MedsExport(folder, subjects.height, rows, everyone.height - subjects.height, task.name)


def _patients_per_shard(connection: Connection, patients: int) -> int:
    rows = connection.value(
        "select sum(greatest(reltuples, 0)) from pg_class where relnamespace = 'raw'::regnamespace and relkind = 'r'"
    )
    return int(patients // (rows // _ROWS_PER_SHARD + 1)) + 1


def _write(schema: type[meds.DataSchema], rows: pl.DataFrame, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(schema.align(rows.to_arrow()), file, compression="zstd")


def _as_time(name: str) -> pl.Expr:
    return pl.col(name).str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us")


def _read_labels(connection: Connection, labels: str, among: str) -> pl.DataFrame:
    columns = "patient_key as subject_id, week, label = 1 as boolean_value"
    query = f"select {columns} from {labels} where {among} and {TRAINABLE_ROWS}"
    last_moment = pl.col("week").cast(pl.Datetime("us")) - pl.duration(microseconds=1)  # MEDS includes that moment
    return connection.read_frame(f"{query} order by 1, 2").with_columns(prediction_time=last_moment).drop("week")


def _read_rows(connection: Connection, among: str) -> pl.DataFrame:
    parts = (
        connection.read_frame(
            f"""
            select keys.patient_key as subject_id, parts.at::text as time, parts.code, parts.number as numeric_value,
                '{table.name}'::text as "table", case when parts.is_first then {_record(table)} end as record
            from raw.{table.name} as own join derived.stg_patient_keys as keys using (patient_id)
            cross join lateral (values {", ".join(_parts(table))}) as parts (is_first, at, code, number)
            where keys.{among} and parts.code is not null
                {"and own.patient_id = keys.survivor_id" * (table is PATIENTS)}
            """
        )
        for table in (PATIENTS, *DATED_TABLES)
    )
    return pl.concat(parts).with_columns(_as_time("time")).sort("subject_id", "time", "code", "record")


def _record(table: Table) -> str:
    columns = {"patient_id": "keys.survivor_id"} | {
        name: f"own.{name}" for name in table.columns if name not in (*_LEFT_OUT, "deleted")
    }
    if table is PATIENTS:  # that of any of their records
        columns["died_at"] = "(select died_at from derived.cohort where patient_key = keys.patient_key)"
    pairs = ", ".join(f"'{name}', {sql}::text" for name, sql in columns.items())
    return f"json_strip_nulls(json_build_object({pairs}))::text"


def _parts(table: Table) -> Iterator[str]:
    """The MEDS rows for one of ours, each at the time from which it was known. The first carries the record."""

    def part(at: str, code: str, number: str = "null", *, when: str = "true", is_first: bool = False) -> str:
        return f"({is_first}, ({at})::timestamp, case when {when} then {code} end, ({number})::real)"

    if table is PATIENTS:
        yield part("null", f"'{SEX}//' || coalesce(sex, 'unknown')", is_first=True)
        yield from (part("null", f"'{name.upper()}//' || {name}") for name in ("ethnicity", "marital_status"))
        for code, name in (
            (meds.birth_code, "birth_date"),
            ("REGISTERED", "registered_at"),
            ("LEFT", "left_at"),
            (meds.death_code, "died_at"),
        ):
            yield part(name, f"'{code}'", when=f"{name} is not null")
        return
    family = ADMISSION if table.name == "admissions" else table.name.upper()
    known = f"greatest({table.date}, coalesce(known_from, recorded_at))"
    code = f"coalesce({_OWN_CODES.get(table.name, 'null')}, '{family}')"
    yield part(known, code, "value" if "value" in table.values else "null", is_first=True)
    for name, kind in table.values.items():
        at, named = known, f"'{table.name.upper()}//{name}'"
        if name in table.ending:
            at = f"greatest({known}, {table.ending[0]}, coalesce(end_known_from, end_recorded_at))"
        if name in table.ending[:1]:
            yield part(
                at, f"'{DISCHARGE}'" if family == ADMISSION else f"'END//' || {code}", when=f"{name} is not null"
            )
        elif isinstance(kind, IntRange) or kind is ColumnKind.SCORE:
            yield part(at, named, name, when=f"{name} is not null")
        elif (isinstance(kind, Category) or kind is ColumnKind.YES_NO) and name != "system":
            yield part(at, f"{named} || '//' || {name}")


def _write_metadata(
    connection: Connection, build: Build, folder: Path, subjects: pl.DataFrame, codes: set[str]
) -> None:
    names = connection.read_frame("select code, name as description from raw.event_codes")
    described = pl.DataFrame({"code": sorted(codes)}, {"code": pl.String}).join(
        names, on="code", how="left", maintain_order="left"
    )
    _write(
        meds.CodeMetadataSchema,
        described.with_columns(parent_codes=pl.lit(None, pl.List(pl.String))),
        folder / meds.code_metadata_filepath,
    )
    by_subject = subjects.select("split", subject_id="patient_key")
    _write(meds.SubjectSplitSchema, by_subject, folder / meds.subject_splits_filepath)
    about = {
        "dataset_name": "mhmodels" + ", simulated patients" * build.is_simulated,
        "dataset_version": f"load {build.load_id}",
        "etl_name": "mhmodels",
        "etl_version": version("mhmodels"),
        "meds_version": version("meds"),
        "created_at": datetime.now(UTC).isoformat(),
        "other_extension_columns": ["table", "record"],
    }
    meds.DatasetMetadataSchema.validate(about)
    (folder / meds.dataset_metadata_filepath).write_text(json.dumps(about, indent=2))
    manifest = {"format": "meds", "as_of": str(build.cutoff), "simulated": build.is_simulated}
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2))
