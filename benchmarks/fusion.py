"""Times the note classifier `fusion` on 6,000 training texts and 23 labels.

    python -m benchmarks.fusion FILE FOLDER

Each text is eight sentences drawn from the `text` column of FILE, and each label belongs to a few of those sentences.
So the scores mean nothing, and only the time counts.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.trust import timed
from mhmodels.models.text.sentences import sentences

TRAIN, TEST, LABELS, SENTENCES = 6000, 1500, 23, 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("folder", type=Path)
    given, random = parser.parse_args(), np.random.default_rng(0)
    pool = np.array([each for text in pl.read_csv(given.file)["text"] for each in sentences(text)], object)
    drawn = random.integers(len(pool), size=(TRAIN + TEST, SENTENCES))
    labels = random.integers(5 * LABELS, size=len(pool))[drawn]
    given.folder.mkdir(parents=True, exist_ok=True)
    pl.DataFrame(
        {
            "text": [" ".join(own) for own in pool[drawn]],
            "labels": [";".join(map(str, np.unique(own[own < LABELS]))) for own in labels],
            "split": ["train"] * TRAIN + ["test"] * TEST,
        }
    ).write_csv(file := given.folder / "texts.csv")
    compare = ["notes", "compare", str(file), "--models", "fusion", "--out", str(given.folder)]
    timed([sys.executable, "-m", "mhmodels", *compare]).print("fusion")


if __name__ == "__main__":
    main()
