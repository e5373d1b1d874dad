"""Runs the guards as a load goes on, and refuses it with all of their objections at once."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta

from mhmodels.core import Refusal, counted
from mhmodels.sources.contract import CRISES, DATED_TABLES, PATIENTS, Table
from mhmodels.sources.guards import FEW_ROWS, dates, edits, identities, losses
from mhmodels.sources.merging.changed_rows import NEW, OLD
from mhmodels.sources.merging.entry_delays import stored_delays
from mhmodels.sources.merging.rejects import count_rejected
from mhmodels.sources.merging.staging import StagedFile
from mhmodels.sources.options import Guard
from mhmodels.sources.report import TableReport
from mhmodels.store import Connection

_RECENT = timedelta(days=28)


@dataclass
class Guards:
    connection: Connection
    allowed: Collection[str]
    cutoffs: dict[str, date]  # as stored before this load
    _stored: dict[str, tuple[int, int]] = field(default_factory=dict)
    _missing: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _failures: list[tuple[Guard, str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        for name in set(self.allowed) - set(Guard):
            raise Refusal(f"--allow takes {', '.join(Guard)}, and not {name}.")

    def check_cutoff(self, as_of: date, *, guessed: bool) -> None:
        stored = max(self.cutoffs.values(), default=as_of)
        if as_of < stored:
            cause = f"The {'guessed ' * guessed}cut-off, {as_of}, is older than the stored one, {stored}."
            self._failures.append((Guard.OLDER, cause + " State the right one with --as-of." * guessed))

    def note_size(self, table: Table) -> None:
        """Before anything changes, for a table that is about to be replaced."""
        if table.name in self.cutoffs:
            self._stored[table.name] = self._size(table, f"select {table.date or 'null::date'} from raw.{table.name}")

    def discount_deletions(self, staged: StagedFile) -> None:
        """Before the merge: rows that the file withdraws in so many words are not missing from it."""
        table = staged.table
        if staged.deletions and table.name in self._stored:
            day, key = table.date or "null::date", table.key
            overall, recent = self._size(
                table,
                f"""
                select {day} from raw.{table.name} where {key} in (select {key} from incoming where deleted)
                union all select {day} from incoming where deleted and {key} is null
                """,
            )
            self._stored[table.name] = (self._stored[table.name][0] - overall, self._stored[table.name][1] - recent)

    def check_changes(self, staged: StagedFile, file: str, future: date) -> None:
        """After the merge, while its changed rows are tracked."""
        connection, table = self.connection, staged.table
        connection.execute(f"analyze {OLD} ({table.key}), {NEW} ({table.key})")
        self._fail(Guard.DATES, (f"{file}, {fault}" for fault in staged.day_order.faults()))
        if table.date:
            changed = f"raw.{table.name}" if staged.is_first_load else NEW
            self._fail(Guard.DATES, dates.dates_ahead(connection, table, changed, file, future))
        elif table is PATIENTS:
            self._fail(Guard.DATES, dates.future_deaths(connection, NEW, file, future))
        if staged.is_first_load or table.name not in self.cutoffs:
            return
        self._fail(Guard.CLEARED, losses.cleared_columns(connection, staged, file))
        self._fail(Guard.CHANGES, edits.rewritten_history(connection, staged, file))
        if not staged.delta:
            self._missing[table.name] = list(losses.missing_rows(connection, table, file))
        if table.date:
            self._fail(Guard.IDS, identities.repeated_rows(connection, table, file))
        elif table is PATIENTS:
            self._fail(Guard.IDS, identities.respelt_patients(connection, file))
            self._fail(Guard.IDS, identities.repeated_patients(connection, file))

    def check_complete(self, moved: Collection[str], as_of: date) -> None:
        """Whether the tables whose cut-off moves to `as_of` reach it: the crises by themselves, and then all."""
        for group in CRISES, DATED_TABLES:
            tables = [table for table in group if table.name in moved and self.cutoffs.get(table.name) != as_of]
            if tables and (cause := dates.gap_before_cutoff(self.connection, tables, as_of)):
                self._failures.append((Guard.DATES, cause))
                return

    def check_size(self, table: Table, file: str) -> None:
        """After the merge, so that a row's versions count once. Rows set aside count, as they are in the file."""
        if table.name not in self._stored:
            return
        given = self._size(
            table,
            f"""
            select {table.date or "null::date"} from raw.{table.name}
            union all
            select min(day) from rejects
            where table_name = '{table.name}' and set_aside
                and not exists (select from raw.{table.name} where {table.key} = key)
            group by key, case when key is null then line end
            """,
        )
        scopes = ("", f" dated in the 28 days before {self.cutoffs[table.name]}")
        for has, stored, scope in zip(given, self._stored[table.name], scopes, strict=True):
            if stored - has > FEW_ROWS and (stored - has) * 10 > stored:
                cause = (
                    f"{file} has {counted(has, 'row')}{scope}, and {stored:,} are stored, so the table would shrink. "
                    "If it holds only new and changed rows, load it with --delta."
                )
                self._failures.append((Guard.SHRINK, cause))
                return
        self._fail(Guard.SHRINK, self._missing[table.name])

    def check_recorded_at(self, staged: StagedFile, file: str) -> None:
        """After the merge: a delta of late corrections to a sound table hides little of it."""
        table = staged.table
        if staged.delays.hides_most() and (cause := stored_delays(self.connection, table).hides_most()):
            raise Refusal(
                f"{file}, column recorded_at: {cause}. A row is unknown until its recorded_at, so this would hide "
                f"most of the history. In a mapping, give {table.name} `columns: {{recorded_at: ignore}}` or, if rows "
                "really are entered so late, `confirm_recorded_at: true`. `mhmodels inspect` writes a starter mapping."
            )

    def check_rejects(self, report: TableReport, days: Counter[date], as_of: date) -> None:
        if report.rejected:
            for cause in self._too_many_rejects(report, days, as_of):
                self._failures.append((Guard.REJECTS, "\n".join([f"{report.file}: {cause}:", *report.reject_lines()])))
                return

    def enforce(self) -> None:
        if standing := [(name, cause) for name, cause in self._failures if name not in self.allowed]:
            flags = " ".join(dict.fromkeys(f"--allow {name}" for name, _ in standing))
            causes = "\n".join(cause for _, cause in standing)
            raise Refusal(f"{causes}\nNothing was loaded. Fix the extract or, if it is right, add {flags}.")

    def _fail(self, guard: Guard, causes: Iterable[str]) -> None:
        self._failures += ((guard, cause) for cause in causes)

    def _too_many_rejects(self, report: TableReport, days: Counter[date], as_of: date) -> Iterator[str]:
        def many(rejected: int, among: int) -> bool:
            return rejected > FEW_ROWS and rejected * 100 > among

        if report.rejected * 2 >= report.read or many(report.rejected, report.read):
            yield f"there are rejects in {report.rejected:,} of {counted(report.read, 'row')}"
        if past := [day for day in days if day < as_of]:  # appointments booked ahead do not make the file's end
            end = max(past) + timedelta(days=1)
            rejected = count_rejected(self.connection, report.table, (end - _RECENT, end))
            recent = sum(days[day] for day in past if day >= end - _RECENT)
            if many(rejected, recent):
                yield f"there are rejects in {rejected:,} of the {recent:,} rows of its last 28 days"

    def _size(self, table: Table, days: str) -> tuple[int, int]:
        query = (
            f"select count(*) as overall, count(*) filter (where day >= %s and day < %s) from ({days}) as dated (day)"
        )
        overall, recent = self.connection.rows(query, [self.cutoffs[table.name] - _RECENT, self.cutoffs[table.name]])[0]
        return overall, recent
