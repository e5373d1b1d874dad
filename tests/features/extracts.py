"""Made-up patient records, and the extracts that hold them."""

import csv
import random
from dataclasses import dataclass, field, replace
from datetime import datetime, time

# Each table's own date, and its end if it has one.
DATES = {
    "crisis_events": ("occurred_at", None),
    "admissions": ("admitted_at", "discharged_at"),
    "contacts": ("occurred_at", None),
    "referrals": ("referred_at", "discharged_at"),
    "risk_assessments": ("assessed_at", None),
    "wellbeing_assessments": ("assessed_at", None),
    "diagnoses": ("diagnosed_at", "ended_at"),
    "legal_statuses": ("started_at", "ended_at"),
    "crisis_plans": ("updated_at", None),
    "notes": ("written_at", None),
    "events": ("occurred_at", "ended_at"),
}


@dataclass(frozen=True)
class Row:
    """A row whose end was entered after the rest of it is written as two versions."""

    table: str
    at: datetime | str
    cells: dict = field(default_factory=dict)
    recorded_at: datetime | str | None = None
    end: datetime | str | None = None
    end_recorded_at: datetime | None = None
    superseded_at: datetime | None = None

    def __str__(self):
        parts = {"recorded_at": self.recorded_at, "end": self.end, "end_recorded_at": self.end_recorded_at}
        parts |= {"superseded_at": self.superseded_at} | self.cells
        return f"{self.table} {self.at} " + " ".join(f"{key}={cell}" for key, cell in parts.items() if cell is not None)


@dataclass(frozen=True)
class Record:
    """One row of `patients`, and the rows that name it."""

    patient_id: str
    rows: list
    details: dict = field(default_factory=dict)
    earlier_details: tuple = ()  # each with the day on which it was superseded


def midnight(day):
    return datetime.combine(day, time())


def renamed(records, prefix):
    return [
        Record(
            prefix + record.patient_id,
            record.rows,
            record.details | {"merged_into": (target := record.details.get("merged_into")) and prefix + target},
        )
        for record in records
    ]


def as_it_stood(records, day):
    """What an extract taken at the start of the day held. A row keeps its place, and so its id, as None."""
    start = midnight(day)

    def earlier(row):
        if (row.recorded_at or row.at) >= start:
            return None
        if row.end and (row.end_recorded_at or row.recorded_at or row.end) >= start:
            return replace(row, end=None, end_recorded_at=None)
        return row

    def details(record):
        died_at = record.details.get("died_at")
        return record.details | {"died_at": died_at if died_at and died_at < start else None}

    return [Record(record.patient_id, list(map(earlier, record.rows)), details(record)) for record in records]


def lines_of(records):
    """Each file's lines, as dictionaries."""
    files = {"patients": [], **{table: [] for table in DATES}}
    for record in records:
        files["patients"].append({"patient_id": record.patient_id, **record.details})
        for number, row in enumerate(record.rows):
            if row:
                files[row.table] += _versions(record.patient_id, number, row)
    return files


def _versions(patient_id, number, row):
    own, end = DATES[row.table]
    line = {"id": f"{patient_id}#{number}", "patient_id": patient_id, own: row.at, "recorded_at": row.recorded_at}
    line |= row.cells
    if end is None:
        return [line]
    unended = line | {end: None} | ({"discharge_reason": None} if row.table == "referrals" else {})
    ended = line | {end: row.end, "recorded_at": row.end_recorded_at or row.recorded_at}
    if row.end is None:
        return [unended]
    return [unended, ended] if ended["recorded_at"] != row.recorded_at else [ended]


def changes(before, after):
    """The lines of a delta: those that are new or changed, and a withdrawal of each row or patient that has gone."""
    delta = {}
    for table, lines in after.items():
        key = "patient_id" if table == "patients" else "id"
        old, kept = {frozenset(line.items()) for line in before[table]}, {line[key] for line in lines}
        gone = {line[key]: line for line in before[table] if line[key] not in kept}
        delta[table] = [line for line in lines if frozenset(line.items()) not in old]
        delta[table] += [line | {"deleted": True} for line in gone.values()]
    return delta


def write_extract(files, folder, shuffle_seed=None):
    """With a seed, the lines and the columns are in no order."""
    folder.mkdir(exist_ok=True)
    for table, lines in files.items():
        lines, columns = list(lines), list(dict.fromkeys(column for line in lines for column in line))
        if shuffle_seed is not None:
            random.Random(shuffle_seed).shuffle(lines)
            random.Random(shuffle_seed).shuffle(columns)
        if lines:
            with (folder / f"{table}.csv").open("w", newline="") as file:
                writer = csv.DictWriter(file, columns)
                writer.writeheader()
                writer.writerows(lines)
    return folder
