"""Tuning for validation AUPRC, with Optuna's TPE and pruning."""

from collections.abc import Callable
from dataclasses import replace

import optuna
from optuna.storages import BaseStorage
from optuna.trial import TrialState

from mhmodels.models.crisis.model import FitContext, Model, Params
from mhmodels.models.metrics.ranking import Ranking

optuna.logging.set_verbosity(optuna.logging.ERROR)
_FINISHED = (TrialState.COMPLETE, TrialState.PRUNED)


def open_study(name: str, storage: BaseStorage | None, seed: int, *, prune: bool = True) -> optuna.Study:
    """Create an Optuna study, or resume the one of this name in the storage."""
    pruner = optuna.pruners.MedianPruner(n_startup_trials=3, n_warmup_steps=1) if prune else optuna.pruners.NopPruner()
    study = optuna.create_study(
        storage=storage, study_name=name, direction="maximize", pruner=pruner, load_if_exists=True
    )
    # The same seed again would repeat the first run's trials.
    study.sampler = optuna.samplers.TPESampler(n_startup_trials=6, seed=(seed + len(study.trials)) % 2**32)
    return study


def finished_trials(study: optuna.Study) -> int:
    return len(study.get_trials(deepcopy=False, states=_FINISHED))


def tune(
    model_type: type[Model],
    context: FitContext,
    study: optuna.Study,
    trials: int,
    advance: Callable[[float], None] = lambda _: None,
) -> tuple[Model, Params]:
    """Tune from the defaults until this many trials in all, or the deadline. Return the best model and settings."""
    defaults, best = model_type.defaults(context), {}
    if not study.get_trials(deepcopy=False, states=[TrialState.COMPLETE]):
        study.enqueue_trial(dict(defaults))

    def objective(trial: optuna.Trial) -> float:
        def report(step: int, loss: float) -> None:
            trial.report(-loss, step)  # the loss is steadier than AUPRC while a model is half trained
            if trial.should_prune():
                raise optuna.TrialPruned

        model = model_type.fit(replace(context, report=report), {**defaults, **model_type.suggest(trial)})
        if context.is_out_of_time() and study.get_trials(deepcopy=False, states=[TrialState.COMPLETE]):
            raise optuna.TrialPruned  # cut short, so its score understates its settings
        best[trial.number] = model
        return Ranking(model.margin(context.validation), context.validation.labels).auprc()

    advance(min(finished_trials(study), trials))
    while finished_trials(study) < trials and not (context.is_out_of_time() and finished_trials(study)):
        study.optimize(objective, n_trials=1)
        best = {number: model for number, model in best.items() if number == study.best_trial.number}
        advance(1)
    params = {**defaults, **study.best_params}
    return best.get(study.best_trial.number) or model_type.fit(replace(context, deadline=float("inf")), params), params
