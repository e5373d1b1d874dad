"""Every version of every row that a series of extracts held, and when each was the known one."""

from dataclasses import replace
from itertools import pairwise

from tests.features.extracts import Record, midnight


def with_versions(states, cutoffs):
    """`states` has the whole of each extract. A row keeps its place in its record, as None where it is absent."""
    earlier_cutoffs = [None, *cutoffs[: len(states) - 1]]
    return [
        Record(
            records[-1].patient_id,
            [
                version
                for rows in zip(*(record.rows for record in records), strict=True)
                for version in _versions(rows, earlier_cutoffs)
            ],
            records[-1].details,
            tuple((record.details, cutoff) for record, cutoff in zip(records[:-1], cutoffs, strict=False)),
        )
        for records in zip(*states, strict=True)
    ]


def _versions(rows, earlier_cutoffs):
    timed = [
        (row, max(filter(None, [row and row.recorded_at, cutoff and midnight(cutoff)]), default=None))
        for row, cutoff in zip(rows, earlier_cutoffs, strict=True)
    ]
    changed = [timed[0], *(after for before, after in pairwise(timed) if after[0] != before[0]), (None, None)]
    return [
        replace(row, recorded_at=since, superseded_at=until) for (row, since), (_, until) in pairwise(changed) if row
    ]
