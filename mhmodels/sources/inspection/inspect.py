"""Reporting on an extract without loading it."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import count
from pathlib import Path

from mhmodels.core import Refusal, progress
from mhmodels.core.files import require_place
from mhmodels.sources.extract import Extract, list_files, open_extract
from mhmodels.sources.ingest import ingest
from mhmodels.sources.inspection.profile import Profile
from mhmodels.sources.inspection.starter import starter_mapping
from mhmodels.sources.parsing.cells import Calendar
from mhmodels.store import Warehouse


def inspect(
    warehouse: Warehouse,
    folder: Path,
    *,
    as_of: date | None = None,
    delta: bool | None = None,
    standard: str | None = None,
    mapping: Path | None = None,
    out: Path | None = None,
) -> Iterator[str]:
    """Yields the report's parts. An extract that would be refused is no failure of this command."""
    paths, calendar = list_files(folder), Calendar.of(warehouse.settings)
    if out:
        require_place(out)
    if out and out.exists():
        raise Refusal(f"{out} is there already. Give another name for the starter mapping.")
    extract, profiles = None, list[Profile]()
    try:
        extract = open_extract(folder, standard, mapping)
        profiles = _profiles(extract, calendar, extract.manifest.delta if delta is None else delta)
        yield from ("\n".join(profile.lines()) for profile in profiles)
        if remarks := list(_remarks(extract)):
            yield "\n".join(remarks)
        if refusals := [profile.refusal for profile in profiles if profile.refusal]:
            raise Refusal("\n".join(refusals))
        report = ingest(warehouse, folder, as_of=as_of, delta=delta, standard=standard, mapping=mapping, rehearsal=True)
        rejected = sum(table.rejected for table in report.tables)
        guessed = "a guessed cut-off of" if report.as_of_guessed else "the cut-off"
        yield f"It would load, with {guessed} {report.as_of} and rejects in {rejected:,} rows. Nothing was loaded."
    except Refusal as refusal:
        yield f"It would be refused:\n{refusal}"
    if out or not (mapping or (extract and extract.manifest.mapping)):
        suspect = [profile.source.table.name for profile in profiles if profile.doubt()]
        text = (
            extract.mappings[0].read_text() if extract and extract.format else starter_mapping(paths, calendar, suspect)
        )
        file = out or _free_name(warehouse.settings.folder("mappings"), text)
        file.write_text(text, encoding="utf-8")
        yield f"Check and edit this starter mapping, and give it as --mapping:\n{file}"


def _profiles(extract: Extract, calendar: Calendar, delta: bool) -> list[Profile]:
    with progress.bar("Reading the extract", sum(source.size for source in extract.sources) or None) as advance:
        return [Profile(source).read(calendar, advance, delta=delta) for source in extract.sources]


def _remarks(extract: Extract) -> Iterator[str]:
    left_out: Sequence[str] = [f"{file} {rows:,}" for file, rows in extract.files.left_out().items()]
    for remark, items in ("Files that feed no table", extract.ignored), ("Rows that no table's filter takes", left_out):
        if items:
            yield f"{remark}: {', '.join(items)}."


def _free_name(folder: Path, text: str) -> Path:
    """An earlier starter may have been edited where it lies."""
    files = (folder / f"starter-{number}.yml" for number in count(1))
    return next(file for file in files if not file.exists() or file.read_bytes() == text.encode())
