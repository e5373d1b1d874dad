"""Each month: encode the waiting notes, train challengers, and promote one that passes the gate.

The week's data must pass its checks first, so that no model learns from a faulty extract.
"""

from datetime import timedelta

from airflow.sdk import CronTriggerTimetable, Param, dag, get_current_context, task

from mhmodels.crisis.families import MINUTES, TRIALS
from mhmodels.scheduling.tasks import DEFAULTS, GPU_QUEUE, step
from mhmodels.settings import read_settings

_ENCODING_MINUTES = 12 * 60


@dag(
    schedule=CronTriggerTimetable("0 20 * * WED#1", timezone=read_settings().timezone.key),
    catchup=False,
    max_active_runs=1,
    default_args=DEFAULTS | {"execution_timeout": timedelta(hours=24)},
    doc_md=__doc__,
    params={
        "models": Param("", "Names with commas between. Default: all of them.", type="string"),
        "trials": Param(TRIALS, "For each model. 0 takes the default settings.", type="integer", minimum=0),
        "minutes": Param(
            MINUTES, "The time for fitting, shared by the models.", type="number", minimum=1, maximum=1200
        ),
    },
)
def monthly_retraining() -> None:
    @task
    def check() -> None:
        """Stops the run if the latest week's data looks wrong."""
        from mhmodels.steps.check import check

        with step() as warehouse:
            print(check(warehouse).render())

    @task(queue=GPU_QUEUE)
    def encode() -> None:
        """Works through the backlog of notes, newest first."""
        from mhmodels.steps.encode import encode

        with step() as warehouse:
            print(encode(warehouse, minutes=_ENCODING_MINUTES).render())

    @task(queue=GPU_QUEUE)
    def train() -> None:
        """A retry goes on with the same studies."""
        from mhmodels.steps.train import train

        params = get_current_context()["params"]
        with step() as warehouse:
            print(
                train(
                    warehouse, params["models"].split(","), trials=params["trials"], minutes=params["minutes"]
                ).render()
            )

    check() >> encode() >> train()


monthly_retraining()
