"""The load report. It holds names of files and columns, counts and line numbers, and never a cell."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, field
from datetime import date

from mhmodels.core import counted
from mhmodels.sources.readers.sheet import Origin


@dataclass
class Changes:
    added: int = 0
    ended: int = 0  # gained an end, and nothing else
    corrected: int = 0
    withdrawn: int = 0
    restamped: int = 0  # only the times at which versions were recorded
    outdated: int = 0  # not applied, since the stored version was recorded later

    def total(self) -> int:
        return sum(astuple(self)[:-1])


@dataclass(frozen=True)
class Reject:
    file: str
    column: str | None
    cause: str
    set_aside: bool
    rows: int
    first_lines: list[int]

    def render(self) -> str:
        lines = ", ".join(map(str, self.first_lines)) + (", ..." if self.rows > len(self.first_lines) else "")
        place = ("row" if self.file.lower().endswith(".parquet") else "line") + ("s" if self.rows > 1 else "")
        column = f", column {self.column}" if self.column else ""
        outcome = (
            f"{counted(self.rows, 'row')} set aside" if self.set_aside else f"{counted(self.rows, 'cell')} emptied"
        )
        return f"{self.file}, {place} {lines}{column}: {self.cause} ({outcome})"


@dataclass
class TableReport:
    table: str
    origin: Origin | None = None  # none where a table only lost the rows of withdrawn patients
    read: int = 0
    rejected: int = 0
    placeholders: int = 0
    changes: Changes = field(default_factory=Changes)
    rejects: list[Reject] = field(default_factory=list)
    ignored_columns: list[str] = field(default_factory=list)
    remarks: dict[str, int] = field(default_factory=dict)  # a mapping's, on some of the rows

    @property
    def file(self) -> str | None:
        return self.origin.name if self.origin else None

    def reject_lines(self) -> list[str]:
        return [f"  {reject.render()}" for reject in self.rejects]


@dataclass(frozen=True)
class LoadReport:
    load_id: int
    as_of: date
    as_of_guessed: bool
    is_delta: bool
    changed: bool
    tables: list[TableReport] = field(default_factory=list)
    ignored_files: list[str] = field(default_factory=list)
    without_recorded_at: list[str] = field(default_factory=list)
    left_behind: dict[str, date] = field(default_factory=dict)  # tables that keep an older cut-off
    left_out: dict[str, int] = field(default_factory=dict)  # each file's rows that no filter took
    forgotten: int = 0

    def render(self) -> str:
        return "\n".join([*self._heading(), *self._counts(), *self._remarks()])

    def _heading(self) -> Iterator[str]:
        if self.changed:
            yield f"Load {self.load_id} ({'delta' if self.is_delta else 'whole state'}), cut-off {self.as_of}."
        else:
            yield f"Nothing changed: load {self.load_id} already holds this data, with cut-off {self.as_of}."
        if self.as_of_guessed:
            yield "The cut-off is guessed from the latest crisis event or admission. State it with --as-of."

    def _counts(self) -> Iterator[str]:
        if not self.tables:
            return
        row = "{:<22}" + "{:>11}" * 6
        yield ""
        yield row.format("table", "read", "added", "ended", "corrected", "withdrawn", "rejects")
        for table in self.tables:
            counts = (table.read, *astuple(table.changes)[:4], table.rejected)
            yield row.format(table.table, *(f"{count:,}" for count in counts))

    def _remarks(self) -> Iterator[str]:
        if rejects := [line for table in self.tables for line in table.reject_lines()]:
            yield from ("", "Rejects (ops.rejects lists them all):", *rejects)
        remarks = {
            "Columns outside the contract, not stored": [
                f"{table.file} ({', '.join(table.ignored_columns)})" for table in self.tables if table.ignored_columns
            ],
            "Files that name no table, not read": self.ignored_files,
            "Rows that no table's filter takes, not stored": [
                f"{file} {count:,}" for file, count in self.left_out.items()
            ],
            "Rows of forgotten patients, not stored": [f"{self.forgotten:,}"] if self.forgotten else [],
            **{remark: [f"{count:,}"] for table in self.tables for remark, count in table.remarks.items() if count},
            "Placeholder dates (1900-01-01, or 2099 and later) read as empty": [
                f"{table.table} {table.placeholders:,}" for table in self.tables if table.placeholders
            ],
            "Rows left as stored, since the file's version was recorded earlier": [
                f"{table.table} {table.changes.outdated:,}" for table in self.tables if table.changes.outdated
            ],
            "Tables with no file, which keep their cut-off": [
                f"{table} {cutoff}" for table, cutoff in self.left_behind.items()
            ],
            "Tables with no recorded_at, on which a back-test flatters": self.without_recorded_at,
        }
        if lines := [f"{remark}: {', '.join(items)}." for remark, items in remarks.items() if items]:
            yield from ("", *lines)
