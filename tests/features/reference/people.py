"""People, after merges, and what was known of them before a given day."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import NamedTuple

from tests.features.categories import FACTORS

NOT_RATED = 9


class Fact(NamedTuple):
    at: datetime
    day: date
    end: date | None
    cells: defaultdict


@dataclass(frozen=True)
class Person:
    patient_id: str
    details: dict
    registered: date | None
    died: date | None
    rows: list  # each with its cells as the code lists read them
    records: list  # the surviving one first
    registrations: tuple = ()  # of each record

    def as_known_before(self, day):
        """With the details of that time."""
        details = [
            next((earlier for earlier, until in record.earlier_details if until >= day), record.details)
            for record in self.records
        ]
        days = [each["registered_at"].date() for each in details if each.get("registered_at")]
        registrations = tuple(each for each in days if each < day)
        return replace(
            self, details=details[0], registered=min(registrations, default=None), registrations=registrations
        )

    def known_before(self, day):
        """The facts of each table."""
        known = defaultdict(list)
        for row, cells in self.rows:
            is_superseded = row.superseded_at and row.superseded_at.date() < day
            if _latest_day(row.at, row.recorded_at) < day and not is_superseded:
                ended = row.end and _latest_day(row.end, row.end_recorded_at, row.recorded_at) < day
                end = _latest_day(row.at, row.end) if ended else None
                known[row.table].append(Fact(row.at, row.at.date(), end, cells))
        return known

    def __str__(self):
        rows = sorted((row for row, _ in self.rows), key=lambda row: (row.table, row.at))
        heading = f"{self.patient_id} registered={self.registered} died={self.died} {self.details}"
        return "\n  ".join([heading, *map(str, rows[:200])])


def _latest_day(*moments):
    return max(filter(None, moments)).date()


def _earliest(details, column):
    return min((each[column].date() for each in details if each.get(column)), default=None)


def people_in(records, lists):
    by_id, merged = {record.patient_id: record for record in records}, defaultdict(list)
    for record in records:
        survivor = record
        while survivor.details.get("merged_into"):
            survivor = by_id[survivor.details["merged_into"]]
        merged[survivor.patient_id].append(record)

    return [
        Person(
            patient_id,
            by_id[patient_id].details,
            _earliest([part.details for part in parts], "registered_at"),
            _earliest([part.details for part in parts], "died_at"),
            [(row, _coded(row, lists)) for part in parts for row in part.rows if row],
            sorted(parts, key=lambda part: part.patient_id != patient_id),
        )
        for patient_id, parts in merged.items()
    ]


def _coded(row, lists):
    cells = defaultdict(lambda: None, row.cells)
    if row.table == "crisis_events":
        cells["is_crisis"] = lists.is_crisis_kind(cells["kind"])
        cells["severity"] = cells["severity"] or lists.severity(cells["kind"])
    elif row.table == "admissions":
        cells["is_crisis"] = not cells["planned"] and lists.is_crisis_ward(cells["ward"])
    elif row.table == "diagnoses":
        cells["groups"] = lists.groups(cells["system"], cells["code"])
    elif row.table == "wellbeing_assessments":
        for factor in FACTORS:
            items = [cells[item] for item in lists.items(factor)]
            if cells[factor] is None and items and None not in items and NOT_RATED not in items:
                cells[factor] = sum(items)
    return cells
