"""An extract's folder: its manifest, its mapping, and what feeds each table."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from pydantic import BaseModel, ValidationError

from mhmodels.core import Refusal
from mhmodels.sources.contract import TABLES, Table, normalise_name
from mhmodels.sources.formats.mhsds import prepare_mhsds
from mhmodels.sources.mapping.files import Files
from mhmodels.sources.mapping.schema import SHIPPED, MappingFile, find_mapping, read_mapping
from mhmodels.sources.mapping.sources import MappedSource
from mhmodels.sources.options import LoadOptions
from mhmodels.sources.parsing.cells import DateContext
from mhmodels.sources.readers import limits
from mhmodels.sources.readers.formats import ENDINGS, READERS, ending, is_readable, open_table
from mhmodels.sources.readers.table import OnProgress, Origin, SourceTable

MANIFEST = "manifest.json"
FORMATS = ("mhsds", "omop")


class Manifest(BaseModel, frozen=True, strict=True):
    as_of: date | None = None
    delta: bool = False
    restate: bool = False
    simulated: bool = False
    format: str | None = None
    mapping: str | None = None


@dataclass(frozen=True)
class PlainSource:
    """A file that has its table's name and columns."""

    table: Table
    path: Path
    encoding: str | None
    remarks: Counter[str] = field(default_factory=Counter)
    is_recorded_at_confirmed = False

    @property
    def origin(self) -> Origin:
        return Origin((self.path.name,))

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    def open(self, calendar: DateContext, advance: OnProgress) -> AbstractContextManager[SourceTable]:
        return open_table(self.path, self.table.columns, advance, self.encoding)


TableSource = PlainSource | MappedSource


@dataclass(frozen=True)
class Extract:
    manifest: Manifest
    sources: list[TableSource]  # in the order of loading
    files: Files
    format: str | None
    mappings: list[Path]

    @property
    def ignored(self) -> list[str]:
        """Files that could have been meant as tables."""
        return [path.name for path in self.files.paths if path not in self.files.used and is_readable(path)]

    def fingerprint(self, *terms: object) -> str:
        """Of the files' bytes, and the terms on which they are read."""
        named = [(source.table.name, source.path) for source in self.sources if isinstance(source, PlainSource)]
        if self.mappings:
            named = [(path.name, path) for path in (*self.mappings, *sorted(self.files.used))]
        parts = [*map(str, terms)]
        for name, path in named:
            with path.open("rb") as file:
                parts += [name, hashlib.file_digest(file, "sha256").hexdigest()]
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def list_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise Refusal(f"{folder} is not a folder. An extract is a folder with one file for each table.")
    # Names that start with a dot or a tilde are the litter of macOS and Excel.
    return sorted(path for path in folder.iterdir() if not path.is_dir() and not path.name.startswith((".", "~")))


def open_extract(folder: Path, options: LoadOptions) -> Extract:
    """Find the source of each table. A mapping's tables replace those of its format."""
    paths, standard, mapping = list_files(folder), options.format, options.mapping
    manifest = next((read_manifest(path) for path in paths if path.name.lower() == MANIFEST), Manifest())
    stated = {"as_of": options.as_of, "delta": options.delta, "restate": options.restate}
    manifest = manifest.model_copy(update={name: given for name, given in stated.items() if given is not None})
    standard = (standard or manifest.format or "").lower() or None
    if standard and standard not in FORMATS:
        raise Refusal(f"There is no format {standard}. The formats are {' and '.join(FORMATS)}.")
    mapping = mapping or (folder / manifest.mapping if manifest.mapping else None)
    mappings, rules = (
        [find_mapping(path) for path in (standard and SHIPPED / f"{standard}.yml", mapping) if path],
        MappingFile(),
    )
    for path in mappings:
        rules = read_mapping(path).over(rules)
    files = Files(paths, rules.encoding)
    if standard == "mhsds":
        files.joined = prepare_mhsds(folder, files)
    mapped = {table.name: _mapped(table, rules, files) for table in TABLES}
    spare = [path for path in paths if path not in files.used]
    sources = [source for table in TABLES if (source := mapped[table.name] or _plain(table, spare, files))]
    if not sources:
        raise Refusal(
            f"{folder} holds no table. Name each file after its table, such as patients.csv: {ENDINGS}. "
            "Or give a mapping: `mhmodels inspect` writes one to start from."
        )
    return Extract(manifest, sources, files, standard, mappings)


def _mapped(table: Table, rules: MappingFile, files: Files) -> MappedSource | None:
    parts = rules.tables.get(table.name, [])
    found = [(part, file) for part in parts for file in files.named(part.file, optional=part.optional)]
    for lookup in (lookup for part, _ in found for lookup in part.lookups):
        files.named(lookup.file, optional=lookup.optional)
    return MappedSource(table, files, found) if found else None


def _plain(table: Table, paths: Sequence[Path], files: Files) -> PlainSource | None:
    named = [path for path in paths if normalise_name(path.name.partition(".")[0]) == normalise_name(table.name)]
    readable = [path for path in named if ending(path) in READERS]
    if len(readable) > 1:
        raise Refusal(f"{' and '.join(path.name for path in readable)} are files for one table. Keep one.")
    if named and not readable:
        raise Refusal(f"{named[0].name} is not in a form that can be read. Name it {table.name}, then {ENDINGS}.")
    for path in readable:
        limits.check_file(path)
        files.used.add(path)
    return PlainSource(table, readable[0], files.encoding) if readable else None


def read_manifest(path: Path) -> Manifest:
    with path.open("rb") as file:
        content = file.read(limits.MB)
    try:
        return Manifest.model_validate_json(json.dumps(json.loads(content)))
    except ValidationError as error:
        faults = (": ".join([*map(str, fault["loc"]), fault["msg"]]) for fault in error.errors())
        raise Refusal(f"{path.name}: {'; '.join(faults)}.") from None
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{path.name}, line {getattr(error, 'lineno', 1)}: this is not JSON.") from None
