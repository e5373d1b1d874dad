"""An extract's folder: its manifest, and which file holds which table."""

import hashlib
import json
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pydantic import BaseModel, ValidationError

from mhmodels.errors import Refusal
from mhmodels.ingest.contract import TABLES, Table, folded
from mhmodels.ingest.readers import limits
from mhmodels.ingest.readers.formats import READERS, ending

_MANIFEST = "manifest.json"
_ENDINGS = ".csv, .tsv or .txt (each may be .gz), .xlsx or .parquet"


class Manifest(BaseModel, frozen=True, strict=True):
    as_of: date | None = None
    delta: bool = False
    simulated: bool = False
    format: str | None = None
    mapping: str | None = None


@dataclass(frozen=True)
class Extract:
    manifest: Manifest
    files: list[tuple[Table, Path]]  # in the order of loading
    ignored: list[str]  # files that could have been meant as tables

    def fingerprint(self, *terms: object) -> str:
        """Of the files' bytes, and the terms on which they are read."""
        parts = [*map(str, terms)]
        for table, path in self.files:
            with path.open("rb") as file:
                parts += [table.name, hashlib.file_digest(file, "sha256").hexdigest()]
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def open_extract(folder: Path) -> Extract:
    if not folder.is_dir():
        raise Refusal(f"{folder} is not a folder. An extract is a folder with one file for each table.")
    # Names that start with a dot or a tilde are the litter of macOS and Excel.
    paths = sorted(path for path in folder.iterdir() if not path.is_dir() and not path.name.startswith((".", "~")))
    manifest = next((_read_manifest(path) for path in paths if path.name.lower() == _MANIFEST), Manifest())
    files = [(table, path) for table in TABLES if (path := _file_of(table, paths))]
    if not files:
        raise Refusal(f"{folder} holds no table. Name each file after its table, such as patients.csv: {_ENDINGS}.")
    used = {path for _, path in files}
    ignored = [path.name for path in paths if path not in used and path.name.lower().endswith(tuple(READERS))]
    return Extract(manifest, files, ignored)


def _file_of(table: Table, paths: list[Path]) -> Path | None:
    named = [path for path in paths if folded(path.name.partition(".")[0]) == folded(table.name)]
    readable = [path for path in named if ending(path) in READERS]
    if len(readable) > 1:
        raise Refusal(f"{' and '.join(path.name for path in readable)} are files for one table. Keep one.")
    if named and not readable:
        raise Refusal(f"{named[0].name} is not in a form that can be read. Name it {table.name}, then {_ENDINGS}.")
    for path in readable:
        if not path.is_file():
            raise Refusal(f"{path.name} is a broken link, or not an ordinary file.")
        limits.check_size(path, path.stat().st_size)
    return readable[0] if readable else None


def _read_manifest(path: Path) -> Manifest:
    with path.open("rb") as file:
        content = file.read(limits.MB)
    try:
        manifest = Manifest.model_validate_json(json.dumps(json.loads(content)))
    except ValidationError as error:
        faults = (": ".join([*map(str, fault["loc"]), fault["msg"]]) for fault in error.errors())
        raise Refusal(f"{path.name}: {'; '.join(faults)}.") from None
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{path.name}, line {getattr(error, 'lineno', 1)}: this is not JSON.") from None
    if manifest.format or manifest.mapping:
        raise Refusal(
            f"{path.name} names a {'format' if manifest.format else 'mapping'}, which this version cannot apply. "
            "Remove it, and give the files and columns their standard names."
        )
    return manifest
