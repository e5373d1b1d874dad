"""The files in an extract's folder."""

from pathlib import Path

from mhmodels.core import Refusal
from mhmodels.sources.readers import limits

MANIFEST = "manifest.json"
# Of file systems, Excel and Spark.
_LITTER = (".", "~", "$", "lost+found", "__MACOSX", "_SUCCESS", "_committed", "_started", "_temporary")


def list_files(folder: Path) -> list[Path]:
    """Those in its subfolders too. One with a manifest of its own is another extract."""
    if not folder.is_dir():
        raise Refusal(f"{folder} is not a folder. An extract is a folder with one file for each table.")
    found, waiting = list[Path](), [folder]
    while waiting:
        inside = waiting.pop()
        entries = [path for path in inside.iterdir() if not path.name.startswith(_LITTER)]
        if inside != folder and any(path.name.lower() == MANIFEST for path in entries):
            continue
        for path in entries:
            (waiting if path.is_dir() else found).append(path)
        if len(found) + len(waiting) > limits.FILES or len(inside.relative_to(folder).parts) > limits.FOLDER_DEPTH:
            raise Refusal(
                f"{folder} is past the limit of {limits.FILES:,} files, or {limits.FOLDER_DEPTH} levels of folders."
            )
    return sorted(found)
