"""Each month: encode the waiting notes, train challengers, and promote one that passes the gate.

The week's data must pass its checks first, so that no model learns from a faulty extract.
"""

from datetime import timedelta

from airflow.sdk import Param, dag, get_current_context, task

from mhmodels.cli.messages import describe
from mhmodels.core.settings import read_settings
from mhmodels.models.catalogue import CRISIS_MINUTES, CRISIS_MODELS, TRIALS
from mhmodels.operations.airflow.tasks import DEFAULTS, GPU_QUEUE, cron, listed, models_param, report, show, step

_ENCODING_MINUTES = 12 * 60
_SHARDS = read_settings().shards


@dag(
    schedule=cron("0 20 * * WED#1"),
    catchup=False,
    max_active_runs=1,
    default_args=DEFAULTS | {"execution_timeout": timedelta(hours=24)},
    doc_md=__doc__,
    params={
        "models": models_param(None, CRISIS_MODELS, "Empty for all of them."),
        "trials": Param(TRIALS, "For each model. 0 takes the default settings.", type="integer", minimum=0),
        "minutes": Param(
            CRISIS_MINUTES, "The time for fitting, shared by the models.", type="number", minimum=1, maximum=1200
        ),
    },
)
def monthly_retraining() -> None:
    @task
    def check() -> None:
        """Stops the run if the latest week's data looks wrong."""
        from mhmodels.features.checks.check import check

        with step() as warehouse:
            show(describe(check(warehouse)))

    @task(queue=GPU_QUEUE)
    def encode(shard: int) -> None:
        """Works through its share of the backlog of notes, newest first."""
        from mhmodels.models.encode import encode

        with step() as warehouse:
            show(describe(encode(warehouse, shard=shard, shards=_SHARDS, minutes=_ENCODING_MINUTES)))

    @task
    def plan() -> list[list[str]]:
        """The groups of models that can be tuned apart. With one shard, `train` tunes them itself."""
        from mhmodels.models.training.train import tuning_groups

        params = get_current_context()["params"]
        with step():
            return tuning_groups(listed("models")) if params["trials"] and _SHARDS > 1 else []

    @task(queue=GPU_QUEUE, max_active_tis_per_dag=_SHARDS)
    def tune(models: list[str]) -> None:
        """One task has all of a model's trials, so that they are the same on any number of machines."""
        from mhmodels.models.training.train import tune_models

        params = get_current_context()["params"]
        with step() as warehouse:
            tune_models(warehouse, models, trials=params["trials"], minutes=params["minutes"])

    @task(queue=GPU_QUEUE, trigger_rule="none_failed", outlets=[report("models")])
    def train() -> None:
        """Goes on with the same studies, fits the best settings, and applies the gate. Its log has the results."""
        from mhmodels.models.training.train import train

        params = get_current_context()["params"]
        with step() as warehouse:
            show(describe(train(warehouse, listed("models"), trials=params["trials"], minutes=params["minutes"])))

    @task(queue=GPU_QUEUE)
    def train_other_tasks() -> None:
        """Challenges the champion of each task that publishes beside the lists."""
        from mhmodels.models.training.train import retrain_other_tasks

        with step() as warehouse:
            show("\n".join(map(describe, retrain_other_tasks(warehouse))) or "No other task has a model.")

    groups = plan()
    check() >> encode.expand(shard=list(range(_SHARDS))) >> groups
    [groups, tune.expand(models=groups)] >> train() >> train_other_tasks()


monthly_retraining()
