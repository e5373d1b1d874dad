"""Takes one file after another through reading, typing, staging and merging, inside the caller's transaction."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import polars as pl

from mhmodels.ingest import rejects
from mhmodels.ingest.cells import Calendar
from mhmodels.ingest.contract import PATIENTS, Table
from mhmodels.ingest.guards import Guards
from mhmodels.ingest.keyless import merge_keyless
from mhmodels.ingest.readers.formats import open_sheet
from mhmodels.ingest.readers.sheet import Advance, Header, refusal
from mhmodels.ingest.registers import merge_register, withdraw_orphans
from mhmodels.ingest.report import Changes, TableReport
from mhmodels.ingest.rows import RowReader
from mhmodels.ingest.staging import Staged, stage
from mhmodels.ingest.versions import merge_versions
from mhmodels.warehouse.connection import Connection, execute, value


@dataclass
class Loader:
    connection: Connection
    calendar: Calendar
    guards: Guards
    delta: bool
    reports: dict[str, TableReport] = field(default_factory=dict)
    days: dict[str, Counter[date]] = field(default_factory=dict)  # each file's rows, counted by their own date
    _patients: pl.Series | None = None

    def load(self, table: Table, path: Path, advance: Advance) -> None:
        report = self._report(table.name)
        with open_sheet(path, table.columns, advance) as sheet:
            self._require_columns(table, path, sheet.header)
            found = sheet.header.found
            staged = Staged(table, found, self.delta, filling=self._can_fill(table, sheet.header))
            reader = RowReader(path, table, found, self.calendar, self._known_patients(table), self.delta)
            stage(self.connection, staged, map(reader.read, sheet.batches))
        self.guards.discount_deletions(staged)
        changes = self._merge(staged, path)
        execute(self.connection, "drop table incoming")
        self.guards.check_size(table, path.name)

        changes.withdrawn += report.changes.withdrawn
        report.file, report.changes, report.ignored_columns = path.name, changes, sheet.header.ignored
        report.read, report.placeholders, self.days[table.name] = staged.read, staged.placeholders, staged.days
        report.rejected = rejects.count_rejected(self.connection, table.name)
        report.rejects = rejects.summarise_rejects(self.connection, table.name)
        if table is PATIENTS and changes.withdrawn:
            for name, count in withdraw_orphans(self.connection).items():
                if count:
                    self._report(name).changes.withdrawn = count

    def _report(self, table: str) -> TableReport:
        return self.reports.setdefault(table, TableReport(table))

    def _require_columns(self, table: Table, path: Path, header: Header) -> None:
        for name in (table.key,) if self.delta else table.required:
            if name not in header.found:
                why = "Each row of a delta needs its key" if self.delta else f"Each row of {table.name} needs it"
                raise refusal(path, header.line, f"the header has no column {name}. {why}.")

    def _can_fill(self, table: Table, header: Header) -> bool:
        if not table.date or not header.found.keys() >= set(table.required):
            return False
        query = (
            f"select exists (select from raw.{table.name} union all select from ops.deleted_rows where table_name = %s)"
        )
        return not value(self.connection, query, [table.name])

    def _known_patients(self, table: Table) -> pl.Series:
        if not table.date:
            return pl.Series(dtype=pl.String)
        if self._patients is None:
            self._patients = pl.Series(
                value(self.connection, "select array(select patient_id from raw.patients)"), dtype=pl.String
            )
        return self._patients

    def _merge(self, staged: Staged, path: Path) -> Changes:
        if not staged.table.date:
            return merge_register(self.connection, staged, path)
        changes = merge_versions(self.connection, staged, path.name)
        merge_keyless(self.connection, staged, changes)
        if staged.filling:  # a row that came and went within the file was never stored
            changes.added += staged.direct - changes.withdrawn
            changes.withdrawn = 0
        return changes
