"""Each week: score the new notes, and publish the diagnosis suggestions and the coding audit.

The classifier is trained first if there is none, or none from the last 90 days.
"""

from datetime import timedelta

from airflow.sdk import Param, dag, get_current_context, task

from mhmodels.cli.messages import describe
from mhmodels.models.catalogue import (
    DEFAULT_CLASSIFIER,
    NOTE_CLASSIFIERS,
)
from mhmodels.operations.airflow.tasks import DEFAULTS, GPU_QUEUE, cron, listed, models_param, report, show, step

_TRAINING_MINUTES, _SCORING_MINUTES = 4 * 60, 8 * 60


@dag(
    schedule=cron("0 20 * * MON"),
    catchup=False,
    max_active_runs=1,
    default_args=DEFAULTS | {"execution_timeout": timedelta(hours=12), "queue": GPU_QUEUE},
    doc_md=__doc__,
    params={
        "models": models_param(DEFAULT_CLASSIFIER, NOTE_CLASSIFIERS, "Those to train."),
        "retrain": Param(False, "Train even if it is not due.", type="boolean"),
    },
)
def note_classifiers() -> None:
    @task
    def train() -> None:
        """The new classifier is used unless it is worse than the one in use."""
        from mhmodels.models.classifier_training.notes import TrainingOptions
        from mhmodels.models.classifier_training.train import is_training_due, train_notes

        params = get_current_context()["params"]
        with step() as warehouse:
            if params["retrain"] or is_training_due(warehouse):
                show(describe(train_notes(warehouse, listed("models"), TrainingOptions(minutes=_TRAINING_MINUTES))))
            else:
                show("Nothing was trained: there is a classifier from the last 90 days.")

    @task(outlets=[report("coding")])
    def score() -> None:
        """A backlog is worked off over the weeks, newest first."""
        from mhmodels.reports.coding.score import score_notes

        with step() as warehouse:
            show(describe(score_notes(warehouse, _SCORING_MINUTES)))

    train() >> score()


note_classifiers()
