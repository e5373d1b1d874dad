"""Atomic writes of files and folders, which are closed to other users."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkstemp

from mhmodels.core import Refusal


def require_writable(file: Path) -> None:
    """Check an output path before long work, so that a mistyped one does not waste it."""
    if file.is_dir():
        raise Refusal(f"{file} is a folder. Give a file's name.")
    if not file.parent.is_dir():
        raise Refusal(f"There is no folder {file.parent} to write {file.name} in. Make it, or give another path.")
    if not os.access(file.parent, os.W_OK):
        raise Refusal(f"You may not write in {file.parent}. Give another path.")


@contextmanager
def atomic_write(file: Path) -> Iterator[Path]:
    require_writable(file)
    descriptor, name = mkstemp(dir=file.parent, prefix=".draft-")
    os.close(descriptor)
    try:
        yield Path(name)
        Path(name).replace(file)
    finally:
        Path(name).unlink(missing_ok=True)


@contextmanager
def atomic_folder(folder: Path) -> Iterator[Path]:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Refusal(f"{folder} is there already. Give a new or empty folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".draft-") as scratch:
        (draft := Path(scratch) / folder.name).mkdir(mode=0o700)
        yield draft
        draft.replace(folder)
