"""Reports on an extract without loading it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from mhmodels.core import Refusal, progress
from mhmodels.core.files import require_writable
from mhmodels.sources.extract import Extract, list_files, open_extract
from mhmodels.sources.ingest import ingest
from mhmodels.sources.inspection.profile import TableProfile
from mhmodels.sources.inspection.starter import starter_mapping
from mhmodels.sources.options import LoadOptions
from mhmodels.sources.parsing.cells import DateContext
from mhmodels.sources.report import LoadReport
from mhmodels.store import Warehouse


@dataclass
class Inspection:
    profiles: Sequence[TableProfile] = ()
    extract: Extract | None = None
    report: LoadReport | None = None  # of the dry run, unless there is a refusal
    refusal: str | None = None
    starter_mapping: Path | None = None


def inspect(
    warehouse: Warehouse, folder: Path, options: LoadOptions | None = None, out: Path | None = None
) -> Inspection:
    """Profile an extract, try loading it, and write a starter mapping. A refusal is one of the results."""
    paths, calendar, found = list_files(folder), DateContext.of(warehouse.settings), Inspection()
    options, extract = options or LoadOptions(), None
    if out:
        require_writable(out)
    if out and out.exists():
        raise Refusal(f"{out} is there already. Give another name for the starter mapping.")
    try:
        extract = found.extract = open_extract(folder, options)
        found.profiles = _profiles(extract, calendar, extract.manifest.delta)
        if refusals := [profile.refusal for profile in found.profiles if profile.refusal]:
            raise Refusal("\n".join(refusals))
        found.report = ingest(warehouse, folder, options, dry_run=True)
    except Refusal as refusal:
        found.refusal = str(refusal)
    if out or not (options.mapping or (extract and extract.manifest.mapping)):
        suspect = [profile.source.table.name for profile in found.profiles if profile.recorded_at_warning()]
        text = (
            extract.mappings[0].read_text() if extract and extract.format else starter_mapping(paths, calendar, suspect)
        )
        found.starter_mapping = out or _free_name(warehouse.settings.folder("mappings"), text)
        found.starter_mapping.write_text(text, encoding="utf-8")
    return found


def _profiles(extract: Extract, calendar: DateContext, delta: bool) -> list[TableProfile]:
    with progress.bar("Reading the extract", sum(source.size for source in extract.sources) or None) as advance:
        return [TableProfile(source).read(calendar, advance, delta=delta) for source in extract.sources]


def _free_name(folder: Path, text: str) -> Path:
    """A name for a starter mapping that overwrites no other, since an earlier one may have been edited in place."""
    files = (folder / f"starter-{number}.yml" for number in count(1))
    return next(file for file in files if not file.exists() or file.read_bytes() == text.encode())
