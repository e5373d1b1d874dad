"""Trains the study's models on the paper's split, and stores their predictions for its test weeks."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from mhmodels.core import progress
from mhmodels.features.build import current_build
from mhmodels.features.tasks.definition import Task, open_task
from mhmodels.features.tasks.views import task_views
from mhmodels.lists.places import ListRules, read_list_rules
from mhmodels.models.catalogue import CRISIS_MINUTES, with_base_models
from mhmodels.models.crisis.calibration import CalibratedModel
from mhmodels.models.crisis.split import Split
from mhmodels.models.encode import known_encoder
from mhmodels.models.metrics.ranking import Ranking
from mhmodels.models.training.data import TrainingData, read_training_data
from mhmodels.models.training.fitting import FittedModel, fit_models, trainable
from mhmodels.models.training.inputs import input_names
from mhmodels.reports.study import store
from mhmodels.reports.study.cohort import cohort_tables
from mhmodels.reports.study.groups import NOTE_COHORTS, cohort_models, note_cohorts
from mhmodels.reports.study.predictions import StudyModels, TestWeeks
from mhmodels.sources.load_log import history_starts, without_recorded_at
from mhmodels.store import Build, Connection, Lock, Registry, Warehouse

_MAIN_SHARE = 0.7  # of the time. The note cohorts have the rest
_MIN_IN_A_COHORT = 30  # crises to fit on


@dataclass(frozen=True)
class StudyOptions:
    models: Sequence[str] = ()
    trials: int | None = None  # by default as many as the champion had, so that the study describes it
    minutes: float = CRISIS_MINUTES
    exclude: Sequence[tuple[date, date]] = ()
    seed: int = 0
    task: str | None = None


def run_study(warehouse: Warehouse, options: StudyOptions) -> None:
    """Run the study, unless it is stored already for this data. Its models are not registered, and make no list."""
    task = open_task(warehouse, options.task)
    options = replace(options, models=with_base_models(options.models), task=task.name)
    with current_build(warehouse) as (connection, build):
        if options.trials is None:
            champion = Registry(connection, task=task.name).champion()
            options = replace(options, trials=champion.card.get("trials", 0) if champion else 0)
        rules = read_list_rules(connection, warehouse.settings)
        fingerprint, latest = (
            _fingerprint(warehouse, connection, build, task, rules, options),
            store.latest_study(connection),
        )
    if latest and latest.fingerprint == fingerprint:
        progress.say(f"Study {latest.study_id} has these predictions already.")
        return
    split, fitted, in_cohorts, findings = _train(warehouse, task, options)
    models = StudyModels({each.name: each.model for each in fitted}, in_cohorts)
    with current_build(warehouse) as (connection, build):
        views = task_views(connection, build, task)
        test = TestWeeks(warehouse, connection, build, views, split.test or split.train, models)
        predictions = test.predictions()
        importance, contributions = test.shap_values(predictions, options.seed)
        others = {
            "listed": test.listed(predictions, rules),
            "not_scored": test.not_scored(predictions),
            "contributions": contributions,
        }
        tables = cohort_tables(connection, task, views, replace(split, test=test.period), predictions)
        card = _card(warehouse, connection, build, options, split, fitted) | _question(task, rules) | findings
        with connection.advisory_lock(Lock.STUDY), connection.transaction(), progress.bar("Storing the predictions"):
            kept = predictions if split.test else predictions.clear()  # rows that the models were fitted on
            study_id = store.begin_study(connection, fingerprint, card, kept, others)
            for name, table in (tables | {"importance": importance.iter_rows(named=True)}).items():
                store.write_table(connection, study_id, name, table)


def _train(
    warehouse: Warehouse, task: Task, options: StudyOptions
) -> tuple[Split, list[FittedModel], dict[tuple[int, str], CalibratedModel], dict[str, Any]]:
    """The last is for the study's card."""
    data = read_training_data(warehouse, task, options.models, None, options.exclude, options.seed, for_study=True)
    if data.split.test is None:
        remark = "No model was trained: there are too few crises to hold any back for a test."
        return data.split, [], {}, {"remarks": [remark], "best": None}
    names, remarks = trainable(data, options.models, needs_a_champion=True)
    fitted = list(fit_models(warehouse, data, names, options.trials or 0, _MAIN_SHARE * options.minutes, options.seed))
    remarks += [remark for each in fitted for remark in each.remarks]

    in_cohorts, cut_short, of_train, of_validation = {}, 0, note_cohorts(data.train), note_cohorts(data.validation)
    for number, cohort in enumerate(NOTE_COHORTS):
        own = _cohort_data(data, of_train == number, of_validation == number)
        able = [name for name in cohort_models(names) if not own.why_untrainable(name)]
        minutes = (1 - _MAIN_SHARE) * options.minutes * len(own.train) / len(data.train)
        if able:
            progress.say(f"Patients with a note in {cohort} of weeks:")
        for each in fit_models(warehouse, own, able, options.trials or 0, minutes, options.seed):
            in_cohorts[number, each.name] = each.model
            cut_short += bool(each.remarks)
    if cut_short:
        remarks.append(f"{cut_short} of the models trained in note cohorts were cut short by --minutes.")
    validation = data.validation
    best = max(fitted, key=lambda each: Ranking(each.model.probabilities(validation), validation.labels).auprc())
    return data.split, fitted, in_cohorts, {"remarks": remarks, "best": best.name, "best_picked_on": "validation"}


def _cohort_data(data: TrainingData, in_train: Any, in_validation: Any) -> TrainingData:
    return replace(
        data,
        train=data.train.take(in_train),
        validation=data.validation.take(in_validation),
        min_crises=_MIN_IN_A_COHORT,
    )


def _fingerprint(
    warehouse: Warehouse, connection: Connection, build: Build, task: Task, rules: ListRules, options: StudyOptions
) -> str:
    encoder = known_encoder(warehouse)
    encoded = encoder and connection.value("select count(*) from vectors.texts where encoder_id = %s", [encoder.id])
    behind = (
        build.build_id,
        options,
        encoder,
        encoded,
        input_names(warehouse.settings, build),
        task.fingerprint,
        rules,
    )
    return hashlib.sha256(repr(behind).encode()).hexdigest()[:16]


def _question(task: Task, rules: ListRules) -> dict[str, Any]:
    by_risk = None if rules.size else {"average": rules.average, "floor": rules.floor, "ceiling": rules.ceiling}
    about = {"name": task.name, **task.rules.model_dump(), "description": task.description}
    return {"task": about, "list_size": rules.size, "lists_by_risk": by_risk, "counts_unscored_crises": True}


def _card(
    warehouse: Warehouse,
    connection: Connection,
    build: Build,
    options: StudyOptions,
    split: Split,
    fitted: Sequence[FittedModel],
) -> dict[str, Any]:
    encoder = known_encoder(warehouse) if any(each.model.model.reads_vectors for each in fitted) else None
    return {
        "data_cutoff": str(build.cutoff),
        "load_id": build.load_id,
        "is_simulated": build.is_simulated,
        "history_starts": str(history_starts(connection)),
        "without_recorded_at": without_recorded_at(connection),
        "split": split.described(),
        "excluded": [f"{first}:{last}" for first, last in options.exclude],
        "models": [each.name for each in fitted],
        "training": {each.name: each.details for each in fitted},
        "features": len(input_names(warehouse.settings, build)),
        "ethnicity_as_input": warehouse.settings.ethnicity_as_input,
        "encoder": encoder and encoder.name,
    }
