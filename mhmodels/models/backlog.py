"""The texts that have no vector yet."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from mhmodels.store import Connection
from mhmodels.store.vectors import HAS_TEXT, StoredEncoder

_WAITING = f"""
    from versions.note_texts as notes
    where {HAS_TEXT}
        and (%(shards)s = 1 or ('x' || left(notes.text_hash::text, 8))::bit(32)::bigint %% %(shards)s = %(shard)s)
        and not exists (select from vectors.texts where encoder_id = %(encoder)s and texts.text_hash = notes.text_hash)
    group by text_hash
"""


class Waiting(NamedTuple):
    text_hash: str
    size: int


@dataclass(frozen=True)
class Backlog:
    """One shard of an encoder's backlog. An encoder with no vectors yet is None."""

    connection: Connection
    encoder: StoredEncoder | None
    shard: int
    shards: int

    def count(self) -> int:
        return int(self.connection.value(f"select count(*) from (select {_WAITING}) as waiting", self._parameters()))

    @contextmanager
    def newest_first(self) -> Iterator[Iterator[Waiting]]:
        """The list is made once and kept by the server, which holds no lock or transaction while it is read.

        Within a day it goes by length, so that texts which are encoded together need little padding.
        """
        with self.connection.cursor("backlog", withhold=True) as cursor:
            cursor.execute(
                f"""
                select text_hash::text, max(octet_length(text)) as size {_WAITING}
                order by max(written_at)::date desc, size, notes.text_hash
                """,
                self._parameters(),
            )
            yield (Waiting(*row) for row in cursor)

    def texts(self, hashes: list[str]) -> dict[str, str]:
        """By hash. Those withdrawn since the list was made are left out."""
        return dict(
            self.connection.rows(
                """
                select wanted::text, notes.text from unnest(%s::uuid[]) as wanted,
                    lateral (select text from versions.note_texts where text_hash = wanted limit 1) as notes
                """,
                [hashes],
            )
        )

    def _parameters(self) -> dict[str, int]:
        return {"encoder": self.encoder.id if self.encoder else 0, "shard": self.shard, "shards": self.shards}
