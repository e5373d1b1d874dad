"""Times one epoch of each of the paper's networks at its full size, on random rows. It needs no database.

    python -m benchmarks.networks [--seconds S]

Given --seconds, each network trains for that long, from which an epoch is extrapolated.
"""

import argparse
import math
import resource
import time

import numpy as np
from scipy.special import expit
from torch.optim.optimizer import register_optimizer_step_post_hook

from mhmodels.models.catalogue import (
    CRISIS_MODELS,
    model_class,
)
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.model import FitContext, Model
from mhmodels.models.crisis.notes import Notes
from mhmodels.models.crisis.perceptron import DEVICE
from mhmodels.models.metrics.ranking import Ranking

PATIENTS, FEATURES, NOTES, DIMENSIONS = 59_750, 536, 1_500_000, 768


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def stand_in_vectors(count: int) -> np.ndarray:
    return np.resize(np.random.default_rng(0).normal(size=(10_007, DIMENSIONS)).astype(np.float16), (count, DIMENSIONS))


def time_networks(train: Dataset, validation: Dataset, seconds: float) -> None:
    steps: list[float] = []
    register_optimizer_step_post_hook(lambda *_: steps.append(time.monotonic()))
    trained: dict[str, Model] = {}
    for name in "struct_dnn", "unstruct_dnn", "hybrid_dnn", "ensemble_dnn":
        steps.clear()
        started = time.monotonic()
        context = FitContext(
            train,
            validation,
            deadline=started + seconds,
            base_models=[trained[base] for base in CRISIS_MODELS[name].builds_on],
        )
        params = {**model_class(name).defaults(context), "epochs": 1}
        model = trained[name] = model_class(name).fit(context, params)
        epoch = math.ceil(len(train) / params["batch_size"])
        if context.is_out_of_time():
            took = (
                f"{np.median(np.diff(steps)) * epoch:.0f} s an epoch, extrapolated from {len(steps)} of {epoch} steps"
            )
        else:
            took = f"{time.monotonic() - started:.1f} s for {len(steps)} steps"
        some = validation.take(slice(2000))
        margins = model.margin(some)
        print(
            f"{name:<14}{took} on {DEVICE}, peak {peak_gigabytes():.1f} GB so far, "
            f"AUROC {Ranking(margins, some.labels).auroc():.2f}, "
            f"reasons add up to within {np.ptp(margins - model.contributions(some).sum(axis=1)):.0e}",
            flush=True,
        )


def random_rows(count: int, notes: Notes, random: np.random.Generator) -> Dataset:
    """Only the first feature bears on the label."""
    values = random.standard_normal((count, FEATURES), np.float32)
    labels = (random.random(count) < expit(values[:, 0] - 2.3)).astype(np.int8)
    names = tuple(f"feature_{number}" for number in range(FEATURES))
    return Dataset(
        names, values, random.integers(PATIENTS, size=count), random.integers(400, size=count), labels, notes=notes
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=math.inf)
    seconds, random = parser.parse_args().seconds, np.random.default_rng(0)
    patients, weeks = np.divmod(np.sort(random.integers(PATIENTS * 400, size=NOTES)), 400)
    notes = Notes(patients, weeks, weeks, np.zeros(NOTES, np.bool_), np.arange(NOTES), stand_in_vectors(NOTES))
    time_networks(random_rows(1_110_000, notes, random), random_rows(80_000, notes, random), seconds)


if __name__ == "__main__":
    main()
