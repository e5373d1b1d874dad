"""Times our tuning of the trees beside the paper's recipe: every row, and 100 trials with no pruning.

    python -m benchmarks.tuning FOLDER

Both search the same space with TPE, and are judged by AUPRC on the same validation weeks. Time is CPU time.
"""

import time
from contextlib import suppress

from benchmarks.trust import loaded_trust, parser
from mhmodels.crisis.model import Lesson
from mhmodels.crisis.trees import Trees
from mhmodels.crisis.tuning import finished_trials, open_study, tune
from mhmodels.steps.build import reading
from mhmodels.steps.model_rows import read_part
from mhmodels.steps.training_data import read_training_data

TRIALS = 100
LONGEST = 0.2  # of the recipe's time


def main() -> None:
    given = parser(__doc__, 500).parse_args()
    with loaded_trust(given.folder, given.patients, given.seed) as warehouse:
        data = read_training_data(warehouse, [], None, (), 0)
        with reading(warehouse):
            every_row = read_part(warehouse, data.split.fit, data.fit.names, "Reading every row")

    started, recipe = time.process_time(), open_study("recipe", None, 0, prune=False)
    tune(Trees, Lesson(every_row, data.tune), recipe, TRIALS)
    budget = time.process_time() - started
    print(
        f"recipe: {len(every_row):,} rows, {TRIALS} trials, {budget:.0f} s, validation AUPRC {recipe.best_value:.4f}",
        flush=True,
    )

    started, ours, lesson = time.process_time(), open_study("ours", None, 0), Lesson(data.fit, data.tune)
    at_a_tenth = (0, 0.0)

    def watch(_: float) -> None:
        nonlocal at_a_tenth
        spent = time.process_time() - started
        if finished_trials(ours) and spent <= budget / 10:
            at_a_tenth = (finished_trials(ours), ours.best_value)
        if finished_trials(ours) and (ours.best_value >= recipe.best_value or spent > LONGEST * budget):
            raise TimeoutError

    with suppress(TimeoutError):
        tune(Trees, lesson, ours, 100 * TRIALS, watch)
    share = (time.process_time() - started) / budget
    print(f"ours: {len(data.fit):,} rows. Within a tenth of that time: {at_a_tenth[0]} trials, {at_a_tenth[1]:.4f}")
    print(f"Stopped at {share:.1%} of it: {finished_trials(ours)} trials, {ours.best_value:.4f}")


if __name__ == "__main__":
    main()
