"""Series of extracts from Hypothesis, between which the generated trusts' records are edited."""

from dataclasses import replace
from datetime import timedelta

from hypothesis import strategies as st

from tests.features import categories
from tests.features.extracts import DATES, Record, as_it_stood, midnight
from tests.features.generated import CELLS, CUTOFF, WEEKS, draw_one

# Mondays and other days, two of them in one week.
CUTOFFS = [WEEKS[45], WEEKS[70] + timedelta(days=3), WEEKS[70] + timedelta(days=5), WEEKS[95], CUTOFF]

_EDITS = st.sampled_from([*[None] * 8, "cells", "cells", "date", "end", "withdraw", "stamp"])
_SHIFTS = st.sampled_from([timedelta(days=days) for days in (1, -1, 6, -7, 9, 30, -40, 200)])
_DETAILS = {
    "sex": st.sampled_from(categories.SEXES),
    "ethnicity": st.sampled_from([*categories.ETHNICITIES, None]),
    "marital_status": st.sampled_from([*categories.MARITAL_STATUSES, None]),
    "birth_date": st.dates(WEEKS[0].replace(year=1940), WEEKS[0].replace(year=2000)),
    "left_at": st.sampled_from([None, *map(midnight, WEEKS[30::7])]),
    "registered_at": st.sampled_from([None, *map(midnight, WEEKS[::9])]),
}


def _edited(draw, row, edit):
    if edit == "cells":
        return replace(row, cells=draw(CELLS[row.table]))
    if edit == "date":
        return replace(row, at=row.at + draw(_SHIFTS))
    if edit == "end" and DATES[row.table][1]:
        return replace(row, end=None if row.end and draw(st.booleans()) else (row.end or row.at) + abs(draw(_SHIFTS)))
    return row


def _row_states(draw, original, states):
    """One row in each extract. `states` has it as it would have stood, unedited."""
    rows, last, is_edited = [], None, False
    for number, (stood, cutoff) in enumerate(zip(states, CUTOFFS, strict=True)):
        edit = draw(_EDITS)
        if stood is None or edit == "withdraw":  # a row that was never sent then arrives late
            rows.append(None)
            continue
        if not is_edited:
            stamp = (stood.end and stood.end_recorded_at) or original.recorded_at
            last = replace(stood, recorded_at=stamp, end_recorded_at=None)
        if edit and number:
            last, is_edited = _edited(draw, last, edit), True
            if edit == "stamp" or draw(st.booleans()):
                stamp = draw(st.datetimes(midnight(CUTOFFS[number - 1]), midnight(cutoff) - timedelta(seconds=1)))
                last = replace(last, recorded_at=max(stamp.replace(microsecond=0), last.recorded_at or stamp.min))
        rows.append(last)
    return rows


@st.composite
def _record_states(draw, record):
    stood = [as_it_stood([record], cutoff)[0] for cutoff in CUTOFFS]
    rows = [_row_states(draw, row, [each.rows[place] for each in stood]) for place, row in enumerate(record.rows)]
    states, edits = [], {}
    for number, each in enumerate(stood):
        edits = edits | {name: draw(_DETAILS[name]) for name in draw(st.sets(st.sampled_from([*_DETAILS]), max_size=1))}
        states.append(Record(record.patient_id, [row[number] for row in rows], each.details | edits))
    return states


def draw_states(records):
    """For each cut-off, the records as its extract holds them."""
    by_record = [draw_one(_record_states(record), number) for number, record in enumerate(records)]
    return [list(state) for state in zip(*by_record, strict=True)]
