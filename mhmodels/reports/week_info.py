"""What every page for a clinician says about the week's data and about the lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from mhmodels.lists.runs import tables_behind
from mhmodels.reports.pages import from_row
from mhmodels.store import Build, Connection, ModelVersion


@dataclass(frozen=True)
class RunInfo:
    run_id: int
    run_at: datetime
    week_was_past: bool
    was_waived: bool
    was_republished: bool
    patients_scored: int
    notes_not_encoded: int | None
    default_team: str | None


@dataclass(frozen=True)
class WeekInfo:
    week: date
    data_as_of: date
    as_of_guessed: bool
    is_simulated: bool
    model_version: str
    task: str | None
    tables_behind: str | None
    code_lists: Mapping[str, Sequence[str]]
    past_yield: float | None = None  # the share of patients on the last year's lists who had a crisis
    earlier_list: date | None = None
    run: RunInfo | None = None  # if the week is published

    @property
    def behind(self) -> dict[str, date]:
        pairs = sorted(pair.split("=") for pair in (self.tables_behind or "").split())
        return {name.replace("_", " "): date.fromisoformat(day) for name, day in pairs}

    def codes(self, code_list: str, *, are_crises: bool) -> list[str]:
        rows = (row.split(",") for row in self.code_lists[code_list])
        return [row[0].replace("_", " ") for row in rows if row[1] == str(are_crises).lower()]


def read_week_info(connection: Connection, week: date, schema: str = "ops") -> WeekInfo | None:
    """None if the week is not published. Schema `web` has only the weeks that teams may see."""
    for row in connection.rows(f"select * from {schema}.published_weeks where week = %s", [week]):
        return from_row(WeekInfo, row._asdict(), run=from_row(RunInfo, row._asdict()))
    return None


def unpublished_week_info(connection: Connection, build: Build, week: date, version: ModelVersion) -> WeekInfo:
    about_data = build.cutoff, build.as_of_guessed, build.is_simulated
    return WeekInfo(
        week, *about_data, version.model_version, version.task, tables_behind(connection, week), build.code_lists
    )
