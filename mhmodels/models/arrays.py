"""Reads a model's arrays from a safetensors file."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

_FORMAT_0009 = {"rarity": "idf", "letters": "char_ngrams", "phrases": "bigrams", "few_stems": "l1_stems"}


def current_name(stored: str) -> str:
    """Translate a stored array's name. Model files are never rewritten, so format 0009 keeps its old names."""
    return ".".join(_FORMAT_0009.get(part, part) for part in stored.split("."))


def load_arrays(file: Path) -> dict[str, np.ndarray]:
    return {current_name(name): array for name, array in load_file(file).items()}
