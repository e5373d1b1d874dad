"""Encodes the notes that have no vector yet."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mhmodels.core import Refusal, progress
from mhmodels.models.backlog import Backlog, Waiting
from mhmodels.store import Connection, Warehouse, vectors
from mhmodels.store.vectors import StoredEncoder

if TYPE_CHECKING:
    from mhmodels.models.encoder.encoder import Encoder

# A commit holds about this much work, whatever the model and the machine.
_COMMIT_SECONDS = 8.0
_MIN_BYTES, _MAX_BYTES = 4_000, 4_000_000
_BYTES_FOR_A_TEXT = 100  # the fixed cost of encoding and storing any text


@dataclass(frozen=True)
class EncodeReport:
    """Counts of distinct texts. `encoded` and `waiting` are this shard's."""

    encoded: int
    waiting: int
    deleted: int = 0


def known_encoder(warehouse: Warehouse) -> StoredEncoder | None:
    """The configured encoder, if it has any vectors. This needs neither torch nor the network."""
    with warehouse.connect() as connection:
        return _known(connection, warehouse.settings.encoder)


def encode(warehouse: Warehouse, *, shard: int = 0, shards: int = 1, minutes: float | None = None) -> EncodeReport:
    """Encode a shard's backlog. It takes no lock, so loads and builds go ahead. `minutes` excludes model loading."""
    if not 0 <= shard < shards:
        raise Refusal(f"There is no shard {shard}/{shards}. Shards count from 0: two workers take 0/2 and 1/2.")
    if minutes is not None and not minutes > 0:
        raise Refusal("--minutes must be more than 0.")
    name = warehouse.settings.encoder
    with warehouse.connect() as connection:
        deleted = vectors.delete_orphans(connection)
        if not Backlog(connection, _known(connection, name), shard, shards).count():
            return EncodeReport(0, 0, deleted)

        progress.say(f"Loading the encoder {name} ...")
        from mhmodels.models.encoder.encoder import Encoder

        encoder = Encoder(name)
        stored = vectors.register(connection, encoder.identity, name, encoder.dimension)
        backlog = Backlog(connection, stored, shard, shards)
        encoded = _encode_backlog(backlog, encoder, stored, time.monotonic() + 60 * (minutes or math.inf))
        vectors.analyze(connection)
        return EncodeReport(encoded, backlog.count(), deleted)


def _known(connection: Connection, name: str) -> StoredEncoder | None:
    stored = vectors.encoders_with_vectors(connection)
    if not stored:
        return None
    from mhmodels.models.encoder import files

    if folder := files.on_disk(name):
        identity = files.identify(folder)
        return next((encoder for encoder in stored if encoder.identity == identity), None)
    # Another machine does the encoding, so this one can match only by name.
    return next((encoder for encoder in stored if encoder.name == name), None)


def _encode_backlog(backlog: Backlog, encoder: Encoder, stored: StoredEncoder, deadline: float) -> int:
    total, encoded, size = backlog.count(), 0, float(_MIN_BYTES)
    how = f"{encoder.hardware.device}, {str(encoder.precision).removeprefix('torch.')}"
    with backlog.newest_first() as waiting, progress.bar(f"Encoding {total:,} texts ({how})", total) as advance:
        while hashes := _take(waiting, size):
            started = time.monotonic()
            texts = backlog.texts(hashes)
            vectors.store(backlog.connection, stored, list(texts), encoder.encode(list(texts.values())))
            encoded += len(texts)
            advance(len(hashes))
            now = time.monotonic()
            if now >= deadline:
                break
            growth = min(4.0, min(_COMMIT_SECONDS, deadline - now) / (now - started))
            size = min(max(size * growth, _MIN_BYTES), _MAX_BYTES)
    return encoded


def _take(waiting: Iterator[Waiting], size: float) -> list[str]:
    hashes = []
    for text in waiting:
        hashes.append(text.text_hash)
        size -= text.size + _BYTES_FOR_A_TEXT
        if size <= 0:
            break
    return hashes
