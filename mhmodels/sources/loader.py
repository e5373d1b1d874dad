"""Takes one file after another through reading, typing, staging and merging, inside the caller's transaction."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

import polars as pl

from mhmodels.sources.contract import PATIENT_TABLE_NAMES, PATIENTS, REFERENCE_TABLES, Table
from mhmodels.sources.extract import Extract, TableSource
from mhmodels.sources.forgotten import Forgotten
from mhmodels.sources.guards.run import Guards
from mhmodels.sources.merging import history, rejects
from mhmodels.sources.merging.changed_rows import record_changed_patients, tracking
from mhmodels.sources.merging.keyless import merge_keyless
from mhmodels.sources.merging.registers import merge_register, withdraw_orphans
from mhmodels.sources.merging.staging import StagedFile, stage
from mhmodels.sources.merging.versions import merge_versions
from mhmodels.sources.parsing.cells import DateContext
from mhmodels.sources.parsing.rows import RowReader
from mhmodels.sources.readers.table import Header, OnProgress, Origin, refusal
from mhmodels.sources.report import Changes, TableReport
from mhmodels.store import Connection


def require_columns(table: Table, origin: Origin, header: Header, *, delta: bool) -> None:
    for name in (table.key,) if delta else table.required:
        if name not in header.found:
            why = "Each row of a delta needs its key" if delta else f"Each row of {table.name} needs it"
            raise refusal(origin, header.line, f"the header has no column {name}. {why}.")


@dataclass
class Loader:
    connection: Connection
    calendar: DateContext
    guards: Guards
    delta: bool
    forgotten: Forgotten
    oldest_note: date | None  # of those whose text is kept
    known_from: Mapping[str, date]  # by table: the last cut-off before this load's, if it was loaded by then
    restate: bool
    reports: dict[str, TableReport] = field(default_factory=dict)
    days: dict[str, Counter[date]] = field(default_factory=dict)  # each file's rows, counted by their own date
    _patients: pl.Series | None = None

    def load(self, extract: Extract, source: TableSource, advance: OnProgress) -> None:
        table, origin = source.table, source.origin
        report, known = self._report(table.name), self._known_patients(table)
        with extract.open(source, advance) as sheet:
            require_columns(table, origin, sheet.header, delta=self.delta)
            found = sheet.header.found
            is_first = self._is_first_load(table, sheet.header)
            staged = StagedFile(
                table, found, self.delta, is_first, self.known_from.get(table.name), self.restate and not is_first
            )
            reader = RowReader(origin, table, found, self.calendar, known, self.delta, self.oldest_note)
            stage(
                self.connection, staged, (reader.read(self.forgotten.without(cells, known)) for cells in sheet.batches)
            )
        self.guards.discount_deletions(staged)
        restated = (
            history.drop_history(self.connection, staged) if self.restate and table not in REFERENCE_TABLES else 0
        )
        with tracking(self.connection, table):
            changes = self._merge(staged, origin)
            changes.restamped += restated
            self.guards.check_changes(staged, origin.name, self.calendar.future)
            if staged.known_from:
                record_changed_patients(self.connection, table, staged.known_from)
        self.connection.execute("drop table incoming")
        self.guards.check_size(table, origin.name)
        if not source.is_recorded_at_confirmed:
            self.guards.check_recorded_at(staged, origin.name)
        if table is PATIENTS and (merged := self.forgotten.merged):
            self.forgotten.ledger.store(self.connection, "a load that merged it into a forgotten record")
            changes.withdrawn += self.connection.execute(
                "delete from raw.patients where patient_id = any(%s)", [merged]
            )
            self.connection.execute("delete from versions.patients where patient_id = any(%s)", [merged])

        changes.withdrawn += report.changes.withdrawn
        report.remarks = dict(+source.remarks)
        report.origin, report.changes, report.ignored_columns = origin, changes, sheet.header.ignored
        report.read, report.placeholders, self.days[table.name] = staged.read, staged.placeholders, staged.days
        report.rejected = rejects.count_rejected(self.connection, table.name)
        report.rejects = rejects.summarise_rejects(self.connection, table.name, origin)
        if table is PATIENTS and (changes.withdrawn or restated):
            for name, count in withdraw_orphans(self.connection, self.known_from).items():
                if count:
                    self._report(name).changes.withdrawn = count

    def past_kept_until(self) -> date | None:
        """The day up to which this load changed no week, merges aside. None if it may have changed any."""
        changed = {name for name, report in self.reports.items() if report.changes.total()} & set(PATIENT_TABLE_NAMES)
        if self.forgotten.merged or not changed <= self.known_from.keys():
            return None
        return min(self.known_from.values(), default=None)

    def _report(self, table: str) -> TableReport:
        return self.reports.setdefault(table, TableReport(table))

    def _is_first_load(self, table: Table, header: Header) -> bool:
        if not table.date or table.name in self.known_from or not header.found.keys() >= set(table.required):
            return False
        query = (
            f"select exists (select from raw.{table.name} union all select from ops.deleted_rows where table_name = %s)"
        )
        return not self.connection.value(query, [table.name])

    def _known_patients(self, table: Table) -> pl.Series:
        if not table.date:
            return pl.Series(dtype=pl.String)
        if self._patients is None:
            self._patients = pl.Series(
                self.connection.value("select array(select patient_id from raw.patients)"), dtype=pl.String
            )
        return self._patients

    def _merge(self, staged: StagedFile, origin: Origin) -> Changes:
        if not staged.table.date:
            return merge_register(self.connection, staged, origin)
        changes = merge_versions(self.connection, staged, origin)
        merge_keyless(self.connection, staged, changes)
        if staged.is_first_load:  # a row that came and went within the file was never stored
            changes.added += staged.direct - changes.withdrawn
            changes.withdrawn = 0
        return changes
