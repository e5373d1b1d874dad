"""Compares every crisis model on a simulated trust's last 52 labelled weeks, which none of them has seen.

    python -m benchmarks.models FOLDER --seed S

"Expected" is the AUPRC with each week's true risk in place of its label. It has the same mean and far less noise.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from benchmarks.trust import loaded_trust, parser
from mhmodels.core.weeks import HORIZON, WEEK, week_number
from mhmodels.features.build import current_build
from mhmodels.features.tasks.definition import open_task
from mhmodels.features.tasks.views import task_views
from mhmodels.models.crisis.fusion import Fusion
from mhmodels.models.crisis.model import FitContext
from mhmodels.models.crisis.notes import Notes
from mhmodels.models.crisis.split import Period
from mhmodels.models.encode import encode, known_encoder
from mhmodels.models.metrics.ranking import Ranking
from mhmodels.models.training.data import read_training_data
from mhmodels.models.training.inputs import input_names, read_model_notes, read_period
from mhmodels.models.training.stored_models import open_model
from mhmodels.models.training.train import train
from mhmodels.store import Registry


def expected_auprc(scores: np.ndarray, risk: np.ndarray) -> float:
    ranked = risk[np.lexsort((np.random.default_rng(0).random(len(risk)), -scores))]
    return float(ranked @ ((ranked.cumsum() - ranked + 1) / np.arange(1, len(ranked) + 1)) / ranked.sum())


def shuffled(notes: Notes) -> Notes:
    """The same notes on the same days, with their texts dealt out at random."""
    order = np.random.default_rng(0).permutation(len(notes))
    assert notes.texts is not None
    return replace(notes, vector_of=notes.vector_of[order], texts=notes.texts.gather(order))


def main() -> None:
    arguments = parser(__doc__, 5000)
    arguments.add_argument("--trials", type=int, default=0)
    given = arguments.parse_args()
    with loaded_trust(given.folder, given.patients, given.seed, true_risk=True) as warehouse:
        encode(warehouse)
        with current_build(warehouse) as (connection, build):
            weeks = tuple(build.cutoff - HORIZON - back * WEEK for back in reversed(range(52)))
            views = task_views(connection, build, open_task(warehouse))
            period = Period(weeks[0], weeks[-1], 0, given.patients * len(weeks), weeks, 0)
            test = read_period(warehouse, build, views, period, input_names(warehouse.settings, build), "Reading")
            notes = read_model_notes(connection, known_encoder(warehouse), weeks[-1], with_text=True)
            keys = connection.read_frame("select patient_id, patient_key from derived.cohort")
        truth = pl.read_parquet(given.folder / "first" / "truth" / "true_risk.parquet").join(keys, on="patient_id")
        truth = truth.with_columns(
            pl.col("week").replace_strict({week: week_number(week) for week in weeks}, default=None)
        )
        rows = pl.DataFrame({"patient_key": test.patients, "week": test.weeks}).cast({"week": pl.Int64})
        risk = rows.join(truth, on=["patient_key", "week"], how="left", maintain_order="left")["true_risk"].to_numpy()

        def report(name: str, scores: np.ndarray, seconds: str = "") -> None:
            ranking = Ranking(scores, test.labels)
            figures = f"{ranking.auprc():8.4f}{expected_auprc(scores, risk):10.4f}{ranking.auroc():8.4f}"
            print(f"{name:<22}{figures}{seconds:>9}", flush=True)

        train(warehouse, trials=given.trials, until=weeks[0])
        print(f"Simulated patients: {len(test):,} test weeks, {test.labels.sum():,} positive")
        print(f"{'':<22}{'AUPRC':>8}{'expected':>10}{'AUROC':>8}{'seconds':>9}")
        with warehouse.connect() as connection:
            for version in Registry(connection).in_use().values():
                scores = open_model(warehouse, build, version).probabilities(replace(test, notes=notes))
                report(version.model, scores, str(version.card["seconds"]))
        report("true risk", risk)
        data = read_training_data(warehouse, open_task(warehouse), [], weeks[0], (), 0)
    for name, other in ("fusion, notes as noise", shuffled(notes)), ("fusion, no notes", None):
        context = FitContext(replace(data.train, notes=other), replace(data.validation, notes=other))
        report(name, Fusion.fit(context, Fusion.defaults(context)).margin(replace(test, notes=other)))


if __name__ == "__main__":
    main()
