"""The load report. It holds names of files and columns, counts and line numbers, and never a cell."""

from dataclasses import astuple, dataclass, field
from datetime import date

from mhmodels.core import counted
from mhmodels.sources.readers.table import Origin, counted_in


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

    def __str__(self) -> str:
        lines = ", ".join(map(str, self.first_lines)) + (", ..." if self.rows > len(self.first_lines) else "")
        place = counted_in(self.file)
        place = f"{place}s".replace("ys", "ies") if self.rows > 1 else place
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
        return [f"  {reject}" for reject in self.rejects]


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
    remarks: dict[str, int] = field(default_factory=dict)  # a standard format's, each with its number of rows
    providers: list[str] = field(default_factory=list)  # of MHSDS submissions
    forgotten: int = 0
    is_restatement: bool = False
