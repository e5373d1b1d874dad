"""Switches between shadow mode and live mode."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from mhmodels.core import Refusal
from mhmodels.core.weeks import monday_of
from mhmodels.features.build import current_build
from mhmodels.lists import runs
from mhmodels.reports.teams.deliver import write_team_files
from mhmodels.reports.teams.folders import TeamFolders
from mhmodels.store import Lock, Registry, Warehouse, live_mode


@dataclass(frozen=True)
class WentLive:
    week: date | None = None  # of the current list, if one is out
    folders: Sequence[Path] | None = None  # that hold the teams' files, unless that list was withdrawn


def go_live(warehouse: Warehouse, by: str) -> WentLive:
    """Turn live mode on, and deliver this week's list if it is out. Earlier and withdrawn lists never go."""
    if not by.strip():
        raise Refusal("--by needs the name of who decided.")
    with current_build(warehouse) as (connection, build), connection.advisory_lock(Lock.PUBLISHING):
        if Registry(connection).champion() is None:
            raise Refusal("No model has been trained yet. Run `mhmodels run` in shadow first.")
        current = connection.rows(
            """
            select run_id, week from risk.runs join ops.loads using (load_id)
            where status = 'published' and week = %s and load_id = %s and not as_of_guessed
            """,
            [monday_of(build.cutoff if build.is_simulated else warehouse.settings.today()), build.load_id],
        )
        with connection.transaction():
            if not live_mode.is_live(connection):
                live_mode.switch(connection, live=True, by=by.strip(), reason=None)
            for run in current:
                live_mode.release(connection, run.run_id)
        for run in current:
            if live_mode.is_withdrawn(connection, run.run_id):
                return WentLive(run.week)
            return WentLive(run.week, write_team_files(warehouse, connection, run.week))
    return WentLive()


def pause(warehouse: Warehouse, by: str, reason: str) -> bool:
    """Go back to shadow mode and withdraw the newest list. Return whether live mode was on."""
    if not reason.strip():
        raise Refusal("--reason needs some words, which ops.modes keeps.")
    with warehouse.connect() as connection:
        with connection.transaction():  # at once, without waiting for a run that is publishing
            if was_live := live_mode.is_live(connection):
                live_mode.switch(connection, live=False, by=by, reason=reason.strip())
                if run := runs.newest(connection):
                    live_mode.withdraw(connection, run.run_id)
        with connection.advisory_lock(Lock.PUBLISHING):
            if run := runs.newest(connection):
                live_mode.withdraw(connection, run.run_id)
                TeamFolders(warehouse.settings.delivery_folder(), run.week, run.run_id).withdraw()
    return was_live
