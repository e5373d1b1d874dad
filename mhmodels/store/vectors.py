"""The cache of note vectors: one for each encoder and distinct text."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from psycopg2.extras import execute_values

from mhmodels.core.weeks import require_monday, week_number
from mhmodels.store.connection import Connection
from mhmodels.store.records import copy_records

HAS_TEXT = "notes.text_hash != md5('')::uuid"  # null for a note with no text
_DATED = ("patient_key", "own_day", "own_week", "known_week")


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
            where not exists (select from raw.notes where notes.text_hash = texts.text_hash)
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
    wanted = f"{HAS_TEXT} and notes.known_week <= %(week)s"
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
            notes.own_week > %(week)s - %(recent)s or (notes.patient_key, notes.own_week) in (
                select patient_key, max(own_week) from derived.stg_notes as notes where {wanted} group by 1
            )
        )"""

    notes = _read_index(connection, wanted, parameters)
    hashes, places = np.unique(notes["text_hash"][notes["encoded"]], return_inverse=True)
    matrix, arrived = _read_matrix(connection, wanted, parameters, hashes, encoder.dimension if encoder else 0)
    vector = np.full(len(notes), -1, np.int32)
    vector[notes["encoded"]] = np.where(arrived[places], places, -1)

    high, low = np.ascontiguousarray(notes["text_hash"]).view(">u8").astype(np.uint64).reshape(-1, 2).T
    dated = {name: notes[name].astype(np.int32) for name in _DATED}
    frame = pl.DataFrame({**dated, "vector": vector, "high": high, "low": low})
    frame = frame.sort("patient_key", "own_day", "high", "low", "known_week")
    if with_text:
        frame = frame.join(_read_texts(connection, wanted, parameters), on="high", how="left", maintain_order="left")
    return frame.drop("high", "low"), matrix


def _read_texts(connection: Connection, wanted: str, parameters: dict[str, Any]) -> pl.DataFrame:
    texts = connection.read_frame(
        f"""
        select ('x' || left(replace(text_hash::text, '-', ''), 16))::bit(64)::bigint as high, text from raw.notes
        where text_hash in (select text_hash from derived.stg_notes as notes where {wanted})
        """,
        parameters,
    )
    return texts.with_columns(pl.col("high").reinterpret(signed=False)).unique("high")


def _read_index(connection: Connection, wanted: str, parameters: dict[str, Any]) -> NDArray[Any]:
    blocks: list[NDArray[Any]] = []
    copy_records(
        connection,
        f"""
        select {", ".join(_DATED)}, notes.text_hash, texts.text_hash is not null
        from derived.stg_notes as notes
        left join vectors.texts on texts.encoder_id = %(encoder)s and texts.text_hash = notes.text_hash
        where {wanted}
        """,
        parameters,
        {**dict.fromkeys(_DATED, ">i4"), "text_hash": "S16", "encoded": "?"},
        blocks.append,
    )
    return np.concatenate(blocks)


def _read_matrix(
    connection: Connection, wanted: str, parameters: dict[str, Any], hashes: NDArray[np.bytes_], dimension: int
) -> tuple[NDArray[np.float16], NDArray[np.bool_]]:
    """Rows come in any order and are put in place here, which spares the server a sort of gigabytes."""
    matrix = np.zeros((len(hashes), dimension), np.float16)
    arrived = np.zeros(len(hashes), np.bool_)

    def place(block: NDArray[Any]) -> None:
        places = np.searchsorted(hashes, block["text_hash"]).clip(max=len(hashes) - 1)
        expected = hashes[places] == block["text_hash"]  # others were encoded since the index was read
        matrix[places[expected]] = block["vector"][expected]
        arrived[places[expected]] = True

    if len(hashes):
        copy_records(
            connection,
            f"""
            select text_hash, vector from vectors.texts
            where encoder_id = %(encoder)s
                and text_hash in (select text_hash from derived.stg_notes as notes where {wanted})
            """,
            parameters,
            {"text_hash": "S16", "vector": ("<f2", (dimension,))},
            place,
        )
    return matrix, arrived
