"""One line for a failure that no step foresaw."""

import traceback

import psycopg2


def explain(error: Exception) -> str:
    if isinstance(error, psycopg2.Error):  # a server's details and context can quote rows
        return f"the database said: {error.diag.message_primary or str(error).strip()}"
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {place.filename}:{place.lineno}: {error}. Please report this fault."
