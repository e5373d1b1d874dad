"""Switching between shadow and live, and granting readers."""

from collections.abc import Sequence

from mhmodels.errors import Refusal
from mhmodels.operation import roles
from mhmodels.publish import mode, runs
from mhmodels.registry import versions
from mhmodels.reports.team_folders import TeamFolders
from mhmodels.steps.build import reading
from mhmodels.steps.scoring.team_files import write_team_files
from mhmodels.warehouse.connection import Warehouse, rows, transaction
from mhmodels.warehouse.locks import Lock, holding
from mhmodels.weeks import monday_of


def go_live(warehouse: Warehouse, by: str) -> str:
    """This week's list, if it is out, goes to the teams now. Earlier ones, and one that was withdrawn, never do."""
    if not by.strip():
        raise Refusal("--by needs the name of who decided.")
    with reading(warehouse) as (connection, build), holding(connection, Lock.PUBLISHING):
        if versions.champion(connection) is None:
            raise Refusal("No model has been trained yet. Run `mhmodels run` in shadow first.")
        current = rows(
            connection,
            """
            select run_id, week from risk.runs join ops.loads using (load_id)
            where status = 'published' and week = %s and load_id = %s and not as_of_guessed
            """,
            [monday_of(build.cutoff if build.is_simulated else warehouse.settings.today()), build.load_id],
        )
        with transaction(connection):
            if not mode.is_live(connection):
                mode.switch(connection, live=True, by=by.strip(), reason=None)
            for run in current:
                mode.release(connection, run.run_id)
        said = [
            f"Week {run.week} is not delivered: {mode.WITHDRAWN}"
            if mode.is_withdrawn(connection, run.run_id)
            else write_team_files(warehouse, connection, build, run.week)
            for run in current
        ]
    return "\n".join(["The home is live.", *(said or ["Teams get the next list that is published."])])


def pause(warehouse: Warehouse, by: str, reason: str) -> str:
    if not reason.strip():
        raise Refusal("--reason needs some words, which ops.modes keeps.")
    with warehouse.connect() as connection:
        with transaction(connection):  # at once, without waiting for a run that is publishing
            if was_live := mode.is_live(connection):
                mode.switch(connection, live=False, by=by, reason=reason.strip())
                if run := runs.newest(connection):
                    mode.withdraw(connection, run.run_id)
        with holding(connection, Lock.PUBLISHING):
            if run := runs.newest(connection):
                mode.withdraw(connection, run.run_id)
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
        waits = kind == "team" and not mode.is_live(connection)
    return (
        f"{role} can now read as {'an' if kind == 'analyst' else 'a'} {kind}."
        + " It sees no row until `golive`." * waits
    )


def revoke(warehouse: Warehouse, role: str) -> str:
    with warehouse.connect() as connection:
        roles.revoke(connection, role)
    return f"{role} has no grant of its own on the results any more."
