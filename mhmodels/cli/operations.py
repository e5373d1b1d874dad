"""Commands that start, monitor, back up and control access to the system."""

import csv
import getpass
import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from mhmodels.cli import context
from mhmodels.core import counted, progress

Role = Annotated[str, typer.Argument(help="A role on the database's server: a login, or a group of them.")]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The backup's folder.")]


def up(
    database_only: Annotated[bool, typer.Option("--database-only", help="Start nothing else.")] = False,
    prepare_only: Annotated[bool, typer.Option("--prepare-only", help="Set Airflow up, and start no service.")] = False,
) -> None:
    """Start the private database, Airflow and the web app."""
    from mhmodels.operations import web_service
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
    if not (prepare_only or database_only):
        if web_service.has_role(settings):
            web_service.start_web_app(settings)
            print(f"The web app is at {web_service.started_at(settings)}. `mhmodels users add` makes its accounts.")
        else:
            progress.warn(web_service.NEEDS_ROLE)


def down() -> None:
    """Stop the web app, Airflow and the private database."""
    from mhmodels.operations.airflow.services import stop_airflow
    from mhmodels.operations.web_service import stop_web_app
    from mhmodels.store.cluster import Cluster

    if stop_web_app(settings := context.settings()):
        print("The web app has stopped.")
    if stop_airflow(settings):
        print("Airflow has stopped.")
    print("The private database has stopped." if Cluster(settings).stop() else "The private database was not up.")


def status() -> None:
    """Say whether this week's list is out, and what failed. Exits 0 if all is well, 1 to warn, and 2 if critical."""
    from mhmodels.operations.status import status

    found = status(context.settings())
    context.show(found)
    raise typer.Exit(found.code)


def golive(by: Annotated[str, typer.Option(metavar="NAME", help="Who decided. ops.modes keeps it.")]) -> None:
    """Let the teams have their lists."""
    from mhmodels.operations.going_live import go_live

    context.show(go_live(context.warehouse(), by))


def pause(reason: Annotated[str, typer.Option(help="ops.modes keeps it.")]) -> None:
    """Go back to shadow: lists are still made, and teams get none."""
    from mhmodels.operations.going_live import pause

    if pause(context.warehouse(), getpass.getuser(), reason):
        print("Live mode is off. Teams see nothing, and the newest list is withdrawn from the delivery folder.")
        print("Tell the teams, who may have copies.")
    else:
        print("Live mode is off already.")


def grant(
    kind: Literal["analyst", "team", "coder"],
    role: Role,
    team: Annotated[list[str] | None, typer.Option(metavar="CODE", help="For a team role. Can be repeated.")] = None,
) -> None:
    """Let a role read the results as an analyst, a team member or a coder."""
    from mhmodels.operations.roles import grant

    until = "" if grant(context.warehouse(), kind, role, team or ()) else " It sees no row until `golive`."
    print(f"{role} can now read as {'an' if kind == 'analyst' else 'a'} {kind}.{until}")


def revoke(role: Role) -> None:
    """Take away what `grant` gave."""
    from mhmodels.operations.roles import revoke

    revoke(context.warehouse(), role)
    print(f"{role} has no grant of its own on the results any more.")


def backup(folder: Folder) -> None:
    """Write the database and the models to a new folder."""
    from mhmodels.operations.backup import backup

    folder = backup(context.warehouse(), folder)
    print(f"The database and models are in {folder}. It holds patient data, and is not encrypted.")


def restore(folder: Folder) -> None:
    """Fill an empty home from a backup."""
    from mhmodels.operations.backup import restore

    erased = restore(context.warehouse(), folder)
    print(
        f"Restored {folder}."
        + f" Erased again: {counted(erased, 'patient')} forgotten since it was made." * bool(erased)
    )
    print("Run `mhmodels grant` again for each reader, and `mhmodels score` to write the week's files.")
    print("Any accounts of the web app are suspended. Check `mhmodels users list`, and run `mhmodels users resume`.")


def sql(
    query: Annotated[str, typer.Argument(help="The SQL to run, as the pipeline's owner.")],
    raw: Annotated[bool, typer.Option("--raw", help="For a program: do not guard text against spreadsheets.")] = False,
) -> None:
    """Run SQL and print its result as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    from mhmodels.core.formulas import escape
    from mhmodels.store.warehouse import query_as_text

    rows = query_as_text(context.warehouse(), query)
    escaped = ([cell and escape(cell) for cell in row] for row in rows)
    csv.writer(sys.stdout, lineterminator="\n").writerows(rows if raw else escaped)


def airflow(call: typer.Context) -> None:
    """Run an Airflow command with our DAGs, home and database, such as `mhmodels airflow dags list`."""
    from mhmodels.operations.airflow.environment import airflow_environment

    os.execve(sys.executable, [sys.executable, "-m", "airflow", *call.args], airflow_environment(context.settings()))


def forget(
    patient: Annotated[str, typer.Argument(help="The patient_id.")],
    by: Annotated[str | None, typer.Option(metavar="NAME", help="For the audit entry. Default: your account.")] = None,
) -> None:
    """Erase a patient everywhere, and keep later loads from bringing them back."""

    from mhmodels.operations.forget import forget

    context.show(forget(context.warehouse(), patient, by or getpass.getuser()))
