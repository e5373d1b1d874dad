"""Formats the results of loading, inspecting and pulling an extract."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import astuple
from typing import TYPE_CHECKING

from mhmodels.cli.messages.dispatch import describes
from mhmodels.core import counted

if TYPE_CHECKING:
    from mhmodels.sources.inspection.inspect import Inspection
    from mhmodels.sources.inspection.profile import TableProfile
    from mhmodels.sources.pulling.pull import Pulled
    from mhmodels.sources.report import LoadReport


@describes
def _load(report: LoadReport) -> Iterator[str]:
    if report.changed:
        kind = ("delta" if report.is_delta else "whole state") + ", restated" * report.is_restatement
        yield f"Load {report.load_id} ({kind}), cut-off {report.as_of}."
    else:
        yield f"Nothing changed: load {report.load_id} already holds this data, with cut-off {report.as_of}."
    if report.as_of_guessed:
        yield "The cut-off is guessed from the latest crisis event or admission. State it with --as-of."
    yield from _load_counts(report)
    yield from _load_remarks(report)


def _load_counts(report: LoadReport) -> Iterator[str]:
    if not report.tables:
        return
    row = "{:<22}" + "{:>11}" * 6
    yield ""
    yield row.format("table", "read", "added", "ended", "corrected", "withdrawn", "rejects")
    for table in report.tables:
        counts = (table.read, *astuple(table.changes)[:4], table.rejected)
        yield row.format(table.table, *(f"{count:,}" for count in counts))


def _load_remarks(report: LoadReport) -> Iterator[str]:
    if rejects := [line for table in report.tables for line in table.reject_lines()]:
        yield from ("", "Rejects (ops.rejects lists them all):", *rejects)
    remarks = {
        "Columns outside the contract, not stored": [
            f"{table.file} ({', '.join(table.ignored_columns)})" for table in report.tables if table.ignored_columns
        ],
        "Files that name no table, not read": report.ignored_files,
        "Rows that no table's filter takes, not stored": [
            f"{file} {count:,}" for file, count in report.left_out.items()
        ],
        "Rows of forgotten patients, not stored": [f"{report.forgotten:,}"] if report.forgotten else [],
        **_counted(report.remarks, *(table.remarks for table in report.tables)),
        "Placeholder dates (up to 1900, or from 2099 on) read as empty": [
            f"{table.table} {table.placeholders:,}" for table in report.tables if table.placeholders
        ],
        "Rows left as stored, since the file's version was recorded earlier": [
            f"{table.table} {table.changes.outdated:,}" for table in report.tables if table.changes.outdated
        ],
        "Tables with no file, which keep their cut-off": [
            f"{table} {cutoff}" for table, cutoff in report.left_behind.items()
        ],
        "Tables with no recorded_at, on which back-tests will be optimistic": report.without_recorded_at,
    }
    yield from _paragraph(remarks)


def _counted(*remarks: Mapping[str, int]) -> dict[str, list[str]]:
    return {remark: [f"{count:,}"] for part in remarks for remark, count in part.items() if count}


def _paragraph(remarks: Mapping[str, Collection[str]]) -> list[str]:
    lines = [f"{remark}: {', '.join(items)}." for remark, items in remarks.items() if items]
    return ["", *lines] if lines else []


@describes
def _inspection(found: Inspection) -> Iterator[str]:
    if found.guessed_format:
        yield f"The files are in a standard format, and are read as with --format {found.guessed_format}.\n"
    yield "\n\n".join("\n".join(_profile(profile)) for profile in found.profiles)
    if extract := found.extract:
        left_out = [f"{file} {rows:,}" for file, rows in extract.files.left_out().items()]
        yield from _paragraph(
            {"Files that feed no table": extract.files.unused(), "Rows that no table's filter takes": left_out}
            | _counted(extract.adapter.remarks, *(source.remarks for source in extract.sources))
        )
    if found.questions:
        yield from ("\nWhat cannot be told from the names:", *(f"  {question}" for question in found.questions))
    it = "With the starter mapping, it" if found.needs_mapping else "It"
    if report := found.report:
        rejected = sum(table.rejected for table in report.tables)
        guessed = "a guessed cut-off of" if report.as_of_guessed else "the cut-off"
        yield f"\n{it} would load, with {guessed} {report.as_of} and rejects in {rejected:,} rows. Nothing was loaded."
    else:
        yield f"\n{it} would be refused:\n{found.refusal}"
    if found.starter_mapping:
        yield f"\nCheck and edit this starter mapping, and give it as --mapping:\n{found.starter_mapping}"


def _profile(profile: TableProfile) -> Iterator[str]:
    table, span = profile.source.table, f", {min(profile.days)} to {max(profile.days)}" if profile.days else ""
    yield f"{table.name}, from {profile.source.origin.name}" + (
        "" if profile.refusal else f": {counted(profile.rows, 'row')}{span}"
    )
    if profile.header:
        yield f"  recognised: {', '.join(profile.header.found)}"
        if profile.header.ignored:
            yield f"  unknown columns, never stored: {', '.join(profile.header.ignored)}"
    for (column, cause), count in profile.faults.most_common():
        shown = profile.unknown_codes(column)
        values = ": " + ", ".join(f"{each} ({times:,})" for each, times in shown) if shown else ""
        yield f"  {column or 'rows'}: {cause}, in {counted(count, 'row')}{values}"
    if profile.placeholders:
        yield f"  placeholder dates (up to 1900, or from 2099 on), read as empty: {profile.placeholders:,}"
    if backwards := profile.day_order.reversed:
        yield f"  ends before it starts, in {counted(backwards, 'row')}"
    yield from (f"  {fault}" for fault in profile.day_order.faults())
    if summary := profile.delays.summary():
        yield f"  {summary}"
    elif table.date and profile.rows and not profile.refusal:
        yield "  no recorded_at, so back-tests will be optimistic"
    if recorded_at_warning := profile.recorded_at_warning:
        yield f"  recorded_at is suspect: {recorded_at_warning}"


@describes
def _pulled(pulled: Pulled) -> Iterator[str]:
    yield from (f"{table:<24}{rows:>12,} rows" for table, rows in pulled.rows.items())
    unstated = "Loading will guess the cut-off. State it with --as-of or as_of.sql."
    yield f"The cut-off is {pulled.as_of}." if pulled.as_of else unstated
    yield str(pulled.folder)
