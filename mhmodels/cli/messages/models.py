"""Formats the results of encoding and training."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mhmodels.cli.messages.dispatch import describes

if TYPE_CHECKING:
    from mhmodels.models.classifier_training.train import ClassifierTraining
    from mhmodels.models.encode import EncodeReport
    from mhmodels.models.training.train import Training
    from mhmodels.store.registry import ModelList


@describes
def _encoded(report: EncodeReport) -> Iterator[str]:
    yield f"Texts encoded: {report.encoded:,}. Still waiting: {report.waiting:,}."
    if report.deleted:
        yield f"Vectors deleted because their text is gone: {report.deleted:,}."
    if report.waiting:
        yield "Run `mhmodels encode` again to go on."


@describes
def _training(training: Training) -> Iterator[str]:
    train, test, choice = training.split.train, training.split.test, training.choice
    tested = f"{test.first} to {test.last} (about {test.crises:,})" if test else "the same weeks"
    fitted = f"{train.first} to {train.last} (about {train.crises:,} outcomes)"
    yield f"Task {training.task}. Fitted on {fitted}, tested on {tested}."
    yield f"  {'model':<24} {'AUPRC':>6} {'AUROC':>6}" + "   on simulated patients" * training.is_simulated
    for each in training.trained:
        yield "  {:<24} {auprc:>6.3f} {auroc:>6.3f}".format(each.model_version, **each.card["metrics"])
    yield from (*training.remarks, *choice.remarks)
    name = choice.version.model_version
    if choice.reason and choice.needs_approval:
        advice = f"`mhmodels models promote {name} --by NAME` makes it champion"
        yield f"Recommended: {name}: {choice.reason}. Live mode is on, so {advice}."
    else:
        yield f"The champion is now {name}: {choice.reason}." if choice.reason else f"The champion is still {name}."


@describes
def _classifier_training(training: ClassifierTraining) -> Iterator[str]:
    card = training.trained[0].card
    yield f"Micro F1 on {card['notes']['test']:,} test notes{' of simulated patients' * card['is_simulated']}:"
    yield from (f"  {each.model_version:<22} {each.card['micro_f1']:.3f}" for each in training.trained)
    yield from training.remarks
    if training.chosen:
        yield f"The classifier in use is now {training.chosen.model_version}."
    else:
        yield f"The classifier in use stays: its micro F1 on the same notes is {training.f1_to_beat:.3f}."


@describes
def _models(found: ModelList) -> Iterator[str]:
    return _classifiers(found) if found.kind == "notes" else _crisis_models(found)


def _crisis_models(found: ModelList) -> Iterator[str]:
    if found.versions:
        yield f"  {'version':<24} {'trained':<10}  {'seen until':<10}  {'AUPRC':>5}  {'AUROC':>5}  tested on"
    for each in found.versions:
        metrics, test = each.card["metrics"], each.card["split"].get("test")
        tested = f"{test['first']} to {test['last']}" if test else "its own training weeks"
        yield (
            f"{'*' if each == found.champion else ' '} {each.model_version:<24} {each.trained_at:%Y-%m-%d}  "
            f"{each.seen_until}  {metrics['auprc']:.3f}  {metrics['auroc']:.3f}  {tested}"
            + ", simulated patients"
            * each.card["is_simulated"]
        )
    advice = f"No model has been trained yet for {found.task}. Run `mhmodels train --task {found.task}`."
    yield f"* is the champion of {found.task}." if found.versions else advice


def _classifiers(found: ModelList) -> Iterator[str]:
    for each in found.versions:
        f1 = f"micro F1 {each.card['micro_f1']:.3f}" + " on simulated patients" * each.card["is_simulated"]
        yield f"{'*' if each == found.champion else ' '} {each.model_version:<22} {each.trained_at:%Y-%m-%d}  {f1}"
    yield "* is in use." if found.versions else "No note classifier is trained. Run `mhmodels notes train`."
