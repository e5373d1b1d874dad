"""One-line messages for unexpected exceptions."""

import errno
import traceback
from pathlib import Path

import psycopg2

_PACKAGE = Path(__file__).parents[1]
_ADVICE: dict[int | None, str] = {
    errno.ENOSPC: "Free some disk space, and run it again.",
    **dict.fromkeys((errno.EACCES, errno.EROFS), "Give a path, or MHMODELS_HOME, that this account may use."),
    **dict.fromkeys((errno.EEXIST, errno.ENOTDIR), "That must be a folder. Check the path, or MHMODELS_HOME."),
    errno.ENOENT: "Check the path, or MHMODELS_HOME.",
}


def explain(error: Exception) -> str:
    """Describe an error. A library's message and a server's details can quote the failing row, so are left out."""
    if isinstance(error, psycopg2.Error):
        return f"the database said: {error.diag.message_primary or str(error).strip()}"
    if isinstance(error, OSError):
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
        return f"{cause}. {_ADVICE[error.errno]}" if error.errno in _ADVICE else cause
    if isinstance(error, MemoryError):
        return "this machine ran out of memory. Stop other work, or use a larger machine, and run it again."
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if Path(frame.filename).is_relative_to(_PACKAGE)]
    places = dict.fromkeys(f"{frame.filename}:{frame.lineno}" for frame in (*ours[-1:], frames[-1]))
    return f"{type(error).__name__} at {', in '.join(places)}. Please report this fault."
