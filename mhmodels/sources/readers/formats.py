"""Chooses a reader by a file's extension."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from pathlib import Path

from mhmodels.core import Refusal
from mhmodels.sources.readers.delimited import open_delimited
from mhmodels.sources.readers.parquet import open_parquet
from mhmodels.sources.readers.table import OnProgress, SourceTable
from mhmodels.sources.readers.workbook import open_workbook

ENDINGS = ".csv, .tsv or .txt (each may be .gz), .xlsx or .parquet"
READERS: dict[str, Callable[[Path, Collection[str], OnProgress], AbstractContextManager[SourceTable]]] = {
    **{f"{text}{packing}": open_delimited for text in ("csv", "tsv", "txt") for packing in ("", ".gz")},
    "xlsx": open_workbook,
    "parquet": open_parquet,
}


def ending(path: Path) -> str:
    return path.name.partition(".")[2].lower()


def is_readable(path: Path) -> bool:
    return _form(path) is not None


def stem(path: Path) -> str:
    return path.name[: -len(_form(path) or "") - 1]


def open_table(
    path: Path, wanted: Collection[str], advance: OnProgress, encoding: str | None = None
) -> AbstractContextManager[SourceTable]:
    form = _form(path)
    if form is None:
        raise Refusal(f"{path.name} is not in a form that can be read: {ENDINGS}.")
    if READERS[form] is open_delimited:
        return open_delimited(path, wanted, advance, encoding)
    return READERS[form](path, wanted, advance)


def _form(path: Path) -> str | None:
    return next((form for form in READERS if path.name.lower().endswith(f".{form}")), None)
