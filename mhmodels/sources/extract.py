"""An extract's folder: its manifest, its mapping, and what feeds each table."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from mhmodels.core import Refusal
from mhmodels.core.settings import Settings
from mhmodels.sources.contract import DIAGNOSES, TABLES, Table, normalise_name
from mhmodels.sources.formats.adapter import Adapter
from mhmodels.sources.formats.fhir.tables import read_fhir
from mhmodels.sources.formats.meds import read_meds
from mhmodels.sources.formats.mhsds.tables import read_mhsds
from mhmodels.sources.formats.omop.tables import read_omop
from mhmodels.sources.manifest import Manifest, read_manifest
from mhmodels.sources.mapping.files import Files
from mhmodels.sources.mapping.schema import SHIPPED, MappingFile, TableRule, find_mapping, read_mapping
from mhmodels.sources.mapping.snomed import SnomedMap
from mhmodels.sources.mapping.sources import MappedSource
from mhmodels.sources.options import LoadOptions
from mhmodels.sources.parsing.cells import DateContext
from mhmodels.sources.readers.folder import MANIFEST, list_files
from mhmodels.sources.readers.formats import ENDINGS, READERS, ending, is_readable, open_table
from mhmodels.sources.readers.table import OnProgress, Origin, SourceTable
from mhmodels.store import Connection

FORMATS: dict[str, Callable[[Adapter], None]] = {
    "fhir": read_fhir,
    "meds": read_meds,
    "mhsds": read_mhsds,
    "omop": read_omop,
}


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
    adapter: Adapter
    sources: list[TableSource]  # in the order of loading
    mappings: list[Path]
    snomed: SnomedMap

    @property
    def manifest(self) -> Manifest:
        return self.adapter.manifest

    @property
    def files(self) -> Files:
        return self.adapter.files

    @contextmanager
    def open(self, source: TableSource, advance: OnProgress) -> Iterator[SourceTable]:
        source.remarks.clear()
        with source.open(self.adapter.calendar, advance) as sheet:
            translated = (self.snomed.translate(cells, source.remarks) for cells in sheet.batches)
            yield SourceTable(sheet.header, translated) if source.table is DIAGNOSES else sheet

    def fingerprint(self, *terms: object) -> str:
        """Of the files' bytes, and the terms on which they are read."""
        named = [(source.table.name, source.path) for source in self.sources if isinstance(source, PlainSource)]
        if len(named) < len(self.sources) or self.mappings:
            named = [(path.name, path) for path in self.mappings]
            named += [(self.files.name_of(path), path) for path in sorted(self.files.used)]
        parts = [*map(str, terms)]
        for name, path in [*named, *((path.name, path) for path in self.snomed.paths)]:
            with path.open("rb") as file:
                parts += [name, hashlib.file_digest(file, "sha256").hexdigest()]
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def stated_manifest(folder: Path, paths: Sequence[Path], options: LoadOptions, settings: Settings) -> Manifest:
    """The folder's manifest, overridden by the options."""
    own = (read_manifest(path) for path in paths if path.parent == folder and path.name.lower() == MANIFEST)
    stated = {"as_of": options.as_of, "delta": options.delta, "restate": options.restate, "format": options.format}
    manifest = next(own, Manifest()).completed(settings.timezone)
    mapping = options.mapping or (manifest.mapping and folder / manifest.mapping)
    stated["mapping"] = str(mapping) if mapping else None
    return manifest.model_copy(update={name: given for name, given in stated.items() if given is not None})


def open_extract(connection: Connection, settings: Settings, folder: Path, options: LoadOptions) -> Extract:
    """Find the source of each table. A mapping's tables replace those of its format."""
    manifest = stated_manifest(folder, paths := list_files(folder), options, settings)
    mappings = [find_mapping(Path(manifest.mapping))] if manifest.mapping else []
    rules = read_mapping(mappings[0]) if mappings else MappingFile()
    if standard := (manifest.format or rules.format or "").lower():
        if standard not in FORMATS:
            raise Refusal(f"There is no format {standard}. The formats are {', '.join(FORMATS)}.")
        mappings.insert(0, SHIPPED / f"{standard}.yml")
        rules = rules.over(read_mapping(mappings[0]))
    if (rules.mental_health_only or rules.mental_health_care_sites) and standard != "omop":
        raise Refusal(
            "The mapping's mental_health settings are for OMOP alone. Elsewhere, filter a table with `where`."
        )
    files, calendar = Files(folder, paths, rules.encoding, rules.empty), DateContext.of(settings, manifest.as_of)
    adapter = Adapter(files, manifest, rules, calendar, connection, settings.folder())
    if standard:
        FORMATS[standard](adapter)
    mapped = {table.name: _mapped(table, rules.tables.get(table.name, []), adapter) for table in TABLES}
    spare = Files(folder, [path for path in paths if path not in files.used], rules.encoding, used=files.used)
    sources = [source for table in TABLES if (source := mapped[table.name] or _plain(table, spare))]
    if not sources:
        raise Refusal(
            f"{folder} holds no table. Name each file after its table, such as patients.csv: {ENDINGS}. Or give "
            f"--format ({', '.join(FORMATS)}), or a mapping: `mhmodels inspect` writes one to start from."
        )
    return Extract(adapter, sources, mappings, SnomedMap(files, settings.home))


def _mapped(table: Table, parts: Sequence[TableRule], adapter: Adapter) -> MappedSource | None:
    files = adapter.files
    found = [(part, named) for part in parts if (named := files.named(part.file, optional=part.optional))]
    for lookup in (lookup for part, _ in found for lookup in part.lookups):
        files.named(lookup.file, optional=lookup.optional)
    is_adapted = any(part.file in files.joined for part, _ in found)
    return (
        MappedSource(table, files, found, adapter.amendments.get(table.name) if is_adapted else None) if found else None
    )


def _plain(table: Table, files: Files) -> TableSource | None:
    def is_named(name: str) -> bool:
        return normalise_name(name) == normalise_name(table.name)

    named = [path for path in files.paths if path.parent == files.folder and is_named(path.name.partition(".")[0])]
    readable = [path for path in named if ending(path) in READERS]
    if len(readable) > 1:
        raise Refusal(f"{' and '.join(path.name for path in readable)} are files for one table. Keep one.")
    if readable:
        return PlainSource(table, files.take(readable)[0], files.encoding)
    if any(is_readable(path) for name, paths in files.tables.items() if is_named(name) for path in paths) and (
        shards := files.shards(is_named)
    ):
        return MappedSource(table, files, [(TableRule(file=table.name), shards)])
    if named:
        raise Refusal(f"{named[0].name} is not in a form that can be read. Name it {table.name}, then {ENDINGS}.")
    return None
