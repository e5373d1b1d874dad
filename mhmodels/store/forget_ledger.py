"""The ledger of forgotten patients, by which later loads and restores leave them out.

An entry is `KEY:HMAC`: a key's name, and the HMAC under that key of the SHA-256 of a patient_id. Ids are easy to guess,
so the key is kept out of the database, in the models folder, which workers share and backups hold. An entry of format
0009 is the SHA-256 alone, and is keyed when it is next read.
"""

import hashlib
import hmac
import secrets
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from mhmodels.core import Refusal
from mhmodels.core.files import atomic_write
from mhmodels.core.settings import Settings
from mhmodels.store.connection import Connection

FILE = "forgotten.txt"  # in the home and in each backup, so that restoring an older one brings nobody back
KEYS = Path("models", "keys")


@dataclass
class ForgetLedger:
    home: Path
    entries: set[str] = field(default_factory=set)
    _keys: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def open(cls, connection: Connection, settings: Settings) -> Self:
        """Load the ledger from `ops.forgotten`. The caller holds the data lock."""
        ledger = cls(settings.folder())
        stored = connection.value("select array(select id_hash from ops.forgotten)")
        for entry in sorted(stored, key=lambda entry: ":" not in entry):
            if (keyed := ledger._include(entry)) != entry:
                connection.execute("update ops.forgotten set id_hash = %s where id_hash = %s", [keyed, entry])
        if ledger.entries != set(stored):
            ledger.write_to(ledger.home)
        return ledger

    def __contains__(self, patient_id: str) -> bool:
        digest = _sha256(patient_id)
        return any(self._entry(name, digest) in self.entries for name in self._keys)

    def add(self, patient_ids: Iterable[str]) -> None:
        for patient_id in patient_ids:
            self._include(_sha256(patient_id))

    def read_from(self, folder: Path) -> None:
        """Adds the entries of a home's or a backup's file."""
        for entry in _read(folder):
            self._include(entry, folder)

    def store(self, connection: Connection, by: str) -> None:
        connection.execute(
            "insert into ops.forgotten (id_hash, forgotten_by) select unnest(%s::text[]), %s on conflict do nothing",
            [sorted(self.entries), by],
        )

    def write_to(self, folder: Path) -> None:
        """Adds the entries to a home's or a backup's file, with their keys."""
        entries = {entry if ":" in entry else self._keyed(entry) for entry in _read(folder)} | self.entries
        if folder != self.home:
            (folder / KEYS).mkdir(mode=0o700, exist_ok=True)
            shutil.copytree(self.home / KEYS, folder / KEYS, dirs_exist_ok=True)
        with atomic_write(folder / FILE) as draft:
            draft.write_text("".join(f"{entry}\n" for entry in sorted(entries)))

    def _include(self, entry: str, source: Path | None = None) -> str:
        name, is_keyed, _ = entry.partition(":")
        if not is_keyed:
            entry = self._keyed(entry)
        elif name not in self._keys:
            self._keys[name] = self._read_key(name, source or self.home)
        self.entries.add(entry)
        return entry

    def _keyed(self, digest: str) -> str:
        if not self._keys:
            folder = self.home / KEYS
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not (files := sorted(folder.glob("*.key"))):
                with atomic_write(file := folder / f"{secrets.token_hex(4)}.key") as draft:
                    draft.write_text(secrets.token_hex(32))
                files = [file]
            self._keys[files[0].stem] = self._read_key(files[0].stem, self.home)
        return self._entry(min(self._keys), digest)

    def _entry(self, name: str, digest: str) -> str:
        return f"{name}:{hmac.digest(self._keys[name], digest.encode(), 'sha256').hex()}"

    def _read_key(self, name: str, source: Path) -> bytes:
        for folder in self.home, source:
            if (file := folder / KEYS / f"{name}.key").is_file():
                return bytes.fromhex(file.read_text())
        raise Refusal(
            f"{self.home / KEYS / name}.key is missing, and without it forgotten patients cannot be left out. "
            f"Copy it from {KEYS} in the home where `forget` was run, or in a backup."
        )


def _sha256(patient_id: str) -> str:
    return hashlib.sha256(patient_id.encode()).hexdigest()


def _read(folder: Path) -> list[str]:
    return (folder / FILE).read_text().split() if (folder / FILE).exists() else []
