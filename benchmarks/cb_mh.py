"""Times `cb_mh` as we train it, beside the same network fed the paper's way: every note padded to one length, in fp32.

    python -m benchmarks.cb_mh FILE [--epochs N]    a labelled CSV file with a `split` column: time and F1
    python -m benchmarks.cb_mh --papers-size        150,085 made-up notes of 219 words on average: time alone

Both start from the same weights, and take the same number of steps.
"""

import argparse
import csv
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from mhmodels.models.classifiers.batching import DEVICE, Batcher, Precision
from mhmodels.models.classifiers.classifier import ClassifierContext
from mhmodels.models.classifiers.corpus import Corpus, Splits, split_by_patient
from mhmodels.models.classifiers.metrics import best_threshold, confusion_counts, measures
from mhmodels.models.classifiers.networks import CbMh, TokenizedNotes
from mhmodels.models.classifiers.tokens import stems
from mhmodels.models.classifiers.training import predict, train

NOTES, WORDS, VOCABULARY, LABELS = 150_085, 219, 60_000, 8


class PaddedBatcher(Batcher):
    def order(self, random: np.random.Generator | None) -> np.ndarray:
        return random.permutation(len(self)) if random else np.arange(len(self))

    def width(self, notes: np.ndarray) -> int:
        return int(self.lengths.max())


def read_splits(file: Path) -> Splits:
    """With the standard library alone, so that this runs on a GPU host that lacks our readers."""
    with file.open(newline="", encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines))
    names = tuple(sorted({name for row in rows for name in row["labels"].split(";") if name}))
    ids, texts, parts = (np.array([row[name] for row in rows], object) for name in ("id", "text", "split"))
    labels = np.array([[name in row["labels"].split(";") for name in names] for row in rows])
    return split_by_patient(Corpus(names, ids, ids, texts, labels), parts)


def made_up_splits() -> Splits:
    """None of the words is a stop word, so these notes are longer than the paper's were once those had gone."""
    random = np.random.default_rng(0)
    count, words = NOTES + 4000, np.array([f"w{number}" for number in range(VOCABULARY)], object)
    ends = np.maximum(random.gamma(3, WORDS / 3, count).round(), 1).astype(np.int64).cumsum()
    notes = np.split((VOCABULARY ** random.random(ends[-1])).astype(np.int64), ends[:-1])
    labels = np.array([np.isin(np.arange(LABELS) + 60, note) for note in notes])
    ids, texts = np.arange(count).astype(str), np.array([" ".join(words[note]) for note in notes], object)
    parts = np.repeat(["train", "validation", "test"], [NOTES, 2000, 2000])
    return split_by_patient(Corpus(tuple("abcdefgh"), ids, ids, texts, labels), parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument("--papers-size", action="store_true")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--seeds", type=int, default=1)
    given = parser.parse_args()
    splits = made_up_splits() if given.papers_size else read_splits(given.file)
    started, context = time.monotonic(), ClassifierContext(splits.train, splits.validation)
    tokenized = TokenizedNotes(context)
    architecture, _ = tokenized.untrained(CbMh.default_architecture)
    config, lengths = (
        replace(tokenized.config(architecture), epochs=given.epochs, stops_early=False),
        list(map(len, tokenized.train)),
    )
    print(
        f"{DEVICE}: {len(lengths):,} notes of {np.mean(lengths):.0f} tokens, at most {max(lengths)}; batches of "
        f"{config.batch_size}. Reading them and training word vectors took {time.monotonic() - started:.0f} s."
    )
    test = tokenized.vocabulary.numbered([stems(text) for text in splits.test.texts])
    ways = {
        "ours": (Batcher, Precision()),
        "the paper's way": (PaddedBatcher, Precision(in_bfloat16=False, uses_cuda_graphs=False)),
    }
    for batcher, precision in ways.values():  # so that neither pays for starting the device
        some = replace(context, train=splits.train.take(np.arange(32)))
        train(
            tokenized.untrained(architecture)[1],
            batcher(tokenized.train[:32]),
            batcher(tokenized.validation),
            some,
            replace(config, epochs=1, precision=precision),
        )
    for seed in range(given.seeds):
        seconds = []
        for title, (batcher, precision) in ways.items():
            network, started = tokenized.untrained(architecture, seed)[1], time.monotonic()
            checked = batcher(tokenized.validation)
            train(
                network,
                batcher(tokenized.train),
                checked,
                replace(context, seed=seed),
                replace(config, precision=precision),
            )
            seconds.append(time.monotonic() - started)
            threshold, _ = best_threshold(predict(network, checked, precision), splits.validation.labels, 1)
            f1 = measures(
                confusion_counts(predict(network, batcher(test), precision) >= threshold, splits.test.labels).sum(
                    axis=0
                )
            )["f1"][0]
            print(f"{title:<16}{seconds[-1]:8.1f} s for {given.epochs} epochs, test micro F1 {f1:.3f}", flush=True)
        print(f"{'ratio':<16}{seconds[1] / seconds[0]:8.1f}")


if __name__ == "__main__":
    main()
