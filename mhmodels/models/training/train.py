"""Trains the crisis models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from mhmodels.core import progress
from mhmodels.features.tasks.definition import has_task, open_task
from mhmodels.models.catalogue import (
    CRISIS_MINUTES,
    CRISIS_MODELS,
    TRIALS,
    baselines,
    with_base_models,
)
from mhmodels.models.crisis.split import Split
from mhmodels.models.training.champion import Challenger, ChampionChoice, choose_champion
from mhmodels.models.training.data import read_training_data
from mhmodels.models.training.fitting import fit_models, trainable
from mhmodels.models.training.stored_models import store_model
from mhmodels.store import ModelVersion, Registry, Warehouse


@dataclass(frozen=True)
class Training:
    task: str
    split: Split
    trained: Sequence[ModelVersion]
    remarks: Sequence[str]
    is_simulated: bool
    choice: ChampionChoice


def train(
    warehouse: Warehouse,
    models: Sequence[str] = (),
    *,
    trials: int = TRIALS,
    minutes: float = CRISIS_MINUTES,
    until: date | None = None,
    exclude: Sequence[tuple[date, date]] = (),
    seed: int = 0,
    task: str | None = None,
) -> Training:
    asked, question = with_base_models(models), open_task(warehouse, task)
    with warehouse.connect() as connection:
        champion = Registry(connection, task=question.name).champion()
    data = read_training_data(
        warehouse, question, [*asked, *([champion.model] if champion else [])], until, exclude, seed
    )
    names, remarks = trainable(data, asked, needs_a_champion=champion is None)

    challengers = []
    for fitted in fit_models(warehouse, data, names, trials, minutes, seed):
        probabilities = fitted.model.probabilities(data.test)
        details = {**fitted.details, "excluded": [f"{first}:{last}" for first, last in exclude]}
        version = store_model(warehouse, data, fitted.name, fitted.model, probabilities, details)
        challengers.append(Challenger(version, probabilities))
        remarks += fitted.remarks
    choice = choose_champion(warehouse, data, challengers)
    return Training(
        question.name,
        data.split,
        [challenger.version for challenger in challengers],
        remarks,
        data.build.is_simulated,
        choice,
    )


def retrain_other_tasks(warehouse: Warehouse) -> Iterator[Training]:
    """Challenge the champion of each task that publishes beside the lists with a new model of its own kind."""
    with warehouse.connect() as connection:
        champions = [each.champion() for each in Registry.of_each_task(connection) if not each.promotes_to_lists]
    for champion in champions:
        if champion and champion.model in CRISIS_MODELS and has_task(warehouse, champion.task):
            yield train(warehouse, [champion.model], trials=0, task=champion.task)


def tuning_groups(models: Sequence[str]) -> list[list[str]]:
    """Groups of models that can be tuned independently. A model is tuned with those that it builds on."""
    asked = [name for name in with_base_models(models) if name not in baselines()]
    bases = {base for name in asked for base in CRISIS_MODELS[name].builds_on}
    return sorted((with_base_models([name]) for name in asked if name not in bases), key=len, reverse=True)


def tune_models(warehouse: Warehouse, models: Sequence[str], *, trials: int, minutes: float) -> None:
    """Tune models and keep only their Optuna studies, which `train` resumes."""
    data = read_training_data(warehouse, open_task(warehouse), models, None, (), 0)
    for fitted in fit_models(
        warehouse, data, [name for name in models if not data.why_untrainable(name)], trials, minutes, 0
    ):
        progress.say(f"{fitted.name} has {fitted.details['trials']} trials.")
