"""Patients who have been forgotten. Only a hash of each id is kept, by which later loads leave their rows out."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from mhmodels.ingest.cells import tidied
from mhmodels.ingest.contract import Kind
from mhmodels.warehouse.connection import Connection, execute, value

LEDGER = "forgotten.txt"  # in the home and in each backup, so that restoring an older one brings nobody back


def read_ledger(file: Path) -> set[str]:
    return set(file.read_text().split()) if file.exists() else set()


def add_to_ledger(file: Path, patient_ids: Iterable[str]) -> None:
    with file.open("a") as ledger:
        ledger.writelines(f"{id_hash(each)}\n" for each in patient_ids)


def id_hash(patient_id: str) -> str:
    return hashlib.sha256(patient_id.encode()).hexdigest()


def remember(connection: Connection, patient_ids: Iterable[str], by: str) -> None:
    execute(
        connection,
        "insert into ops.forgotten (id_hash, forgotten_by) select unnest(%s::text[]), %s on conflict do nothing",
        [[id_hash(each) for each in patient_ids], by],
    )


@dataclass
class Forgotten:
    hashes: set[str]
    merged: list[str] = field(default_factory=list)  # records that this load merges into one of them
    rows: int = 0

    @classmethod
    def stored(cls, connection: Connection) -> Forgotten:
        return cls(set(value(connection, "select array(select id_hash from ops.forgotten)")))

    def without(self, cells: pl.DataFrame, known: pl.Series) -> pl.DataFrame:
        """No `known` patient is forgotten, so their ids need no hashing."""
        if not self.hashes or "patient_id" not in cells.columns:
            return cells
        ids = tidied(cells["patient_id"], Kind.KEY)
        while "merged_into" in cells.columns:
            links = tidied(cells["merged_into"], Kind.KEY)
            new = [
                each for each in ids.filter(self._holds(links, known)).drop_nulls() if id_hash(each) not in self.hashes
            ]
            if not new:
                break
            self.merged += new
            self.hashes.update(map(id_hash, new))
        gone = self._holds(ids, known)
        self.rows += int(gone.sum())
        return cells.filter(~gone)

    def _holds(self, ids: pl.Series, known: pl.Series) -> pl.Series:
        others = ids.filter(~ids.is_in(known.implode())).drop_nulls().unique()
        return ids.is_in([each for each in others if id_hash(each) in self.hashes]).fill_null(False)
