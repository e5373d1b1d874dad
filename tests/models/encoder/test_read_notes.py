import hashlib
from datetime import date
from uuid import UUID

import numpy as np
import pytest

from mhmodels.features.build import build
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import LoadOptions
from mhmodels.store import vectors

MONDAY = date(2024, 3, 4)
WEEK = (MONDAY - date(1, 1, 1)).days // 7
DAY = 7 * WEEK
NOTES = """\
id,patient_id,written_at,recorded_at,text
1,b,2024-03-03 23:59:59,,shared
2,a,2024-02-20 09:00:00,,waiting
3,a,2024-02-20 10:00:00,,shared
4,merged,2024-02-01 09:00:00,2024-02-27 09:00:00,late
5,a,2024-02-21 09:00:00,2024-03-04 00:00:00,too late
6,b,2024-03-04 00:00:00,,future
7,b,2024-02-01 09:00:00,,
8,b,2024-02-02 09:00:00,,{zero}
"""


def digest(text):
    return hashlib.md5(text.encode()).digest()


ZERO = next(text for number in range(10_000) if digest(text := f"hash ends in zero {number}")[-1] == 0)
VECTORS = {text: [number, -0.5, 0] for number, text in enumerate(["shared", "late", "too late", "future", ZERO], 1)}


def store(connection, encoder, given):
    hashes = [str(UUID(bytes=digest(text))) for text in given]
    vectors.store(connection, encoder, hashes, np.array(list(given.values()), np.float16))


@pytest.fixture(scope="module")
def connection(new_warehouse, tmp_path_factory):
    warehouse, extract = new_warehouse(), tmp_path_factory.mktemp("extract")
    (extract / "patients.csv").write_text("patient_id,merged_into\na,\nb,\nmerged,a\n")
    (extract / "crisis_events.csv").write_text("patient_id,occurred_at\na,2023-01-10\n")
    (extract / "notes.csv").write_text(NOTES.format(zero=ZERO))
    ingest(warehouse, extract, LoadOptions(as_of=date(2024, 3, 11)))
    build(warehouse)
    with warehouse.connect() as connection:
        yield connection


@pytest.fixture(scope="module")
def stored(connection):
    store(connection, vectors.register(connection, "other", "other", 1), {"waiting": [9], "shared": [9]})
    encoder = vectors.register(connection, "three", "three", 3)
    store(connection, encoder, VECTORS)
    return encoder


def test_notes_known_before_the_week_lead_to_their_vectors(connection, stored):
    frame, matrix = vectors.read_notes(connection, stored, before_week=MONDAY)
    assert frame.columns == ["patient_key", "event_day", "event_week", "known_week", "until_week", "vector"]
    assert (matrix.dtype, matrix.shape) == (np.float16, (3, 3))
    assert [(*row[:4], matrix[row[5]].tolist() if row[5] >= 0 else None) for row in frame.rows()] == [
        (1, DAY - 32, WEEK - 4, WEEK, VECTORS["late"]),
        *((1, DAY - 13, WEEK - 1, WEEK - 1, VECTORS.get(text)) for text in sorted(["waiting", "shared"], key=digest)),
        (2, DAY - 31, WEEK - 4, WEEK - 4, VECTORS[ZERO]),
        (2, DAY - 1, WEEK, WEEK, VECTORS["shared"]),
    ]


def test_recent_weeks_keep_each_patients_latest_notes_with_their_text(connection, stored):
    frame, _ = vectors.read_notes(connection, stored, before_week=MONDAY, recent_weeks=1, with_text=True)
    assert sorted(frame.select("patient_key", "text").rows()) == [(1, "shared"), (1, "waiting"), (2, "shared")]


def test_with_no_encoder_every_note_is_waiting(connection, stored):
    frame, matrix = vectors.read_notes(connection, None, before_week=MONDAY)
    assert (frame["vector"].to_list(), matrix.shape) == ([-1] * 5, (0, 0))
