"""The `mhmodels` command."""

import gc
import sys

import typer

from mhmodels.cli import classifiers, features, models, operations, reports, sources, web, weekly
from mhmodels.core import Refusal
from mhmodels.core.interrupts import watch_signals

_OBJECTS_PER_COLLECTION = 200_000  # the libraries' imports make millions that are never garbage
_INTERRUPTED = 130  # as Typer exits on Ctrl-C

app = typer.Typer(
    help="Weekly lists of the patients most likely to have a mental-health crisis in the next 28 days, and why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    weekly.demo,
    weekly.simulate,
    weekly.run,
    sources.pull,
    sources.inspect,
    sources.ingest,
    operations.forget,
    features.build,
    weekly.check,
    features.features,
    models.train,
    weekly.score,
    reports.explain,
    reports.feedback,
    reports.evaluate,
    features.docs,
    models.encode,
    operations.sql,
    web.serve,
    operations.up,
    operations.down,
    operations.status,
    operations.golive,
    operations.pause,
    operations.grant,
    operations.revoke,
    operations.backup,
    operations.restore,
):
    app.command()(command)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False)(
    operations.airflow
)
app.add_typer(web.users, name="users")
app.add_typer(features.export, name="export")
app.add_typer(models.models, name="models")
app.add_typer(classifiers.notes, name="notes")


def main() -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        with watch_signals():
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
