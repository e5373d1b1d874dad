"""Commands that start, watch and protect a home."""

import getpass
from pathlib import Path
from typing import Annotated, Literal

import typer

from mhmodels.cli import context

Role = Annotated[str, typer.Argument(help="A role on the database's server: a login, or a group of them.")]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The backup's folder.")]


def up(
    database_only: Annotated[bool, typer.Option("--database-only", help="Do not start Airflow.")] = False,
    prepare_only: Annotated[bool, typer.Option("--prepare-only", help="Set Airflow up, and start no service.")] = False,
) -> None:
    """Start the private database, Airflow's scheduler and its web UI."""
    from mhmodels.operations.airflow import services
    from mhmodels.operations.airflow.services import start_airflow

    settings = (warehouse := context.warehouse()).settings
    print("The trust's database answers." if settings.database_url else f"The database in {settings.home} is up.")
    if prepare_only or not database_only:
        start_airflow(warehouse, prepare_only=prepare_only)
    if not (prepare_only or database_only):
        print(f"Airflow is at {services.address(settings)}. Extracts go in {settings.inbox_folder()}.")
    if not database_only:
        print(f"Log in as admin, with the password in {settings.folder('airflow') / 'password'}.")


def down() -> None:
    """Stop Airflow and the private database."""
    from mhmodels.core.settings import read_settings
    from mhmodels.operations.airflow.services import stop_airflow
    from mhmodels.store.cluster import Cluster

    if stop_airflow(settings := read_settings()):
        print("Airflow has stopped.")
    print("The private database has stopped." if Cluster(settings).stop() else "The private database was not up.")


def status() -> None:
    """Say whether this week's list is out, and what failed. Exits 0 if all is well, 1 to warn, and 2 if critical."""
    from mhmodels.core.settings import read_settings
    from mhmodels.operations.status import status

    found = status(read_settings())
    print(found.render())
    raise typer.Exit(found.code)


def golive(by: Annotated[str, typer.Option(metavar="NAME", help="Who decided. ops.modes keeps it.")]) -> None:
    """Let the teams have their lists."""
    from mhmodels.operations.going_live import go_live

    print(go_live(context.warehouse(), by))


def pause(reason: Annotated[str, typer.Option(help="ops.modes keeps it.")]) -> None:
    """Go back to shadow: lists are still made, and teams get none."""
    from mhmodels.operations.going_live import pause

    print(pause(context.warehouse(), getpass.getuser(), reason))


def grant(
    kind: Literal["analyst", "team", "coder"],
    role: Role,
    team: Annotated[list[str] | None, typer.Option(metavar="CODE", help="For a team role. Can be repeated.")] = None,
) -> None:
    """Let a role read the results as an analyst, a team member or a coder."""
    from mhmodels.operations.going_live import grant

    print(grant(context.warehouse(), kind, role, team or ()))


def revoke(role: Role) -> None:
    """Take away what `grant` gave."""
    from mhmodels.operations.going_live import revoke

    print(revoke(context.warehouse(), role))


def backup(folder: Folder) -> None:
    """Write the database and the models to a new folder."""
    from mhmodels.operations.backup import backup

    print(backup(context.warehouse(), folder))


def restore(folder: Folder) -> None:
    """Fill an empty home from a backup."""
    from mhmodels.operations.backup import restore

    print(restore(context.warehouse(), folder))
