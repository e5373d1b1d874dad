"""Switching between shadow and live, and granting readers."""

from collections.abc import Sequence

from mhmodels.core import Refusal
from mhmodels.core.weeks import monday_of
from mhmodels.features.build import reading
from mhmodels.lists import runs
from mhmodels.operations import roles
from mhmodels.reports.teams.deliver import write_team_files
from mhmodels.reports.teams.folders import TeamFolders
from mhmodels.store import Lock, Registry, Warehouse, live_mode


def go_live(warehouse: Warehouse, by: str) -> str:
    """This week's list, if it is out, goes to the teams now. Earlier ones, and one that was withdrawn, never do."""
    if not by.strip():
        raise Refusal("--by needs the name of who decided.")
    with reading(warehouse) as (connection, build), connection.advisory_lock(Lock.PUBLISHING):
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
        said = [
            f"Week {run.week} is not delivered: {live_mode.WITHDRAWN}"
            if live_mode.is_withdrawn(connection, run.run_id)
            else write_team_files(warehouse, connection, build, run.week)
            for run in current
        ]
    return "\n".join(["The home is live.", *(said or ["Teams get the next list that is published."])])


def pause(warehouse: Warehouse, by: str, reason: str) -> str:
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
    if not was_live:
        return "The home is in shadow already."
    return (
        "The home is back in shadow. Team roles see nothing, and the newest list is withdrawn from the delivery "
        "folder. Tell the teams, who may have copies."
    )


def grant(warehouse: Warehouse, kind: str, role: str, teams: Sequence[str]) -> str:
    with warehouse.connect() as connection:
        roles.grant(connection, kind, role, teams)
        waits = kind == "team" and not live_mode.is_live(connection)
    return (
        f"{role} can now read as {'an' if kind == 'analyst' else 'a'} {kind}."
        + " It sees no row until `golive`." * waits
    )


def revoke(warehouse: Warehouse, role: str) -> str:
    with warehouse.connect() as connection:
        roles.revoke(connection, role)
    return f"{role} has no grant of its own on the results any more."
