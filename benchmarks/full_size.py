"""Times the trees, and the paper's networks at their full size, on stand-in vectors of BERT's 768 dimensions.

    python -m benchmarks.full_size FOLDER [--seconds S]

Each network trains for one epoch or, given --seconds, for that long, from which an epoch is extrapolated.
"""

import math
import resource
import time
from dataclasses import replace

import numpy as np
from torch.optim.optimizer import register_optimizer_step_post_hook

from benchmarks.trust import loaded_trust, parser
from mhmodels.crisis.families import family
from mhmodels.crisis.model import Lesson, Model
from mhmodels.crisis.trees import Trees
from mhmodels.steps.training_data import read_training_data

DIMENSIONS = 768


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def main() -> None:
    arguments = parser(__doc__, 59_750)
    arguments.add_argument("--seconds", type=float, default=math.inf)
    given = arguments.parse_args()
    with loaded_trust(given.folder, given.patients, given.seed) as warehouse:
        data = read_training_data(warehouse, ["hybrid_dnn"], None, (), 0)
    assert data.fit.notes is not None
    count = len(data.fit.notes)
    vectors = np.resize(
        np.random.default_rng(0).normal(size=(10_007, DIMENSIONS)).astype(np.float16), (count, DIMENSIONS)
    )
    notes = replace(data.fit.notes, vector_of=np.arange(count), vectors=vectors)
    fit, tune = replace(data.fit, notes=notes), replace(data.tune, notes=notes)
    print(f"{len(fit):,} rows to fit on, {count:,} notes")

    started, lesson = time.monotonic(), Lesson(fit, tune)
    Trees.fit(lesson, Trees.defaults(lesson))
    print(
        f"struct_xgb    {time.monotonic() - started:.0f} s in full, peak {peak_gigabytes():.1f} GB so far", flush=True
    )

    steps: list[float] = []
    register_optimizer_step_post_hook(lambda *_: steps.append(time.monotonic()))
    trained: dict[str, Model] = {}
    for name in "struct_dnn", "unstruct_dnn", "hybrid_dnn", "ensemble_dnn":
        steps.clear()
        started = time.monotonic()
        lesson = Lesson(fit, tune, deadline=started + given.seconds, trained=trained)
        params = {**family(name).defaults(lesson), "epochs": 1}
        trained[name] = family(name).fit(lesson, params)
        done, epoch = len(steps), math.ceil(len(fit) / params["batch_size"])
        seconds = float(np.median(np.diff(steps))) * epoch
        peak = peak_gigabytes()
        print(
            f"{name:<14}{done} of about {epoch} steps run, {seconds:.0f} s an epoch, peak {peak:.1f} GB so far",
            flush=True,
        )


if __name__ == "__main__":
    main()
