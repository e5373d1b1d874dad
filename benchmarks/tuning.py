"""Times our tuning of the trees beside the paper's recipe: every row, and 100 trials with no pruning.

    python -m benchmarks.tuning FOLDER

Both search the same space with TPE, and are judged by AUPRC on the same validation weeks. Ours gets a tenth of
the recipe's CPU time.
"""

import time
from contextlib import suppress
from functools import partial

from optuna import Study

from benchmarks.trust import loaded_trust, parser
from mhmodels.features.build import current_build
from mhmodels.features.tasks.definition import open_task
from mhmodels.features.tasks.views import task_views
from mhmodels.models.crisis.model import FitContext, Model
from mhmodels.models.crisis.trees import Trees
from mhmodels.models.crisis.tuning import finished_trials, open_study, tune
from mhmodels.models.metrics.ranking import Ranking
from mhmodels.models.training.data import read_training_data
from mhmodels.models.training.inputs import read_period

TRIALS = 100


def main() -> None:
    given = parser(__doc__, 1200).parse_args()
    with loaded_trust(given.folder, given.patients, given.seed) as warehouse:
        data = read_training_data(warehouse, open_task(warehouse), [], None, (), 0)
        with current_build(warehouse) as (connection, build):
            every_row = read_period(
                warehouse,
                build,
                task_views(connection, build, data.task),
                data.split.train,
                data.train.names,
                "Reading every row",
            )

    def report(title: str, context: FitContext, study: Study, seconds: float, model: Model) -> None:
        later = Ranking(model.margin(data.test), data.test.labels).auprc()
        print(
            f"{title}: {len(context.train):,} rows, {finished_trials(study)} trials, {seconds:.0f} s, "
            f"validation AUPRC {study.best_value:.4f}, on later weeks {later:.4f}",
            flush=True,
        )

    started, recipe, context = (
        time.process_time(),
        open_study("recipe", None, 0, prune=False),
        FitContext(every_row, data.validation),
    )
    model, _ = tune(Trees, context, recipe, TRIALS)
    budget = time.process_time() - started
    report("the recipe", context, recipe, budget, model)

    for title, prune in ("ours", True), ("ours, with no pruning", False):
        started, study, context = (
            time.process_time(),
            open_study(title, None, 0, prune=prune),
            FitContext(data.train, data.validation),
        )
        with suppress(TimeoutError):
            tune(Trees, context, study, 100 * TRIALS, partial(stop_at, started + budget / 10))
        seconds = time.process_time() - started
        report(title, context, study, seconds, Trees.fit(context, {**Trees.defaults(context), **study.best_params}))


def stop_at(deadline: float, _: float) -> None:
    if time.process_time() > deadline:
        raise TimeoutError


if __name__ == "__main__":
    main()
