"""Notes a second: our encoder against sentence-transformers at its defaults, on the same model and tokens.

python -m benchmarks.encoder FILE [--model NAME] [--notes N] [--whole]
"""

import argparse
import csv
import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer

from mhmodels.models.encoder.encoder import Encoder, cosines

MIN_WORDS = 40
PEERS_BATCH = 32


@dataclass(frozen=True)
class Run:
    vectors: NDArray[np.floating]
    seconds: float
    cpu_seconds: float


def read_notes(file: Path, count: int, *, whole: bool) -> list[str]:
    with file.open(newline="", encoding="utf-8") as lines:
        notes = [row["text"] for row in csv.DictReader(lines)]
    if not whole:
        notes = [part for note in notes for part in note.split("\n\n") if len(part.split()) >= MIN_WORDS]
    return random.Random(0).sample(notes, min(count, len(notes)))


def fit(note: str, tokenizer: Any, window: int) -> list[str]:
    """sentence-transformers drops what lies beyond its window, so both sides are given pieces that fit."""
    words = note.split()
    pieces, count = [note], 1
    while count < len(words) and max(map(len, tokenizer(pieces, verbose=False)["input_ids"])) > window:
        count += 1
        pieces = [" ".join(words[len(words) * at // count : len(words) * (at + 1) // count]) for at in range(count)]
    return pieces


def run(encode: Callable[[list[str]], Any], texts: list[str]) -> Run:
    encode(texts[: max(2, len(texts) // 20)])
    started, cpu_started = time.perf_counter(), time.process_time()
    vectors = encode(texts)
    return Run(vectors, time.perf_counter() - started, time.process_time() - cpu_started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a CSV file with a `text` column")
    parser.add_argument("--model", default="google-bert/bert-base-uncased", help="one that is meant for mean pooling")
    parser.add_argument("--notes", type=int, default=160)
    parser.add_argument("--whole", action="store_true", help="a note is a whole document, not one of its paragraphs")
    arguments = parser.parse_args()

    ours, peer = Encoder(arguments.model), SentenceTransformer(arguments.model)
    window = min(ours.window, peer.max_seq_length or ours.window)
    notes = read_notes(arguments.file, arguments.notes, whole=arguments.whole)
    texts = [piece for note in notes for piece in fit(note, peer.tokenizer, window)]
    tokens = sum(map(len, peer.tokenizer(texts)["input_ids"]))
    print(f"{arguments.model}: {len(notes):,} notes in {len(texts):,} pieces, {tokens:,} tokens")
    print(f"{ours.hardware.device}, {ours.precision}, {ours.hardware.threads} threads")

    padded: list[int] = []
    transformer: Any = peer[0].auto_model
    transformer.get_input_embeddings().register_forward_hook(lambda _, ids, __: padded.append(ids[0].numel()))
    theirs, mine = run(peer.encode, texts), run(ours.encode, texts)
    print(f"{'':22}{'notes/s':>10}{'notes/CPU s':>14}")
    for name, result in (("sentence-transformers", theirs), ("mhmodels", mine)):
        print(f"{name:22}{len(notes) / result.seconds:10.2f}{len(notes) / result.cpu_seconds:14.2f}")
    print(f"{'ratio':22}{theirs.seconds / mine.seconds:10.2f}{theirs.cpu_seconds / mine.cpu_seconds:14.2f}")
    padding = sum(padded[-math.ceil(len(texts) / PEERS_BATCH) :]) / tokens
    print(f"Padding multiplies the peer's tokens by {padding:.2f}, and by less with more notes.")
    print(f"Worst cosine to the peer's {peer.dtype} vectors: {cosines(theirs.vectors, mine.vectors).min():.7f}")


if __name__ == "__main__":
    main()
