"""Measures how much a single snapshot overstates accuracy, on simulated patients whose records are edited.

    python -m benchmarks.snapshot --patients 10000 --seeds 3

The trees are trained on a snapshot, which has each row's last values under its first `recorded_at`. They are tested on
the snapshot's test weeks, as a back-test would be, and on those weeks as they were known at the time, as a live list
would be. Trees trained on every version are tested on the latter too.
"""

import argparse
import tempfile
from pathlib import Path

from sklearn.metrics import average_precision_score

from benchmarks.trust import new_home
from mhmodels.features.tasks.definition import open_task
from mhmodels.models.crisis.calibration import CalibratedModel
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.training.data import read_training_data
from mhmodels.models.training.fitting import fit_models
from mhmodels.simulate import Trust, simulate
from mhmodels.sources.ingest import ingest

_MODEL = "struct_xgb"


def fit(trust: Trust) -> tuple[CalibratedModel, Dataset]:
    with tempfile.TemporaryDirectory() as folder, new_home(Path(folder, "home")) as warehouse:
        trust.write(Path(folder, "extract"), file_format="parquet")
        ingest(warehouse, Path(folder, "extract"))
        data = read_training_data(warehouse, open_task(warehouse), [_MODEL], None, (), 0)
        (fitted,) = fit_models(warehouse, data, [_MODEL], 0, 60, 0)
        return fitted.model, data.test


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--patients", type=int, default=10_000)
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    print("AUPRC on simulated patients\nseed  snapshot, back-test  snapshot, live  every version")
    for seed in range(1, given.seeds + 1):
        trust = simulate(given.patients, seed, notes="none", cohort="relapse")
        (on_snapshot, edited), (on_versions, live) = fit(trust.snapshot()), fit(trust)
        tests = (on_snapshot, edited), (on_snapshot, live), (on_versions, live)
        scores = (average_precision_score(rows.labels, model.probabilities(rows)) for model, rows in tests)
        print("{:4}{:21.4f}{:16.4f}{:15.4f}".format(seed, *scores), flush=True)


if __name__ == "__main__":
    main()
