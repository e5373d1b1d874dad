"""The models on arrays, in a made-up world where the features and the notes each hold half of the risk."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import optuna
import polars as pl
import pytest
import shap
from scipy.special import expit

from mhmodels.models.catalogue import CRISIS_MODELS, model_class
from mhmodels.models.crisis import trees
from mhmodels.models.crisis.baselines import LogReg5
from mhmodels.models.crisis.calibration import CalibratedModel
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.model import FitContext
from mhmodels.models.crisis.notes import Notes
from mhmodels.models.crisis.tuning import finished_trials, open_study, tune
from mhmodels.models.metrics.ranking import Ranking

PATIENTS, WEEKS = 300, 90
NAMES = ("crisis_episodes_53w", *LogReg5.features, "noise")


@pytest.fixture(scope="module")
def world():
    random = np.random.default_rng(0)
    patients, weeks = np.repeat(np.arange(PATIENTS), WEEKS), np.tile(np.arange(1000, 1000 + WEEKS), PATIENTS)
    values = random.poisson(2, (len(weeks), len(NAMES))).astype(np.float32)
    values[random.random(len(weeks)) < 0.2, NAMES.index("weeks_since_referral")] = np.nan
    unwell, with_notes = random.random(len(weeks)) < 0.2, patients >= 30
    labels = random.random(len(weeks)) < expit(0.4 * values[:, 0] + 0.4 * values[:, 3] + 2.5 * unwell - 5.5)
    texts = pl.Series(
        np.where(unwell, "Seen today. Feels hopeless.", "Seen today. Denies feeling hopeless.")[with_notes]
    )
    vectors = (random.normal(size=(with_notes.sum(), 8)) + 2 * unwell[with_notes, None]).astype(np.float16)
    notes = Notes(
        patients[with_notes],
        weeks[with_notes],
        weeks[with_notes],
        np.zeros(with_notes.sum(), bool),
        np.arange(with_notes.sum()),
        vectors,
        texts,
    )
    rows = Dataset(NAMES, values, patients, weeks, labels.astype(np.int8), notes=notes)
    return rows.take(weeks < 1050), rows.take((weeks >= 1050) & (weeks < 1065)), rows.take(weeks >= 1065)


def fitted(name, train, validation, trained=None):
    context = FitContext(train, validation, base_models=[trained[base] for base in CRISIS_MODELS[name].builds_on])
    return model_class(name).fit(context, model_class(name).defaults(context))


def auprc(model, rows):
    return Ranking(model.margin(rows), rows.labels).auprc()


@pytest.fixture(scope="module")
def models(world):
    trained = {}
    for name in CRISIS_MODELS:
        trained[name] = fitted(name, *world[:2], trained)
    return trained


@pytest.mark.parametrize("name", CRISIS_MODELS)
def test_a_model_learns_is_calibrated_and_comes_back_from_its_files(world, models, name, tmp_path):
    _, tune_rows, test = world
    model = CalibratedModel.calibrate(models[name], tune_rows)
    assert auprc(model.model, test) > 1.2 * test.labels.mean()
    assert model.probabilities(test).mean() == pytest.approx(test.labels.mean(), rel=0.15)
    model.save(tmp_path)
    assert {file.suffix for file in tmp_path.rglob("*.*")} <= {".json", ".safetensors", ".ubj"}
    assert np.array_equal(CalibratedModel.load(name, tmp_path).probabilities(test), model.probabilities(test))


@pytest.mark.parametrize("name", CRISIS_MODELS)
def test_contributions_add_up_to_the_margin(world, models, name):
    rows, model = world[2].take(slice(0, None, 13)), models[name]
    contributions = model.contributions(rows)
    assert contributions.shape == (len(rows), len(model.explained))
    assert np.ptp(model.margin(rows) - contributions.sum(axis=1)) < 1e-3


def test_models_that_read_notes_gain_from_them(world, models):
    for name in "hybrid_dnn", "ensemble_dnn", "fusion":
        assert auprc(models[name], world[2]) > 1.3 * auprc(models["struct_xgb"], world[2])


def test_the_ensemble_uses_the_structured_network_for_patients_with_no_note(world, models):
    rows = world[2]
    same = np.isclose(models["ensemble_dnn"].margin(rows), models["struct_dnn"].margin(rows), rtol=0, atol=1e-5)
    assert same[rows.patients < 30].all()
    assert same[rows.patients >= 30].mean() < 0.01


@pytest.mark.parametrize("name", ["unstruct_dnn", "hybrid_dnn", "ensemble_dnn", "fusion"])
def test_notes_entered_later_change_no_score(world, models, name):
    week, notes = world[2].take(world[2].weeks == 1070), world[2].notes
    late = replace(notes, known_weeks=np.where(notes.event_weeks == 1070, 1071, notes.known_weeks))
    unknown = late.known_weeks > 1070
    other = replace(
        late,
        vector_of=np.where(unknown, 0, notes.vector_of),
        texts=notes.texts.zip_with(pl.Series(~unknown), notes.texts.reverse()),
    )
    margins = [models[name].margin(replace(week, notes=each)) for each in (late, other, notes)]
    assert np.allclose(margins[0], margins[1])
    assert not np.allclose(margins[0], margins[2])


def test_fusion_reads_words_alone_before_any_encoding_and_needs_no_notes(world, models):
    notes = world[0].notes
    waiting = [replace(rows, notes=replace(notes, vector_of=np.full(len(notes), -1))) for rows in world]
    by_words = fitted("fusion", *waiting[:2])
    assert (by_words.reads_text, by_words.reads_vectors) == (True, False)
    assert auprc(by_words, waiting[2]) > 1.3 * auprc(models["struct_xgb"], world[2])

    bare = [replace(rows, notes=None) for rows in world]
    assert auprc(fitted("fusion", *bare[:2]), bare[2]) > 0.95 * auprc(models["struct_xgb"], world[2])


def test_fusion_leaves_out_notes_that_are_noise(world):
    notes = world[0].notes
    order = np.random.default_rng(1).permutation(len(notes))
    noise = replace(notes, vector_of=order, texts=notes.texts.gather(order))
    assert not fitted("fusion", *(replace(rows, notes=noise) for rows in world[:2])).reads_text


def test_fusion_out_of_time_is_no_worse_than_the_trees_in_the_same_time(world):
    lessons = {name: FitContext(*world[:2], deadline=0) for name in ("fusion", "struct_xgb")}
    fusion, trees = (model_class(name).fit(late, model_class(name).defaults(late)) for name, late in lessons.items())
    assert np.allclose(fusion.margin(world[2]), trees.margin(world[2]))


def test_the_same_seed_gives_the_same_network(world, models):
    assert np.array_equal(fitted("struct_dnn", *world[:2]).margin(world[2]), models["struct_dnn"].margin(world[2]))


def test_a_study_starts_from_the_defaults_prunes_and_resumes(world):
    context, storage, trees = FitContext(*world[:2]), optuna.storages.InMemoryStorage(), model_class("struct_xgb")
    first = open_study("trees", storage, 0)
    tune(trees, context, first, 3)
    assert first.trials[0].params == trees.defaults(context)

    again = open_study("trees", storage, 0)
    model, params = tune(trees, context, again, 14)
    assert finished_trials(again) == len({str(trial.params) for trial in again.trials}) == 14
    assert optuna.trial.TrialState.PRUNED in {trial.state for trial in again.trials}
    assert params == again.best_params
    assert auprc(model, context.validation) == pytest.approx(again.best_value)


@pytest.mark.parametrize("name", ["struct_xgb", "struct_dnn"])
def test_with_no_time_left_tuning_still_gives_a_model(world, name):
    study = open_study(name, None, 0)
    model, _ = tune(model_class(name), FitContext(*world[:2], deadline=0), study, 50)
    assert finished_trials(study) == 1
    assert np.isfinite(model.margin(world[2])).all()


def test_model_code_imports_nothing_of_the_warehouse():
    program = "import sys, mhmodels.models.crisis.fusion, mhmodels.models.crisis.ensemble; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "torch" in loaded
    assert not {"psycopg2", "dbt", "airflow", "pydantic_settings"} & set(loaded)


@pytest.mark.parametrize("name", ["logreg5", "struct_xgb"])
def test_contributions_equal_those_of_the_shap_library(world, models, name):
    model, rows = models[name], world[2].take(slice(300))
    if name == "logreg5":
        inputs = model.scaler(rows.columns(model.features))
        theirs = shap.LinearExplainer((model.weights, 0.0), np.zeros((1, inputs.shape[1]))).shap_values(inputs)
    else:
        theirs = shap.TreeExplainer(model.booster).shap_values(trees._dense(rows, model.features))
    assert np.abs(theirs).max() > 0.5
    assert np.allclose(model.contributions(rows), theirs, atol=1e-5)
