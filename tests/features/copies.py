"""Copies of the generated trusts that must have the same features in one week. An id says which: `kind/week/id`."""

import random
from dataclasses import replace
from datetime import timedelta

from mhmodels.core.weeks import WEEK, monday_of
from tests.features.extracts import DATES, Record, as_it_stood, midnight, renamed
from tests.features.generated import WEEKS

_WEEKS_FOR_EACH_TRUST = 4


def _telling_weeks(records, rng):
    """Mondays on which a row or an end had happened and was not yet entered, or had only just been."""
    weeks = {
        monday_of(moment.date()) + weeks_on * WEEK
        for record in records
        for row in record.rows
        for happened, moment in ((row.at, row.recorded_at), (row.end, row.end_recorded_at))
        if moment and monday_of(moment.date()) > happened.date()
        for weeks_on in (0, 1)
    }
    among = sorted(weeks.intersection(WEEKS))
    return rng.sample(among, min(len(among), _WEEKS_FOR_EACH_TRUST))


def _twin(record, week, strangers):
    """The record as it stood, with another future that starts at the stroke of midnight and rewrites the past."""
    start = midnight(week)

    def ended(row):
        if row and DATES[row.table][1] and row.end is None and row.recorded_at:
            return replace(row, end=row.at, end_recorded_at=start)
        return row

    entered_late = [replace(row, at=start - 3 * WEEK, recorded_at=start, end_recorded_at=None) for row in strangers]
    booked = [replace(row, at=start, recorded_at=start - timedelta(days=9), end_recorded_at=None) for row in strangers]
    rows = [*map(ended, record.rows), *entered_late[::2], *booked[1::2]]
    return Record(record.patient_id, rows, record.details | {"died_at": record.details["died_at"] or start})


def copies_of(trusts):
    rng, copies = random.Random(0), []
    for records in trusts:
        for week in _telling_weeks(records, rng):
            stood, strangers = as_it_stood(records, week), rng.choice(trusts)[0].rows
            copies += renamed(stood, f"stood/{week}/")
            copies += renamed([_twin(record, week, strangers) for record in stood], f"twin/{week}/")
    return copies
