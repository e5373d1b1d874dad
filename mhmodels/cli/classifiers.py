"""Commands for the note classifiers."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mhmodels.cli import context
from mhmodels.cli.models import Minutes, Models, Seed
from mhmodels.models.catalogue import (
    CLASSIFIER_MINUTES,
    DEFAULT_CLASSIFIER,
)

if TYPE_CHECKING:
    from mhmodels.models.classifier_training.notes import LabelledNotes

notes = typer.Typer(
    help="Diagnosis groups from notes, and the coding audit.", no_args_is_help=True, rich_markup_mode=None
)
File = Annotated[
    Path | None, typer.Argument(help="A file with `text` and `labels`. Default: the warehouse's notes and diagnoses.")
]
Folder = Annotated[Path | None, typer.Option(metavar="DIR", help="Default: in the home's reports.")]
Sample = Annotated[bool, typer.Option("--sample", help="Use a stratified tenth of the notes.")]
Trials = Annotated[int, typer.Option(min=0, help="Settings to try for each network. 0 takes the paper's.")]
WordVectors = Annotated[Path | None, typer.Option(metavar="FILE", help="word2vec vectors. Default: train them.")]


def _source(file: Path | None, *, quotable_test: bool = False) -> LabelledNotes:
    from mhmodels.models.classifier_training.notes import from_file, from_warehouse

    return (
        from_file(context.settings(), file)
        if file
        else from_warehouse(context.warehouse(), quotable_test=quotable_test)
    )


@notes.command()
def compare(
    file: File = None,
    models: Models = "",
    out: Folder = None,
    sample: Sample = False,
    minutes: Minutes = CLASSIFIER_MINUTES,
    trials: Trials = 0,
    word_vectors: WordVectors = None,
    seed: Seed = 0,
) -> None:
    """Train and test the classifiers, and write a report and their predictions."""
    from mhmodels.models.classifier_training.notes import TrainingOptions
    from mhmodels.reports.classifiers.compare import compare_classifiers

    options = TrainingOptions(sample, minutes, trials, seed, word_vectors)
    context.show(compare_classifiers(_source(file), models.split(","), options, out))


@notes.command()
def train(
    models: Annotated[str, typer.Option(metavar="A,B", help="The classifiers to train.")] = DEFAULT_CLASSIFIER,
    sample: Sample = False,
    minutes: Minutes = CLASSIFIER_MINUTES,
    trials: Trials = 0,
    word_vectors: WordVectors = None,
    seed: Seed = 0,
) -> None:
    """Train classifiers on the warehouse's notes, and use the best unless it is worse than the one in use."""
    from mhmodels.models.classifier_training.notes import TrainingOptions
    from mhmodels.models.classifier_training.train import train_notes

    context.show(
        train_notes(
            context.warehouse(), models.split(","), TrainingOptions(sample, minutes, trials, seed, word_vectors)
        )
    )


@notes.command("models")
def list_models(use: Annotated[str, typer.Option(metavar="VERSION", help="Use this one from now on.")] = "") -> None:
    """List the trained classifiers, or choose one."""
    from mhmodels.models.classifier_training.train import use_classifier
    from mhmodels.store import registry

    if use:
        print(f"The classifier in use is now {use_classifier(context.warehouse(), use).model_version}.")
    else:
        context.show(registry.list_models(context.warehouse(), registry.ModelKind.NOTES))


@notes.command()
def score(minutes: Annotated[float | None, typer.Option(min=0.01, help="Stop after about this long.")] = None) -> None:
    """Score the new notes, and publish the suggestions and the coding audit."""
    from mhmodels.reports.coding.score import score_notes

    context.show(score_notes(context.warehouse(), minutes))


@notes.command()
def explain(
    file: File = None,
    model: Annotated[str, typer.Option(help="A network. It is trained now unless the registry has it.")] = "cb_atn",
    label: Annotated[str | None, typer.Option(help="Default: unipolar_depression, or else the commonest.")] = None,
    notes: Annotated[int, typer.Option(min=1, max=1000, help="Of each: true and false positives, and misses.")] = 30,
    umls: Annotated[Path | None, typer.Option(metavar="DIR", help="Take the clinical terms from UMLS files.")] = None,
    any_word: Annotated[bool, typer.Option("--any-word", help="A key word need not be a clinical term.")] = False,
    out: Folder = None,
    minutes: Minutes = CLASSIFIER_MINUTES,
    seed: Seed = 0,
) -> None:
    """Highlight the words behind a network's decisions, and write its errors out for two clinicians."""
    from mhmodels.models.classifier_training.notes import TrainingOptions
    from mhmodels.reports.classifiers.explain import ExplainOptions, explain_notes

    asked, options = ExplainOptions(model, label, notes, umls, any_word), TrainingOptions(minutes=minutes, seed=seed)
    context.show(explain_notes(_source(file, quotable_test=True), asked, options, out))


@notes.command()
def review(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that `notes explain` wrote.")],
    files: Annotated[list[Path] | None, typer.Argument(help="The two answered files. Default: those in DIR.")] = None,
) -> None:
    """Report the two clinicians' agreement, and the share of errors that they judged miscoded."""
    from mhmodels.reports.classifiers.review import read_review
    from mhmodels.sources.parsing.cells import DateContext

    context.show(read_review(folder, files or (), DateContext.of(context.settings())))
