"""Times the trees, and the paper's networks on stand-in vectors, on a simulated trust of the paper's size.

    python -m benchmarks.full_size FOLDER [--seconds S]

Each network trains for one epoch or, given --seconds, for that long, from which an epoch is extrapolated.
"""

import math
import time
from dataclasses import replace

import numpy as np

from benchmarks.networks import peak_gigabytes, stand_in_vectors, time_networks
from benchmarks.trust import loaded_trust, parser
from mhmodels.features.tasks.definition import open_task
from mhmodels.models.crisis.model import FitContext
from mhmodels.models.crisis.trees import Trees
from mhmodels.models.training.data import read_training_data


def main() -> None:
    arguments = parser(__doc__, 59_750)
    arguments.add_argument("--seconds", type=float, default=math.inf)
    given = arguments.parse_args()
    with loaded_trust(given.folder, given.patients, given.seed) as warehouse:
        data = read_training_data(warehouse, open_task(warehouse), ["hybrid_dnn"], None, (), 0)
    assert data.train.notes is not None
    count = len(data.train.notes)
    notes = replace(data.train.notes, vector_of=np.arange(count), vectors=stand_in_vectors(count))
    train, validation = replace(data.train, notes=notes), replace(data.validation, notes=notes)
    print(f"{len(train):,} rows to fit on, {count:,} notes")

    started, context = time.monotonic(), FitContext(train, validation)
    Trees.fit(context, Trees.defaults(context))
    print(
        f"struct_xgb    {time.monotonic() - started:.0f} s in full, peak {peak_gigabytes():.1f} GB so far", flush=True
    )
    time_networks(train, validation, given.seconds)


if __name__ == "__main__":
    main()
