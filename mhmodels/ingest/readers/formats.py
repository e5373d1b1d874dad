"""Which reader a file's name calls for."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from pathlib import Path

from mhmodels.ingest.readers.delimited import open_delimited
from mhmodels.ingest.readers.parquet import open_parquet
from mhmodels.ingest.readers.sheet import Advance, Sheet
from mhmodels.ingest.readers.workbook import open_workbook

READERS = {
    **{f"{text}{packing}": open_delimited for text in ("csv", "tsv", "txt") for packing in ("", ".gz")},
    "xlsx": open_workbook,
    "parquet": open_parquet,
}


def ending(path: Path) -> str:
    return path.name.partition(".")[2].lower()


def open_sheet(path: Path, wanted: Collection[str], advance: Advance) -> AbstractContextManager[Sheet]:
    return READERS[ending(path)](path, wanted, advance)
