"""The folder in which extracts arrive, each in a folder of its own and with its manifest last."""

import hashlib
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from mhmodels.core import Refusal, progress
from mhmodels.core.settings import Settings
from mhmodels.core.weeks import WEEK
from mhmodels.operations import alerts
from mhmodels.sources.ingest import ingest
from mhmodels.sources.manifest import read_manifest
from mhmodels.sources.readers.folder import MANIFEST, list_files
from mhmodels.sources.report import LoadReport
from mhmodels.store import Connection, Lock, Warehouse

_SETTLING_SECONDS = 120


@dataclass(frozen=True)
class InboxFolder:
    folder: Path
    manifest: Path
    files: Sequence[Path]
    signature: str  # of its files' names, sizes and times
    refusal: str | None = None  # why it was refused, if its files are unchanged since
    is_changing: bool = False  # it was loaded or refused before, and its files may be half replaced
    loaded_at: datetime | None = None

    def content_hash(self) -> str:
        digests = [(str(file.relative_to(self.folder)), _digest(file)) for file in self.files]
        return hashlib.sha256(repr(digests).encode()).hexdigest()

    def record(self, connection: Connection, content_hash: str, refusal: str | None) -> None:
        connection.execute(
            """
            insert into ops.inbox (folder, signature, content_hash, is_loaded, refusal) values (%s, %s, %s, %s, %s)
            on conflict (folder) do update set (signature, content_hash, is_loaded, refusal, seen_at)
                = (excluded.signature, excluded.content_hash, excluded.is_loaded, excluded.refusal, now())
            """,
            [self.folder.name, self.signature, content_hash, refusal is None, refusal],
        )


def waiting(connection: Connection, inbox: Path) -> list[InboxFolder]:
    """The folders to load, by cut-off. One that was loaded or refused waits again when any of its files changes."""
    found = [arrival for arrival in _arrivals(connection, inbox) if not arrival.loaded_at]
    return sorted(found, key=lambda arrival: (_cutoff(arrival.manifest), arrival.folder.name))


def loaded(connection: Connection, inbox: Path) -> list[InboxFolder]:
    return [arrival for arrival in _arrivals(connection, inbox) if arrival.loaded_at]


def _arrivals(connection: Connection, inbox: Path) -> Iterator[InboxFolder]:
    seen = {row.folder: row for row in connection.rows("select * from ops.inbox")}
    for manifest in _manifests(inbox):
        # The inbox may itself hold an extract. Its subfolders are then other extracts, which may be half written.
        files = {
            file: file.stat()
            for file in list_files(manifest.parent)
            if manifest.parent != inbox or file.parent == inbox
        }
        listing = [(file.name, about.st_size, about.st_mtime_ns, about.st_ctime_ns) for file, about in files.items()]
        arrival = InboxFolder(manifest.parent, manifest, [*files], hashlib.sha256(repr(listing).encode()).hexdigest())
        before, changed_at = seen.get(manifest.parent.name), max(about.st_ctime for about in files.values())
        if before is None:
            yield arrival
        elif before.signature == arrival.signature:
            yield replace(arrival, refusal=before.refusal, loaded_at=before.seen_at if before.is_loaded else None)
        elif changed_at > max(files[manifest].st_ctime, time.time() - _SETTLING_SECONDS):
            yield replace(arrival, is_changing=True)
        elif before.is_loaded and _is_as_loaded(arrival, before):  # it was only touched, or moved with the inbox
            connection.execute(
                "update ops.inbox set signature = %s, content_hash = %s where folder = %s",
                [arrival.signature, before.content_hash or arrival.content_hash(), before.folder],
            )
            yield replace(arrival, loaded_at=before.seen_at)
        else:
            yield arrival


def _is_as_loaded(arrival: InboxFolder, before: Any) -> bool:
    if before.content_hash:
        return bool(before.content_hash == arrival.content_hash())
    # Format 0009 kept only the manifest's hash.
    written_at = max(file.stat().st_mtime for file in arrival.files)
    return bool(before.signature == _digest(arrival.manifest) and written_at <= before.seen_at.timestamp())


def _manifests(inbox: Path) -> Iterator[Path]:
    if not inbox.is_dir():
        raise Refusal(f"The inbox, {inbox}, is not a folder.")
    paths = (*inbox.iterdir(), *inbox.glob("[!.]*/*"))
    return (path for path in paths if path.name.lower() == MANIFEST)


def _cutoff(manifest: Path) -> date:
    """A manifest's cut-off, for sorting. One that cannot be read comes first, and so holds up the others."""
    with suppress(Refusal):
        return read_manifest(manifest).as_of or date.max
    return date.min


def _digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def expire_inbox(connection: Connection, settings: Settings) -> None:
    """Delete old loaded folders. One that is waiting, refused or changed since its load stays."""
    if settings.keep_inbox_weeks is None:
        return
    root, oldest = settings.inbox_folder(), datetime.now(UTC) - settings.keep_inbox_weeks * WEEK
    for arrival in loaded(connection, root):
        if arrival.loaded_at and arrival.loaded_at < oldest and arrival.folder != root:
            if arrival.folder.is_symlink():  # its target is not ours to delete
                arrival.folder.unlink()
            else:
                shutil.rmtree(arrival.folder)


def load_inbox(warehouse: Warehouse) -> Iterator[LoadReport]:
    """Loads as far as the first extract that is refused. That holds up the later ones, as it may be a delta."""
    with warehouse.connect() as connection, connection.advisory_lock(Lock.INBOX):
        for arrival in waiting(connection, warehouse.settings.inbox_folder()):
            if arrival.refusal or arrival.is_changing:
                break
            digest = arrival.content_hash()
            try:
                report = ingest(warehouse, arrival.folder)
            except Refusal as refusal:
                arrival.record(connection, digest, str(refusal))
                progress.warn(f"{arrival.folder} is refused: {refusal}")
                break
            arrival.record(connection, digest, None)
            yield report
        expire_inbox(connection, warehouse.settings)


def require_no_refusal(warehouse: Warehouse) -> None:
    """Fails for as long as a refused extract holds up the inbox, and raises one alert for each refusal."""
    with warehouse.connect() as connection:
        for arrival in waiting(connection, warehouse.settings.inbox_folder()):
            if arrival.refusal:
                alert = alerts.Alert(
                    f"inbox {arrival.folder.name} {arrival.signature}",
                    "an extract in the inbox was refused",
                    "It holds up the later ones. The log of inbox.check_refusals has the folder and the cause.",
                )
                alerts.queue(connection, warehouse.settings, alert)
                raise Refusal(f"{arrival.folder} holds up the inbox until it is fixed or removed.\n{arrival.refusal}")
