"""The cache of note vectors: one for each encoder and distinct text."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import polars as pl
import psycopg
from numpy.typing import NDArray
from psycopg2.extras import execute_values

from mhmodels.core.weeks import require_monday, week_number
from mhmodels.store.connection import Connection

_HASH = "('x' || left(replace(text_hash::text, '-', ''), 16))::bit(64)::bigint as hash"  # its first half
HAS_TEXT = "notes.text_hash != md5('')::uuid"  # null for a note with no text


@dataclass(frozen=True)
class StoredEncoder:
    id: int
    identity: str
    name: str
    dimension: int


def encoders_with_vectors(connection: Connection) -> list[StoredEncoder]:
    """The one used last comes first."""
    found = connection.rows("""
        select encoder_id, identity, name, dimension from vectors.encoders
        where (select text_hash from vectors.texts where encoder_id = encoders.encoder_id order by 1 limit 1)
            is not null -- `exists` could scan all of another encoder's rows first
        order by used_at desc
        """)
    return [StoredEncoder(*row) for row in found]


def register(connection: Connection, identity: str, name: str, dimension: int) -> StoredEncoder:
    (row,) = connection.rows(
        """
        insert into vectors.encoders (identity, name, dimension) values (%s, %s, %s)
        on conflict (identity) do update set name = excluded.name, used_at = now()
        returning encoder_id, identity, name, dimension
        """,
        [identity, name, dimension],
    )
    return StoredEncoder(*row)


def store(connection: Connection, encoder: StoredEncoder, hashes: Sequence[str], matrix: NDArray[np.float16]) -> None:
    # In the order of their keys, so that two runs which store the same texts cannot deadlock.
    values = sorted((encoder.id, key, row.astype("<f2").tobytes()) for key, row in zip(hashes, matrix, strict=True))
    with connection.cursor() as cursor:
        execute_values(
            cursor,
            "insert into vectors.texts (encoder_id, text_hash, vector) values %s on conflict do nothing",
            values,
            page_size=1000,
        )


def delete_orphans(connection: Connection) -> int:
    """Deletes every encoder's vectors of texts that no note holds any more. Workers leave each other's rows alone."""
    return connection.execute("""
        delete from vectors.texts where (encoder_id, text_hash) in (
            select encoder_id, text_hash from vectors.texts
            where not exists (select from versions.note_texts as notes where notes.text_hash = texts.text_hash)
            for update skip locked
        )
        """)


def analyze(connection: Connection) -> None:
    connection.execute("analyze vectors.texts (encoder_id, text_hash)")


def read_notes(
    connection: Connection,
    encoder: StoredEncoder | None,
    *,
    before_week: date,
    recent_weeks: int | None = None,
    patients: Sequence[int] | None = None,
    with_text: bool = False,
) -> tuple[pl.DataFrame, NDArray[np.float16]]:
    """The notes with text that were known before that Monday, and their distinct vectors.

    The frame's `vector` is a row of the matrix, or -1 for a note that is not encoded yet. Neither order depends
    on the order of loading or encoding. `recent_weeks` leaves out older notes, but never a patient's latest week
    of them. The caller holds the data lock; `encode` may be running.
    """
    require_monday(before_week)
    wanted = f"{HAS_TEXT} and notes.known_week <= %(week)s and (notes.until_week <= notes.known_week) is not true"
    parameters = {
        "encoder": encoder and encoder.id,
        "week": week_number(before_week),
        "recent": recent_weeks,
        "patients": list(patients or ()),
    }
    if patients is not None:
        wanted += " and notes.patient_key = any(%(patients)s::integer[])"
    if recent_weeks is not None:
        wanted += f""" and (
            notes.event_week > %(week)s - %(recent)s or (notes.patient_key, notes.event_week) in (
                select patient_key, max(event_week) from derived.stg_notes as notes where {wanted} group by 1
            )
        )"""

    chosen = f"from derived.stg_notes as notes where {wanted}"
    frame = connection.read_frame(
        f"select patient_key, event_day, event_week, known_week, until_week, {_HASH} {chosen}", parameters
    )
    hashes = frame["hash"].unique().sort().to_numpy()
    of_chosen = f"text_hash in (select text_hash {chosen})"
    matrix, rows = _read_vectors(connection, encoder, of_chosen, parameters, hashes)
    frame = frame.with_columns(vector=rows[np.searchsorted(hashes, frame["hash"])])
    frame = frame.sort("patient_key", "event_day", pl.col("hash").reinterpret(signed=False), "known_week")
    if with_text:
        texts = connection.read_frame(f"select {_HASH}, text from versions.note_texts where {of_chosen}", parameters)
        frame = frame.join(texts.unique("hash"), on="hash", how="left", maintain_order="left")
    return frame.drop("hash"), matrix


def _read_vectors(
    connection: Connection, encoder: StoredEncoder | None, wanted: str, parameters: dict[str, Any], hashes: np.ndarray
) -> tuple[NDArray[np.float16], NDArray[np.int32]]:
    """A matrix in the order of the hashes, and each hash's row in it, or -1. The server is spared the sort."""
    matrix, found = (
        np.zeros((len(hashes), encoder.dimension if encoder else 0), np.float16),
        np.zeros(len(hashes), bool),
    )
    query = f"select {_HASH}, vector from vectors.texts where encoder_id = %(encoder)s and {wanted}"
    if encoder:  # psycopg 3 reads binary results, where psycopg2 would take the vectors as hex
        with psycopg.connect(connection.dsn, password=connection.info.password) as binary:
            binary.execute("set cursor_tuple_fraction = 1")
            cursor = binary.cursor("vectors", binary=True).execute(query, parameters)
            while batch := cursor.fetchmany(5000):
                keys, vectors = zip(*batch, strict=True)
                places = np.searchsorted(hashes, keys)
                matrix[places], found[places] = np.frombuffer(b"".join(vectors), "<f2").reshape(len(batch), -1), True
            cursor.close()
    return matrix if found.all() else matrix[found], np.where(found, found.cumsum() - 1, -1).astype(np.int32)
