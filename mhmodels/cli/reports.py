"""Commands that write reports and load teams' feedback."""

from pathlib import Path
from typing import Annotated

import typer

from mhmodels.cli import context
from mhmodels.cli.models import Exclude, Minutes, Models, Seed, periods
from mhmodels.cli.weekly import Week
from mhmodels.core.files import require_writable
from mhmodels.models.catalogue import CRISIS_MINUTES

Page = Annotated[Path | None, typer.Option(metavar="FILE", help="Where to write the page. Default: in the home.")]


def explain(
    patient: Annotated[str, typer.Argument(help="A patient_id or a record number.")],
    week: Week = None,
    out: Page = None,
) -> None:
    """Say why a patient has their score, and write their page."""
    from mhmodels.reports.patient.explain import explain

    context.show(explain(context.warehouse(), patient, week, out))


def feedback(file: Annotated[Path, typer.Argument(help="A team's workbook, or its first sheet as CSV.")]) -> None:
    """Load a team's answers into risk.feedback."""
    from mhmodels.lists.feedback import load_feedback

    context.show(load_feedback(context.warehouse(), file))


def evaluate(
    models: Models = "",
    trials: Annotated[
        int | None, typer.Option(min=0, help="For each model. Default: as many as the champion had.")
    ] = None,
    minutes: Minutes = CRISIS_MINUTES,
    exclude: Exclude = None,
    seed: Seed = 0,
    out: Page = None,
    stored: Annotated[bool, typer.Option("--stored", help="Report on the last study, and train nothing.")] = False,
    task: context.Task = None,
) -> None:
    """Repeat the 2023 study on this trust's data, and write its report."""
    left_out = periods(exclude)
    from mhmodels.reports.study.report import write_report
    from mhmodels.reports.study.run import StudyOptions, run_study

    if out:
        require_writable(out)
    warehouse = context.warehouse()
    if not stored:
        run_study(warehouse, StudyOptions(models.split(","), trials, minutes, left_out, seed, task))
    context.show(write_report(warehouse, out, task))
