"""Loading a team's answers."""

from pathlib import Path

from mhmodels.care.feedback import ANSWERS, read_answers, store_answers
from mhmodels.ingest.cells import Calendar
from mhmodels.warehouse.connection import Warehouse


def load_feedback(warehouse: Warehouse, file: Path) -> str:
    answers = read_answers(file, Calendar.of(warehouse.settings))
    if answers.is_empty():
        return f"{file.name} has no answer in its columns {', '.join(ANSWERS)}. Nothing was loaded."
    with warehouse.connect() as connection:
        store_answers(connection, file, answers)
    counts = ", ".join(f"{answers[name].sum():,} {name}" for name in ANSWERS)
    return f"Loaded answers on {answers.height:,} listed patients into risk.feedback: {counts}."
