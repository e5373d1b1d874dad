"""The table of trained models, and which of them is champion."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from psycopg2.extras import Json

from mhmodels.store.connection import Connection


@dataclass(frozen=True)
class Version:
    model_version: str
    model: str
    trained_at: datetime
    build_id: int
    seen_until: date
    checksum: str
    card: Mapping[str, Any]
    deleted_at: datetime | None = None


def register(connection: Connection, version: Version) -> None:
    connection.execute(
        """
        insert into ops.models (model_version, model, trained_at, build_id, seen_until, checksum, card)
        values (%(model_version)s, %(model)s, %(trained_at)s, %(build_id)s, %(seen_until)s, %(checksum)s, %(card)s)
        """,
        vars(version) | {"card": Json(version.card)},
    )


def _select(connection: Connection, query: str) -> list[Version]:
    return [Version(**row._asdict()) for row in connection.rows(query)]


def all_versions(connection: Connection) -> list[Version]:
    return _select(connection, "select * from ops.models where deleted_at is null order by trained_at")


def champion(connection: Connection) -> Version | None:
    found = _select(
        connection,
        "select models.* from ops.models join ops.promotions using (model_version) order by promotion_id desc limit 1",
    )
    return found[0] if found else None


def in_use(connection: Connection) -> dict[str, Version]:
    """By model: the champion, and the newest version of each other model."""
    newest = _select(
        connection,
        "select distinct on (model) * from ops.models where deleted_at is null order by model, trained_at desc",
    )
    return {version.model: version for version in (*newest, champion(connection)) if version}


def promote(
    connection: Connection, model_version: str, reason: str, *, by: str | None = None, is_rollback: bool = False
) -> None:
    connection.execute(
        "insert into ops.promotions (model_version, is_rollback, reason, promoted_by) values (%s, %s, %s, %s)",
        [model_version, is_rollback, reason, by],
    )


def previous_champion(connection: Connection) -> Version | None:
    """Each rollback undoes one promotion, so a second goes further back and not forward again."""
    standing: list[str] = []
    for promotion in connection.rows("select model_version, is_rollback from ops.promotions order by promotion_id"):
        standing = standing[:-1] if promotion.is_rollback else [*standing, promotion.model_version]
    return next((each for each in all_versions(connection) if each.model_version in standing[-2:-1]), None)


def recommend(connection: Connection, model_version: str, reason: str) -> None:
    connection.execute(
        "insert into ops.recommendations (model_version, reason) values (%s, %s) on conflict do nothing",
        [model_version, reason],
    )


def recommended(connection: Connection) -> Version | None:
    """The latest model to pass the gate, if nobody has changed the champion since."""
    found = _select(
        connection,
        """
        select models.* from ops.models join ops.recommendations using (model_version)
        where deleted_at is null and recommended_at > (select max(promoted_at) from ops.promotions)
        order by recommended_at desc limit 1
        """,
    )
    return found[0] if found else None
