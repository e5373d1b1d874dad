"""The folder in which extracts arrive, each in a folder of its own and with its manifest last."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from mhmodels.errors import Refusal
from mhmodels.ingest.folder import MANIFEST, read_manifest
from mhmodels.warehouse.connection import Connection, execute, rows


@dataclass(frozen=True)
class Arrival:
    folder: Path
    manifest: Path
    was_refused: bool  # as it now stands

    def record(self, connection: Connection, *, is_loaded: bool) -> None:
        signature = _of_manifest(self.manifest) if is_loaded else _of_files(self.folder)
        execute(
            connection,
            "insert into ops.inbox (folder, signature, is_loaded) values (%s, %s, %s) on conflict do nothing",
            [self.folder.name, signature, is_loaded],
        )


def waiting(connection: Connection, inbox: Path) -> list[Arrival]:
    """By cut-off. One that is loaded comes again only with a new manifest, and a refused one with any change."""
    seen = {(row.folder, row.signature) for row in rows(connection, "select folder, signature from ops.inbox")}
    found = [
        Arrival(manifest.parent, manifest, (manifest.parent.name, _of_files(manifest.parent)) in seen)
        for manifest in _manifests(inbox)
        if (manifest.parent.name, _of_manifest(manifest)) not in seen
    ]
    return sorted(found, key=lambda arrival: (_cutoff(arrival.manifest), arrival.folder.name))


def _manifests(inbox: Path) -> Iterator[Path]:
    if not inbox.is_dir():
        raise Refusal(f"The inbox, {inbox}, is not a folder.")
    paths = (*inbox.iterdir(), *inbox.glob("[!.]*/*"))
    return (path for path in paths if path.name.lower() == MANIFEST)


def _cutoff(manifest: Path) -> date:
    """One that cannot be read comes first, and so holds up the others."""
    with suppress(Refusal):
        return read_manifest(manifest).as_of or date.max
    return date.min


def _of_manifest(manifest: Path) -> str:
    with manifest.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _of_files(folder: Path) -> str:
    files = [
        (str(path), path.stat().st_size, path.stat().st_mtime_ns)
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    ]
    return hashlib.sha256(repr(files).encode()).hexdigest()
