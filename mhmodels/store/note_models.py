"""The table of note classifiers. The one in use is the one chosen last."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from psycopg2.extras import Json

from mhmodels.store.connection import Connection


@dataclass(frozen=True)
class NoteModel:
    model_version: str
    model: str
    trained_at: datetime
    chosen_at: datetime | None
    checksum: str
    card: Mapping[str, Any]
    deleted_at: datetime | None


def register(connection: Connection, model_version: str, model: str, checksum: str, card: Mapping[str, Any]) -> None:
    connection.execute(
        "insert into ops.note_models (model_version, model, checksum, card) values (%s, %s, %s, %s)",
        [model_version, model, checksum, Json(card)],
    )


def all_versions(connection: Connection) -> list[NoteModel]:
    return [
        NoteModel(*row)
        for row in connection.rows("select * from ops.note_models where deleted_at is null order by trained_at")
    ]


def in_use(connection: Connection) -> NoteModel | None:
    found = connection.rows("select * from ops.note_models where chosen_at is not null order by chosen_at desc limit 1")
    return NoteModel(*found[0]) if found else None


def choose(connection: Connection, model_version: str) -> None:
    connection.execute(
        "update ops.note_models set chosen_at = clock_timestamp() where model_version = %s", [model_version]
    )
