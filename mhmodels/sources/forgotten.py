"""Leaves forgotten patients' rows out of a load."""

from dataclasses import dataclass, field

import polars as pl

from mhmodels.sources.contract import ColumnKind
from mhmodels.sources.parsing.cells import clean_cells
from mhmodels.store.forget_ledger import ForgetLedger


@dataclass
class Forgotten:
    ledger: ForgetLedger
    merged: list[str] = field(default_factory=list)  # records that this load merges into a forgotten one
    rows: int = 0

    def without(self, cells: pl.DataFrame, known: pl.Series) -> pl.DataFrame:
        """Drop forgotten patients' rows. No `known` patient is forgotten, so their ids need no hashing."""
        if not self.ledger.entries or "patient_id" not in cells.columns:
            return cells
        ids = clean_cells(cells["patient_id"], ColumnKind.KEY)
        while "merged_into" in cells.columns:
            linked = ids.filter(
                self._are_forgotten(clean_cells(cells["merged_into"], ColumnKind.KEY), known)
            ).drop_nulls()
            if not (new := [each for each in linked if each not in self.ledger]):
                break
            self.merged += new
            self.ledger.add(new)
        gone = self._are_forgotten(ids, known)
        self.rows += int(gone.sum())
        return cells.filter(~gone)

    def _are_forgotten(self, ids: pl.Series, known: pl.Series) -> pl.Series:
        others = ids.filter(~ids.is_in(known.implode())).drop_nulls().unique()
        return ids.is_in([each for each in others if each in self.ledger]).fill_null(False)
