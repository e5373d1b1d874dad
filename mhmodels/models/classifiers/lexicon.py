"""Which words are clinical terms: by our own model-labelled list, or by the user's UMLS files."""

import csv
from collections.abc import Iterator
from pathlib import Path

from mhmodels.core import Refusal
from mhmodels.models.classifiers.tokens import WORD, stems

# Mental or Behavioral Dysfunction, Sign or Symptom, Disease or Syndrome, Mental Process, Pharmacologic Substance
_SEMANTIC_TYPES = {"T048", "T184", "T047", "T041", "T121"}
_LANGUAGE, _TERM = 1, 14


def clinical_stems(umls: Path | None = None) -> set[str]:
    if umls is None:
        lines = Path(__file__).with_name("lexicon.txt").read_text().splitlines()
        return {found for line in lines if not line.startswith("#") for found in stems(line)}
    concepts = {row[0] for row in _rows(umls / "MRSTY.RRF", 2) if row[1] in _SEMANTIC_TYPES}
    terms = (
        row[_TERM] for row in _rows(umls / "MRCONSO.RRF", _TERM + 1) if row[0] in concepts and row[_LANGUAGE] == "ENG"
    )
    if found := {each for term in terms if WORD.fullmatch(term) for each in stems(term)}:
        return found
    raise Refusal(f"The UMLS files in {umls} have no one-word English term of the five semantic types.")


def _rows(file: Path, width: int) -> Iterator[list[str]]:
    if not file.is_file():
        raise Refusal(f"{file} is missing. --umls takes the folder that holds MRCONSO.RRF and MRSTY.RRF.")
    with file.open(encoding="utf-8", errors="replace", newline="") as lines:
        yield from (row for row in csv.reader(lines, delimiter="|", quoting=csv.QUOTE_NONE) if len(row) >= width)
