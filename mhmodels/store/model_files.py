"""A model's folder. It is written whole, before its row in the registry, and never changed."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mhmodels.core import Refusal


def _checksum(folder: Path) -> str:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    digests = [(str(file.relative_to(folder)), hashlib.sha256(file.read_bytes()).hexdigest()) for file in files]
    return hashlib.sha256(json.dumps(digests).encode()).hexdigest()


def write_folder(store: Path, model: str, card: Mapping[str, Any], save: Callable[[Path], None]) -> tuple[str, str]:
    """Write a model's folder, and return the new version's name, which is the folder's, and its checksum."""
    with TemporaryDirectory(dir=store, prefix=".draft-") as scratch:
        draft = Path(scratch) / model
        draft.mkdir()
        save(draft)
        (draft / "card.json").write_text(json.dumps(card, indent=1, allow_nan=False))
        for path in draft.rglob("*"):
            descriptor = os.open(path, os.O_RDONLY)
            os.fsync(descriptor)
            os.close(descriptor)
        checksum = _checksum(draft)
        version = f"{model}-{checksum[:8]}"
        draft.rename(store / version)
    return version, checksum


def verified_folder(store: Path, version: str, checksum: str) -> Path:
    folder = store / version
    if _checksum(folder) != checksum:
        raise Refusal(
            f"The files of model {version} in {folder} are {'changed' if folder.exists() else 'missing'}. "
            "Restore them, point MHMODELS_HOME at the home that has them, or run `mhmodels train`."
        )
    return folder
