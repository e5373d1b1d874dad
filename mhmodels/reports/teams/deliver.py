"""Writes each team's page and workbook for a published week."""

from datetime import date
from pathlib import Path

from mhmodels.core import Refusal, progress
from mhmodels.lists.patient_context import team_names
from mhmodels.reports.pages import write_page
from mhmodels.reports.teams.folders import TeamFolders
from mhmodels.reports.teams.read import read_team_weeks
from mhmodels.reports.teams.workbook import write_team_workbook
from mhmodels.reports.week_info import read_week_info
from mhmodels.store import Connection, Warehouse, live_mode


def write_team_files(warehouse: Warehouse, connection: Connection, week: date) -> list[Path]:
    """Write the teams' files and return their folders. Existing files are left alone, as they may hold answers."""
    about = read_week_info(connection, week)
    if not about or not connection.value("select exists (select from care.patients where week = %s)", [week]):
        return []
    run, teams = about.run, read_team_weeks(connection, week, team_names(connection))
    assert run
    settings = warehouse.settings
    places = [TeamFolders(settings.folder("teams"), week, run.run_id)]
    # Teams get only the newest week: an older one, filled in later, could be taken for it.
    is_newest = not connection.value("select true from risk.runs where status = 'published' and week > %s", [week])
    if is_newest and live_mode.is_released(connection, run.run_id):
        if not settings.delivery_folder().is_dir():
            raise Refusal(f"Week {week} is published, but {settings.delivery} is missing. Fix that, and score again.")
        places.append(TeamFolders(settings.delivery_folder(), week, run.run_id))
    with progress.bar("Writing the teams' files", len(places) * len(teams)) as advance:
        for folders in places:
            folders.retire_earlier_runs()
            for team in teams:
                if not folders.has(team.team):
                    with folders.drafting(team.team) as draft:
                        write_page(draft / "list.html", "team.html", about=about, team=team)
                        write_team_workbook(draft / "list.xlsx", about, team)
                advance(1)
    return [folders.root for folders in places]
