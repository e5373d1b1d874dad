"""Small-number suppression, as the report leaves the care team. Other counts are rounded, so totals reveal none."""

import polars as pl

MIN_COUNT = 8
_ROUNDED_TO = 5


def is_small(count: int) -> bool:
    return 0 < count < MIN_COUNT


def publishable_count(count: int, patients: int | None = None) -> int | None:
    """A rounded count, or None if it is small. A count of crises or weeks is also hidden if `patients` is small."""
    if is_small(count) or is_small(patients or 0):
        return None
    return _ROUNDED_TO * round(count / _ROUNDED_TO)


def patients_in(rows: pl.DataFrame) -> int:
    return rows["patient"].n_unique()


def has_enough_crises(rows: pl.DataFrame) -> bool:
    """Whether enough patients had a crisis for a measure of accuracy to be shown."""
    return patients_in(rows.select("patient", "crisis").filter("crisis")) >= MIN_COUNT and not rows["crisis"].all()


def sizes(rows: pl.DataFrame) -> dict[str, int | None]:
    crises = rows.filter("crisis").select("patient", "onset").unique()
    patients = publishable_count(patients_in(rows))
    return {"patients": patients, "crises": patients and publishable_count(crises.height, patients_in(crises))}
