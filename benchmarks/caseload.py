"""Compares the tasks, the lists' rules and the use of events, on a simulated whole caseload's last 52 labelled weeks.

    python -m benchmarks.caseload FOLDER --seed S

Every model is `struct_xgb` at its defaults, and has seen none of those weeks. The same trust is simulated twice, with
500 useless codes and with none. "Expected" is the AUPRC with each week's true risk in place of its label.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path

import polars as pl

from benchmarks.models import expected_auprc
from benchmarks.trust import command, new_home, parser
from mhmodels.core.weeks import HORIZON, WEEK, week_number
from mhmodels.features.build import current_build
from mhmodels.features.catalogue import features
from mhmodels.features.tasks.definition import open_task
from mhmodels.features.tasks.views import task_views
from mhmodels.lists.places import UNASSIGNED, ListRules, fill_lists, read_list_rules
from mhmodels.lists.team_lists import ranked
from mhmodels.models.crisis.calibration import CalibratedModel
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.model import FitContext
from mhmodels.models.crisis.split import Period
from mhmodels.models.crisis.trees import Trees
from mhmodels.models.metrics.ranking import Ranking
from mhmodels.models.training.data import TrainingData, read_training_data
from mhmodels.models.training.inputs import read_period
from mhmodels.simulate import DEFAULT_AS_OF, simulate
from mhmodels.store import Warehouse

WEEKS = tuple(DEFAULT_AS_OF - HORIZON - back * WEEK for back in reversed(range(52)))
_KEYS = ["patient_key", "week"]


@dataclass(frozen=True)
class TaskRows:
    """A task's rows before the 52 weeks, and in them."""

    data: TrainingData
    later: Dataset
    frame: pl.DataFrame  # of `later`: patient_key, patient_id, week, label and true_risk

    def scored(self, *, with_events: bool = True) -> pl.DataFrame:
        catalogue = features(self.data.build.declared)
        names = [name for name in self.later.names if with_events or catalogue[name].source.table != "events"]
        train, validation = (_only(rows, names) for rows in (self.data.train, self.data.validation))
        context = FitContext(train, validation)
        model = CalibratedModel.calibrate(Trees.fit(context, Trees.defaults(context)), validation)
        return self.frame.with_columns(probability=model.probabilities(self.later))


def _only(rows: Dataset, names: Sequence[str]) -> Dataset:
    assert isinstance(rows.values, pl.DataFrame)
    return replace(rows, names=tuple(names), values=rows.values.select(names))


@dataclass(frozen=True)
class SimulatedTrust:
    warehouse: Warehouse
    extract: Path

    def rows(self, task_name: str) -> TaskRows:
        task = open_task(self.warehouse, task_name)
        data = read_training_data(self.warehouse, task, [], WEEKS[0], (), 0)
        with current_build(self.warehouse) as (connection, build):
            period, views = Period(WEEKS[0], WEEKS[-1], 0, 0, WEEKS, 0), task_views(connection, build, task)
            later = read_period(self.warehouse, build, views, period, data.train.names, "Reading")
        mondays = pl.Series(later.weeks).replace_strict({week_number(week): week for week in WEEKS})
        frame = (
            pl.DataFrame({"patient_key": later.patients, "week": mondays, "label": later.labels})
            .join(
                self._read("select patient_key, patient_id from derived.cohort"), "patient_key", maintain_order="left"
            )
            .join(self._truth, ["patient_id", "week"], "left", maintain_order="left")
        )
        return TaskRows(data, later, frame.with_columns(pl.col("true_risk").fill_null(strategy="mean")))

    def listed(self, scores: pl.DataFrame, rules: ListRules, places: dict[date, int] | None = None) -> pl.DataFrame:
        """The patient-weeks on a list. Given each week's `places`, the lowest risks beyond them are left off."""
        lists = []
        for (week,), own in scores.group_by("week"):
            top = fill_lists(ranked(own["patient_id"], own["probability"]), self._caseloads.filter(week=week), rules)
            top = top.sort(pl.col("position") > rules.floor, "rank").head(places[week] if places else top.height)
            lists.append(top.select("patient_id").join(own, "patient_id"))
        return pl.concat(lists)

    def crises_in(self, rows: pl.DataFrame) -> int:
        """The crises that came within 28 days of one of these patient-weeks."""
        days = pl.col("onset") - pl.col("week")
        pairs = rows.join(self.crises, "patient_key").filter(days.is_between(0 * WEEK, HORIZON, closed="left"))
        return pairs.n_unique(["patient_key", "onset"])

    @cached_property
    def crises(self) -> pl.DataFrame:
        """Everyone's, scored or not, whose four Mondays are all among the 52."""
        onsets = self._read(
            "select patient_key, onset from derived.onsets join derived.cohort using (patient_key) where not opted_out"
        )
        return onsets.filter(pl.col("onset").is_between(WEEKS[3], WEEKS[-1] + WEEK, closed="left"))

    @cached_property
    def _truth(self) -> pl.DataFrame:
        return pl.read_parquet(self.extract / "truth" / "true_risk.parquet")

    @cached_property
    def _caseloads(self) -> pl.DataFrame:
        columns = "week, team, gets_list, list_size, patient_id"
        return self._read(f"select {columns} from derived.caseloads where week between '{WEEKS[0]}' and '{WEEKS[-1]}'")

    def _read(self, query: str) -> pl.DataFrame:
        with self.warehouse.connect() as connection:
            return connection.read_frame(query)


