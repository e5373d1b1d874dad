"""Reports on an extract without loading it."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from mhmodels.core import Refusal, progress
from mhmodels.core.files import require_writable
from mhmodels.sources.extract import FORMATS, Extract, open_extract, stated_manifest
from mhmodels.sources.ingest import ingest
from mhmodels.sources.inspection.guesses import guess_format
from mhmodels.sources.inspection.profile import TableProfile
from mhmodels.sources.inspection.starter import Starter
from mhmodels.sources.mapping.schema import SHIPPED
from mhmodels.sources.options import LoadOptions
from mhmodels.sources.parsing.cells import DateContext
from mhmodels.sources.readers.folder import list_files
from mhmodels.sources.report import LoadReport
from mhmodels.store import Warehouse


@dataclass
class Inspection:
    profiles: Sequence[TableProfile] = ()
    extract: Extract | None = None
    report: LoadReport | None = None  # of the dry run, unless there is a refusal
    refusal: str | None = None
    guessed_format: str | None = None
    starter_mapping: Path | None = None
    needs_mapping: bool = False  # the dry run was with the starter mapping
    questions: Sequence[str] = ()  # what the starter mapping could not tell

    @property
    def suspect_tables(self) -> list[str]:
        return [profile.source.table.name for profile in self.profiles if profile.recorded_at_warning]


def inspect(
    warehouse: Warehouse, folder: Path, options: LoadOptions | None = None, out: Path | None = None
) -> Inspection:
    """Profile an extract, try loading it, and write a starter mapping. A refusal is one of the results."""
    paths, settings, options = list_files(folder), warehouse.settings, options or LoadOptions()
    if out:
        require_writable(out)
    if out and out.exists():
        raise Refusal(f"{out} is there already. Give another name for the starter mapping.")
    standard, mapping = options.format, options.mapping
    with suppress(Refusal):  # the dry run reports it
        manifest = stated_manifest(folder, paths, options, settings)
        standard, mapping = manifest.format, (manifest.mapping and Path(manifest.mapping)) or None
    guessed = None if standard or mapping else guess_format(folder, paths)
    standard, options = (standard or guessed or "").lower(), replace(options, format=options.format or guessed)
    found = _rehearse(warehouse, folder, options)
    if mapping and not out:
        return found
    starter = None if standard in FORMATS else Starter(folder, paths, DateContext.of(settings))

    def text(suspect: Collection[str]) -> str:
        return starter.mapping(suspect) if starter else _shipped(standard, suspect)

    suspect, is_whole = (
        found.suspect_tables,
        found.extract and not (starter and starter.files - found.extract.files.used),
    )
    if not mapping and (found.refusal or not is_whole) and (suspect or (starter and starter.files)):
        with TemporaryDirectory(dir=settings.folder()) as scratch:
            trial = replace(options, mapping=(file := Path(scratch) / "starter.yml"))
            file.write_text(text(()), encoding="utf-8")
            found = _profile(warehouse, folder, trial) if starter else found
            file.write_text(text(suspect := found.suspect_tables), encoding="utf-8")
            found = replace(_dry_run(warehouse, folder, trial, found), needs_mapping=True)
    written = out or _free_name(settings.folder("mappings"), text(suspect))
    written.write_text(text(suspect), encoding="utf-8")
    return replace(
        found, guessed_format=guessed, starter_mapping=written, questions=starter.questions if starter else ()
    )


def _rehearse(warehouse: Warehouse, folder: Path, options: LoadOptions) -> Inspection:
    return _dry_run(warehouse, folder, options, _profile(warehouse, folder, options))


def _profile(warehouse: Warehouse, folder: Path, options: LoadOptions) -> Inspection:
    try:
        with warehouse.connect() as connection:
            extract = open_extract(connection, warehouse.settings, folder, options)
    except Refusal as refusal:
        return Inspection(refusal=str(refusal))
    with progress.bar("Reading the extract", sum(source.size for source in extract.sources) or None) as advance:
        return Inspection([TableProfile(source).read(extract, advance) for source in extract.sources], extract)


def _dry_run(warehouse: Warehouse, folder: Path, options: LoadOptions, found: Inspection) -> Inspection:
    if refusals := [profile.refusal for profile in found.profiles if profile.refusal]:
        return replace(found, refusal="\n".join(refusals))
    try:
        return (
            replace(found, report=ingest(warehouse, folder, options, dry_run=True), refusal=None)
            if found.extract
            else found
        )
    except Refusal as refusal:
        return replace(found, refusal=str(refusal))


def _shipped(standard: str, suspect_tables: Collection[str]) -> str:
    """A format's own mapping, less the stamps that are suspect."""
    sections = re.split(r"(?m)^(?=  \w+:$)", (SHIPPED / f"{standard}.yml").read_text())
    return "".join(
        re.sub(r"recorded_at: (\w+)", r"recorded_at: ignore  # \1 is suspect", section)
        if section.partition(":")[0].strip() in suspect_tables
        else section
        for section in sections
    )


def _free_name(folder: Path, text: str) -> Path:
    """A name for a starter mapping that overwrites no other, since an earlier one may have been edited in place."""
    files = (folder / f"starter-{number}.yml" for number in count(1))
    return next(file for file in files if not file.exists() or file.read_bytes() == text.encode())
