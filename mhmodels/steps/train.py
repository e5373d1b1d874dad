"""Training the crisis models."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from mhmodels import progress
from mhmodels.crisis.calibrated import Calibrated
from mhmodels.crisis.families import BASELINES, FAMILIES, MINUTES, NEED_VECTORS, TRIALS, family, known_names
from mhmodels.crisis.model import Lesson, Model, Params
from mhmodels.crisis.split import Split
from mhmodels.errors import Refusal
from mhmodels.registry import versions
from mhmodels.registry.versions import Version
from mhmodels.steps.champion import Challenger, choose_champion
from mhmodels.steps.stored_models import fingerprints, store_model
from mhmodels.steps.training_data import TrainingData, read_training_data
from mhmodels.warehouse.connection import Warehouse


@dataclass(frozen=True)
class Training:
    split: Split
    trained: Sequence[Version]
    remarks: Sequence[str]
    is_simulated: bool

    def render(self) -> str:
        fit, gate = self.split.fit, self.split.gate
        tested = f"{gate.first} to {gate.last} (about {gate.crises:,})" if gate else "the same weeks"
        lines = [
            f"Fitted on {fit.first} to {fit.last} (about {fit.crises:,} crises), tested on {tested}.",
            f"  {'model':<24} {'AUPRC':>6} {'AUROC':>6}" + ("   on simulated patients" if self.is_simulated else ""),
        ]
        for version in self.trained:
            metrics = version.card["metrics"]
            lines.append(f"  {version.model_version:<24} {metrics['auprc']:>6.3f} {metrics['auroc']:>6.3f}")
        return "\n".join([*lines, *self.remarks])


def train(
    warehouse: Warehouse,
    models: Sequence[str] = (),
    *,
    trials: int = TRIALS,
    minutes: float = MINUTES,
    until: date | None = None,
    exclude: Sequence[tuple[date, date]] = (),
    seed: int = 0,
) -> Training:
    asked = known_names(models) or list(FAMILIES)
    asked = known_names([*asked, "struct_dnn"]) if "ensemble_dnn" in asked else asked  # which is half of the ensemble
    with warehouse.connect() as connection:
        champion = versions.champion(connection)
    data = read_training_data(warehouse, [*asked, *([champion.model] if champion else [])], until, exclude, seed)
    names, remarks = _trainable(data, asked, needs_a_champion=champion is None)

    trained: dict[str, Model] = {}
    challengers, deadline = [], time.monotonic() + 60 * minutes
    for done, name in enumerate(names):
        started = time.monotonic()
        its_share = (deadline - started) / (len(names) - done)
        lesson = Lesson(data.fit, data.tune, seed, started + its_share, trained=trained)
        if name in NEED_VECTORS and data.encoded:
            lesson = lesson.on(*data.encoded)
        trained[name], params, tried = _fit(warehouse, data, name, lesson, trials)
        if lesson.is_out_of_time() and name not in BASELINES:
            remarks.append(f"{name} was cut short by --minutes" + (f", after {tried} trials." if trials else "."))
        fitted = Calibrated.on(trained[name], lesson.tune)
        probabilities = fitted.probabilities(data.gate)
        how = {"settings": params, "trials": tried, "seed": seed, "seconds": round(time.monotonic() - started, 1)}
        how["excluded"] = [f"{first}:{last}" for first, last in exclude]
        challengers.append(Challenger(store_model(warehouse, data, name, fitted, probabilities, how), probabilities))
    remarks += choose_champion(warehouse, data, challengers)
    return Training(data.split, [challenger.version for challenger in challengers], remarks, data.build.is_simulated)


def _trainable(data: TrainingData, asked: Sequence[str], *, needs_a_champion: bool) -> tuple[list[str], list[str]]:
    by_cause = defaultdict(list)
    for name in asked:
        by_cause[data.why_not(name)].append(name)
    names = by_cause.pop(None, [])
    remarks = [f"{', '.join(left_out)} cannot be trained: {cause}." for cause, left_out in by_cause.items()]
    if needs_a_champion and not data.has_enough_crises and remarks:
        names = list(BASELINES)
    if not names:
        raise Refusal(" ".join(remarks))
    return names, remarks


def _fit(warehouse: Warehouse, data: TrainingData, name: str, lesson: Lesson, trials: int) -> tuple[Model, Params, int]:
    """Returns the model, its settings and the number of trials behind them."""
    if not trials or name in BASELINES:
        with progress.bar(f"Training {name}"):
            params = family(name).defaults(lesson)
            return family(name).fit(lesson, params), params, 0

    from mhmodels.crisis.tuning import finished_trials, open_study, tune
    from mhmodels.registry.studies import study_storage

    # The same command on the same data goes on with the same study.
    identity = (data.build.load_id, data.split, len(lesson.fit), lesson.seed, data.encoder)
    digest = hashlib.sha256(repr((identity, fingerprints(lesson.fit.names, data.build))).encode()).hexdigest()
    with study_storage(warehouse.dsn) as storage, progress.bar(f"Tuning {name}", total=trials) as advance:
        study = open_study(f"{name}-{digest[:12]}", storage, lesson.seed)
        return *tune(family(name), lesson, study, trials, advance), finished_trials(study)
