"""Our features and trees beside MEDS-Tab's, from one MEDS dataset of a simulated whole caseload.

    python -m benchmarks.meds_tab FOLDER --peer PYTHON

The peer's Python has `meds-tab`. Both get the same labels, of every fourth week in the last two years, and the
dataset's own split by patient. "Expected" is the AUPRC with each week's true risk in place of its label.
"""

import os
from pathlib import Path

import meds
import polars as pl

from benchmarks.caseload import report
from benchmarks.trust import Cost, command, measured, new_home, parser, timed
from mhmodels.core.weeks import HORIZON
from mhmodels.features.build import current_build
from mhmodels.features.read import read_chosen
from mhmodels.models.crisis.calibration import CalibratedModel
from mhmodels.models.crisis.model import FitContext
from mhmodels.models.crisis.trees import Trees
from mhmodels.models.training.inputs import input_names, to_rows
from mhmodels.simulate import DEFAULT_AS_OF, simulate

_WEEKS = [DEFAULT_AS_OF - back * HORIZON for back in range(1, 27)]
_WEEK = (pl.col("prediction_time") + pl.duration(microseconds=1)).dt.date().alias("week")
# Its defaults, less static/first, which it refuses where no static code has a value.
_AGGREGATIONS = (
    "tabularization.aggs=[static/present,code/count,value/count,value/sum,value/sum_sqd,value/min,value/max]"
)
_KEYS = ["subject_id", "week"]


def write_dataset(folder: Path, patients: int, seed: int) -> pl.DataFrame:
    """Returns the labels, with each one's patient, split and true risk."""
    trust, dataset = simulate(patients, seed, years=5, notes="none"), folder / "meds"
    trust.write(folder / "extract", file_format="parquet")
    with new_home(folder / "source", "caseload") as warehouse:
        command(warehouse, "ingest", folder / "extract")
        command(warehouse, "export", "meds", dataset)
        with warehouse.connect() as connection:
            subjects = connection.read_frame("select patient_key::bigint as subject_id, patient_id from derived.cohort")
    for file in (dataset / "labels").rglob("*.parquet"):
        pl.read_parquet(file).filter(_WEEK.is_in(_WEEKS)).write_parquet(file)
    return (
        pl.read_parquet(dataset / "labels" / "caseload")
        .select("subject_id", _WEEK, label=pl.col("boolean_value").cast(pl.Int8))
        .join(subjects, "subject_id")
        .join(pl.read_parquet(dataset / meds.subject_splits_filepath), "subject_id")
        .join(trust.true_risk(), ["patient_id", "week"], "left")
        .with_columns(pl.col("true_risk").fill_null(strategy="mean"))
    )


def ours(folder: Path, labels: pl.DataFrame) -> pl.DataFrame:
    with new_home(folder / "home", "caseload") as warehouse:
        steps = [command(warehouse, "ingest", folder / "meds"), command(warehouse, "build")]
        with current_build(warehouse) as (connection, build):
            names = input_names(warehouse.settings, build)
            chosen = labels.join(
                connection.read_frame("select patient_id, patient_key from derived.cohort"), "patient_id"
            )
            frame, seconds, _ = measured(lambda: read_chosen(connection, chosen, names))
    Cost(seconds + sum(step.seconds for step in steps)).print(f"our {len(names):,} features")
    parts = frame.join(chosen, ["patient_key", "week"]).partition_by("split", as_dict=True)
    context = FitContext(to_rows(parts[meds.train_split,], names), to_rows(parts[meds.tuning_split,], names))
    trees, seconds, _ = measured(lambda: Trees.fit(context, Trees.defaults(context)))
    Cost(seconds).print("our trees")
    model, held_out = CalibratedModel.calibrate(trees, context.validation), parts[meds.held_out_split,]
    return held_out.select(*_KEYS, probability=model.probabilities(to_rows(held_out, names)))


def theirs(folder: Path, peer: Path, trials: int) -> pl.DataFrame:
    given = [f"input_dir={folder / 'meds' / 'data'}", f"output_dir={folder / 'tabular'}"]
    labels, tabular = folder / "meds" / "labels" / "caseload", folder / "tabular" / "tabularize"
    workers = ["--multirun", f"worker=range(0,{os.process_cpu_count()})", "hydra/launcher=joblib"]

    def run(step: str, *arguments: str) -> float:
        return timed([str(peer.with_name(f"meds-tab-{step}")), *arguments, *given]).seconds

    at_labels = [*workers, _AGGREGATIONS, f"input_label_dir={labels}"]  # its quick way, which computes no other moment
    seconds = run("describe") + run("tabularize-static", *at_labels) + run("tabularize-time-series", *at_labels)
    Cost(seconds).print("MEDS-Tab's features")
    cached = ["task_name=caseload", f"input_tabularized_cache_dir={tabular}", f"input_label_cache_dir={labels}"]
    search = ["--multirun", f"hydra.sweeper.n_trials={trials}", "hydra.sweeper.n_jobs=2"]
    search += ["tabularization.min_code_inclusion_count=10"]  # its search would ask for more than any code has
    Cost(run("model", *search, _AGGREGATIONS, *cached, f"output_model_dir={folder / 'models'}")).print(
        f"its {trials} trials"
    )
    (best,) = (folder / "models").glob("*/best_trial/held_out_predictions.parquet")
    return pl.read_parquet(best).select("subject_id", _WEEK, probability="predicted_boolean_probability")


def main() -> None:
    arguments = parser(__doc__, 2000)
    arguments.add_argument("--peer", type=Path, required=True)
    arguments.add_argument("--trials", type=int, default=10)
    given = arguments.parse_args()
    labels = write_dataset(folder := given.folder.resolve(), given.patients, given.seed)
    own, peers = ours(folder, labels), theirs(folder, given.peer, given.trials)
    held_out = labels.filter(split=meds.held_out_split)
    print(f"{len(labels):,} labels. Of {len(held_out):,} held out, {held_out['label'].sum()} are positive.")
    print(f"{'Simulated patients':<52}{'AUPRC':>10}{'expected':>10}{'AUROC':>10}{'obs/pred':>10}")
    for title, scores in ("struct_xgb", own), ("MEDS-Tab", peers):
        assert len(scores) == len(held_out)
        report(title, held_out.join(scores, _KEYS))


if __name__ == "__main__":
    main()
