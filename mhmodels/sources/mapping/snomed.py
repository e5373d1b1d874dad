"""Turns SNOMED CT diagnoses into ICD-10, through a map that the trust supplies."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import polars as pl

from mhmodels.sources.contract import ColumnKind
from mhmodels.sources.mapping.files import Files
from mhmodels.sources.mapping.reading import read_columns
from mhmodels.sources.parsing.cells import clean_cells
from mhmodels.sources.parsing.diagnoses import read_codes, snomed_ids
from mhmodels.sources.readers.table import Origin, refusal

_NAME = "snomed_map"
# Ours, and those of the map files in SNOMED CT's own releases.
_COLUMNS = (
    "snomed=snomed/snomed_code/snomed_id/referencedComponentId/conceptId#! icd10=icd10/icd10_code/mapTarget! "
    "active mapBlock mapGroup mapPriority mapRule"
)
_UNMAPPED = f"Diagnoses in SNOMED CT that no {_NAME} file has, which count in no diagnosis group"


class SnomedMap:
    def __init__(self, files: Files, home: Path) -> None:
        """The extract's own map, or else the home's."""
        self._files = files
        self.paths: Sequence[Path] = files.matching(_NAME, optional=True)
        if not self.paths:
            self._files = Files(home, sorted(home.glob(f"{_NAME}.*")))
            self.paths = self._files.matching(_NAME, optional=True)

    @cached_property
    def _codes(self) -> pl.DataFrame:
        """Of a release's alternatives, the first that holds for any patient. A concept may need several codes."""
        block, priority = (
            pl.col(name).cast(pl.Int64, strict=False).fill_null(1) for name in ("mapBlock", "mapPriority")
        )
        rows = pl.concat(read_columns(self._files, self.paths, _COLUMNS, exact=["snomed"])).drop_nulls("snomed")
        for line in rows.filter(snomed_ids(rows["snomed"]).is_null())["line"]:
            origin = Origin(tuple(map(self._files.name_of, self.paths)))
            raise refusal(origin, line, "this is not the id of a SNOMED CT concept.")
        rows = rows.with_columns(snomed_ids(rows["snomed"])).filter(
            pl.col("active").ne_missing("0"),
            pl.col("icd10").str.contains(r"^[A-Za-z]\d"),
            ~pl.col("mapRule").fill_null("").str.starts_with("IFA"),
        )
        rows = rows.filter(block == block.min().over("snomed"))
        rows = rows.filter(priority == priority.min().over("snomed", "mapGroup"))
        return rows.with_columns(read_codes(rows["icd10"])).group_by("snomed").agg(pl.col("icd10").str.join(" "))

    def translate(self, cells: pl.DataFrame, remarks: Counter[str]) -> pl.DataFrame:
        if "code" not in cells.columns:
            return cells
        ids = snomed_ids(clean_cells(cells["code"], ColumnKind.DIAGNOSIS))
        if not ids.count():
            return cells
        codes = ids.replace_strict(*self._codes, default=None) if self.paths else ids.clear(ids.len())
        cells = cells.with_columns(code=pl.coalesce(codes, ids, pl.col("code").cast(pl.String)))
        if "system" not in cells.columns:
            return cells
        is_declared = cells["system"].str.contains("(?i)snomed|^sct$")
        remarks[_UNMAPPED] += int((is_declared & codes.is_null() & ids.is_not_null()).sum())
        system = pl.when(codes.is_not_null()).then(pl.lit("icd10")).when(is_declared).then(pl.lit("snomed"))
        return cells.with_columns(system=system.otherwise("system"))