@contextmanager
def simulated_trust(folder: Path, patients: int, seed: int, useless_codes: int) -> Iterator[SimulatedTrust]:
    extract = folder / f"extract-{useless_codes}"
    with new_home(folder / f"home-{useless_codes}", "caseload") as warehouse:
        if not extract.exists():
            trust = simulate(patients, seed, notes="none", useless_codes=useless_codes)
            trust.write(extract, file_format="parquet", true_risk=True)
            command(warehouse, "ingest", extract)
            command(warehouse, "build")
        yield SimulatedTrust(warehouse, extract)


def report(title: str, scores: pl.DataFrame) -> None:
    probability, labels, risk = (scores[name].to_numpy() for name in ("probability", "label", "true_risk"))
    ranking, expected = Ranking(probability, labels), expected_auprc(probability, risk)
    figures = ranking.auprc(), expected, ranking.auroc(), labels.sum() / probability.sum()
    print(f"{title:<52}" + "".join(f"{figure:>10.4f}" for figure in figures), flush=True)


def compare_lists(trust: SimulatedTrust, relapse: pl.DataFrame, caseload: pl.DataFrame) -> None:
    """940401f's rules are the task `relapse`, no events, and 25 places for each team and for those with none."""
    with trust.warehouse.connect() as connection:
        default = read_list_rules(connection, trust.warehouse.settings)
    earlier = trust.listed(relapse, replace(default, size=25))
    places = dict(earlier.group_by("week").len().iter_rows())
    lists = {
        "940401f's rules": earlier,
        "caseload, 25 for each team": trust.listed(caseload, replace(default, size=25), places),
        "the defaults": trust.listed(caseload, default, places),
        "with a default team": trust.listed(caseload, replace(default, default_team=UNASSIGNED), places),
    }
    print(f"Of {len(trust.crises):,} crises, {trust.crises_in(relapse):,} had a relapse score beforehand", end=" ")
    print(f"and {trust.crises_in(caseload):,} a caseload score.")
    for title, listed in lists.items():
        print(f"{title:<52}{len(listed) / len(WEEKS):>6.0f} places a week caught {trust.crises_in(listed):,}")


def main() -> None:
    given = parser(__doc__, 10_000).parse_args()
    print(f"{'Simulated patients':<52}{'AUPRC':>10}{'expected':>10}{'AUROC':>10}{'obs/pred':>10}")
    with simulated_trust(given.folder, given.patients, given.seed, 0) as trust:
        rows = trust.rows("caseload")
        report("caseload, no events", rows.scored(with_events=False))
        report("caseload, telling events", rows.scored())
    with simulated_trust(given.folder, given.patients, given.seed, 500) as trust:
        caseload, rows = trust.rows("caseload").scored(), trust.rows("relapse")
        report("caseload, telling events and 500 useless codes", caseload)
        report("  among those outside relapse", first := caseload.join(rows.frame, _KEYS, "anti"))
        report("  their true risk", first.with_columns(probability="true_risk"))
        report("  among relapse patients", caseload.join(rows.frame, _KEYS, "semi"))
        report("relapse, on the same", rows.scored().join(caseload, _KEYS, "semi"))
        report("true risk", caseload.with_columns(probability="true_risk"))
        compare_lists(trust, rows.scored(with_events=False), caseload)


if __name__ == "__main__":
    main()
