"""Loads an extract into the raw tables."""

import hashlib
import io
import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

from mhmodels.ingest.contract import TABLES, Kind, Table
from mhmodels.warehouse.connection import Warehouse, execute, transaction, value
from mhmodels.warehouse.locks import Lock, holding


@dataclass(frozen=True)
class LoadReport:
    load_id: int
    as_of: date
    changed: bool

    def render(self) -> str:
        return f"Load {self.load_id} is complete up to {self.as_of}."


def ingest(
    warehouse: Warehouse,
    extract: Path,
    *,
    as_of: date | None = None,
    delta: bool | None = None,
    allow: Collection[str] = (),
) -> LoadReport:
    manifest = json.loads((extract / "manifest.json").read_text()) if (extract / "manifest.json").exists() else {}
    files = [(table, path) for table in TABLES for path in extract.glob(f"{table.name}.*")]
    fingerprint = hashlib.sha256(b"".join(path.read_bytes() for _, path in files)).hexdigest()
    with warehouse.connect() as connection, holding(connection, Lock.DATA), transaction(connection):
        for table, path in files:
            frame = _read(table, path)
            execute(connection, f"truncate raw.{table.name}")
            connection.cursor().copy_expert(
                f"copy raw.{table.name} ({', '.join(frame.columns)}) from stdin (format csv, header)",
                io.StringIO(frame.write_csv()),
            )
            execute(connection, f"analyze raw.{table.name}")
        guess = "select max(occurred_at)::date + 1 from raw.crisis_events"
        cutoff = as_of or date.fromisoformat(manifest.get("as_of") or str(value(connection, guess)))
        same = "select max(load_id) from ops.loads where fingerprint = %s and as_of = %s"
        if load_id := value(connection, same, [fingerprint, cutoff]):
            return LoadReport(load_id, cutoff, changed=False)
        load_id = value(
            connection,
            "insert into ops.loads (as_of, as_of_guessed, is_delta, is_simulated, fingerprint, report) "
            "values (%s, %s, false, %s, %s, '{}') returning load_id",
            [cutoff, not (as_of or "as_of" in manifest), manifest.get("simulated", False), fingerprint],
        )
        for table, _ in files:
            execute(connection, "delete from ops.cutoffs where table_name = %s", [table.name])
            execute(connection, "insert into ops.cutoffs values (%s, %s, %s)", [table.name, cutoff, load_id])
        return LoadReport(load_id, cutoff, changed=True)


def _read(table: Table, path: Path) -> pl.DataFrame:
    frame = pl.read_parquet(path) if path.suffix == ".parquet" else pl.read_csv(path, infer_schema=False)
    frame = frame.select(
        (pl.col(name) if name in frame.columns else pl.lit(None)).cast(pl.String).alias(name)
        for name in table.columns
        if name != "deleted"
    ).with_columns(
        pl.col(name).str.replace(".", "", literal=True).str.to_uppercase()
        for name, kind in table.values.items()
        if kind is Kind.DIAGNOSIS
    )
    if not table.date:
        return frame
    keyless = pl.col("id").is_null()
    frame = pl.concat([frame.filter(keyless).unique(), frame.filter(~keyless)])
    frame = frame.sort("recorded_at", maintain_order=True).with_columns(last_recorded_at="recorded_at")
    stamp = pl.col("recorded_at")
    for end in table.ending[:1]:
        first = stamp.filter(pl.col(end).is_not_null()).first().over("id")
        frame = frame.with_columns(
            end_recorded_at=pl.when(pl.col(end).is_not_null()).then(pl.when(keyless).then(stamp).otherwise(first))
        )
    frame = frame.with_columns(pl.when(keyless).then(stamp).otherwise(stamp.first().over("id")))
    return frame.filter(keyless | pl.col("id").is_last_distinct())
