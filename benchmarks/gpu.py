"""Checks a GPU host: trains each model there, and compares its scores with the same model's on the CPU.

    python -m benchmarks.gpu FILE [--encoder NAME]    a labelled CSV file with a `split` column

It needs no database. It exits 1 if the two devices disagree, and leaves out the trees if XGBoost is not installed.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from benchmarks.cb_mh import read_splits
from benchmarks.networks import random_rows, stand_in_vectors
from mhmodels.models import catalogue
from mhmodels.models.catalogue import model_class
from mhmodels.models.classifiers.attribution import attribute
from mhmodels.models.classifiers.classifier import ClassifierContext
from mhmodels.models.classifiers.comparison import Predictions
from mhmodels.models.classifiers.corpus import Splits
from mhmodels.models.classifiers.networks import NetworkClassifier
from mhmodels.models.classifiers.trained import TrainedClassifier, train_each
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.model import FitContext, Model
from mhmodels.models.crisis.notes import Notes
from mhmodels.models.encoder.encoder import Encoder
from mhmodels.models.metrics.ranking import Ranking

CLASSIFIERS = ["cnn", "lstm", "bilstm", "cnn_bilstm", "cb_atn", "cb_mh", "bert", "fusion"]
CRISIS_MODELS = [
    "struct_dnn",
    "unstruct_dnn",
    "hybrid_dnn",
    "ensemble_dnn",
    *["struct_xgb"] * bool(find_spec("xgboost")),
]
TOLERANCE = 0.05  # of the largest value on the CPU


def crisis_rows() -> tuple[Dataset, Dataset]:
    random, count = np.random.default_rng(0), 200_000
    patients, weeks = np.divmod(np.sort(random.integers(59_750 * 400, size=count)), 400)
    notes = Notes(patients, weeks, weeks, np.zeros(count, np.bool_), np.arange(count), stand_in_vectors(count))
    return random_rows(100_000, notes, random), random_rows(10_000, notes, random)


def train_all(folder: Path, splits: Splits, encoder: str) -> None:
    context = ClassifierContext(
        splits.train, splits.validation, encoder=encoder, frozen_encoders=[encoder], remark=print
    )
    for trained in train_each(CLASSIFIERS, replace(context, deadline=time.monotonic() + 3600, budget=3600)):
        (folder / trained.name).mkdir()
        trained.save(folder / trained.name)
        f1 = Predictions.of(trained, splits.test).micro_f1(splits.test.labels)
        print(f"{trained.name:<16}trained in {trained.seconds:6.1f} s, test micro F1 {f1:.3f}", flush=True)
    models, (train, validation) = dict[str, Model](), crisis_rows()
    for name in CRISIS_MODELS:
        bases = [models[base] for base in catalogue.CRISIS_MODELS[name].builds_on]
        fitting, started = FitContext(train, validation, base_models=bases), time.monotonic()
        models[name] = model_class(name).fit(fitting, model_class(name).defaults(fitting))
        seconds, auroc = time.monotonic() - started, Ranking(models[name].margin(validation), validation.labels).auroc()
        (folder / name).mkdir()
        models[name].save(folder / name)
        print(f"{name:<16}trained in {seconds:6.1f} s, AUROC on random rows {auroc:.3f}", flush=True)


def integrated_gradients(network: NetworkClassifier, texts: np.ndarray) -> np.ndarray:
    return np.concatenate([attribute(network, text, 0).attributions for text in texts])


def scorers(folder: Path, splits: Splits, encoder: str) -> Iterator[tuple[str, Callable[[], np.ndarray]]]:
    texts, rows = splits.test.texts, crisis_rows()[1]
    yield "encoder", partial(Encoder(encoder).encode, list(texts))
    for name in CLASSIFIERS:
        classifier = TrainedClassifier.load(name, folder / name).classifier
        yield name, partial(classifier.probabilities, texts)
        if isinstance(classifier, NetworkClassifier):
            yield f"{name}, Integrated Gradients", partial(integrated_gradients, classifier, texts[:5])
    for name in CRISIS_MODELS:
        model = model_class(name).load(folder / name)
        yield name, partial(model.margin, rows)
        yield f"{name}, contributions", partial(model.contributions, rows)


def score_all(folder: Path, splits: Splits, encoder: str) -> dict[str, np.ndarray]:
    """Each result, with the seconds that it took after one call to warm up."""
    results = {}
    for name, score in scorers(folder, splits, encoder):
        score()
        started = time.monotonic()
        results[name] = np.append(score().astype(np.float64), time.monotonic() - started)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--encoder", default="google/bert_uncased_L-2_H-128_A-2")
    parser.add_argument("--score-only", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    splits = read_splits(given.file)
    if given.score_only:
        np.savez(given.score_only / "cpu.npz", allow_pickle=False, **score_all(given.score_only, splits, given.encoder))
        return
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {torch.get_num_threads()} CPU threads")
    with TemporaryDirectory() as scratch:
        train_all(folder := Path(scratch), splits, given.encoder)
        on_gpu = score_all(folder, splits, given.encoder)
        command = [sys.executable, "-m", "benchmarks.gpu", *sys.argv[1:], "--score-only", scratch]
        subprocess.run(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, check=True)
        on_cpu = dict(np.load(folder / "cpu.npz"))
    gaps = {name: np.abs(on_gpu[name] - cpu)[:-1].max() / np.abs(cpu[:-1]).max() for name, cpu in on_cpu.items()}
    print(f"{'scoring':<36}{'GPU s':>8}{'CPU s':>8}  largest difference")
    for name, gap in gaps.items():
        print(f"{name:<36}{on_gpu[name][-1]:8.2f}{on_cpu[name][-1]:8.2f}  {gap:.1e}")
    sys.exit(not all(gap <= TOLERANCE for gap in gaps.values()))


if __name__ == "__main__":
    main()
