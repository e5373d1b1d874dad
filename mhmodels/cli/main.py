"""The `mhmodels` command."""

import sys

import typer

from mhmodels.cli import (
    classifiers,
    database,
    encoding,
    extract,
    features,
    models,
    operation,
    reports,
    scheduling,
    simulation,
    weekly,
)
from mhmodels.core import Refusal
from mhmodels.core.interrupts import watching

_INTERRUPTED = 130  # as Typer exits on Ctrl-C

app = typer.Typer(
    help="Weekly lists of the patients most likely to have a mental-health crisis in the next 28 days, and why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    simulation.demo,
    simulation.simulate,
    weekly.run,
    extract.pull,
    extract.inspect,
    extract.ingest,
    extract.forget,
    features.build,
    weekly.check,
    features.features,
    models.train,
    weekly.score,
    reports.explain,
    reports.feedback,
    reports.evaluate,
    features.docs,
    encoding.encode,
    database.sql,
    operation.up,
    operation.down,
    operation.status,
    operation.golive,
    operation.pause,
    operation.grant,
    operation.revoke,
    operation.backup,
    operation.restore,
):
    app.command()(command)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False)(
    scheduling.airflow
)
app.add_typer(models.models, name="models")
app.add_typer(classifiers.notes, name="notes")


def main() -> None:
    try:
        with watching():
            app(prog_name="mhmodels")
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            print("Stopped. Nothing is left half written: run the same command to go on.", file=sys.stderr)
        raise
    except Refusal as refusal:
        sys.exit(f"Error: {refusal}")
    except Exception as error:
        from mhmodels.core.failures import explain

        sys.exit(f"Error: {explain(error)}")
