"""Finds the system's Postgres programs."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from psycopg2.extensions import connection as Connection

from mhmodels.core import Refusal

OLDEST_VERSION = 15
_USUAL_PLACES = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql@*/bin",
    "usr/local/opt/postgresql@*/bin",
    "home/linuxbrew/.linuxbrew/opt/postgresql@*/bin",
)
_PASSED_ON = (
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "sslcrl",
    "gssencmode",
    "krbsrvname",
    "passfile",
    "channel_binding",
)


def client_environment(connection: Connection) -> dict[str, str]:
    """Environment variables for a client to connect as we did. An argument would show the password to other users."""
    info = connection.info
    return {
        **{f"PG{key.upper().replace('_', '')}": text for key, text in info.dsn_parameters.items() if key in _PASSED_ON},
        "PGHOST": info.host,
        "PGPORT": str(info.port),
        "PGUSER": info.user,
        "PGDATABASE": info.dbname,
        "PGPASSWORD": info.password or "",
    }


def _candidates() -> list[Path]:
    on_path = shutil.which("pg_ctl")
    return [
        *([Path(on_path).resolve().parent] if on_path else []),
        *(folder for place in _USUAL_PLACES for folder in sorted(Path("/").glob(place), reverse=True)),
        Path(sys.prefix).parent / ".postgres" / "bin",  # where `make` puts conda-forge's build
    ]


def _major_version(program: Path) -> int:
    if not program.exists():
        return 0
    number = re.search(r"\d+", subprocess.run([program, "--version"], capture_output=True, text=True).stdout)
    return int(number[0]) if number else 0


def find_clients(named: Path | None) -> dict[int, Path]:
    """The folders that hold pg_dump, by major version. A machine may have these programs and no server."""
    on_path = [Path(found).parent for found in [shutil.which("pg_dump")] if found]
    folders = [named] if named else [*on_path, *_candidates()]
    if clients := {version: folder for folder in folders if (version := _major_version(folder / "pg_dump"))}:
        return clients
    raise Refusal("pg_dump was not found. Install Postgres's client programs, or set MHMODELS_POSTGRES_BIN.")


def find_postgres(named: Path | None = None, version: int | None = None) -> Path:
    """The folder of a server of exactly this major version or, with none given, of any that is new enough."""
    for folder in [named] if named else _candidates():
        found = _major_version(folder / "initdb")
        if found == version or (version is None and found >= OLDEST_VERSION):
            return folder
    wanted = (
        f"Postgres {version}, which made this home's database," if version else f"Postgres {OLDEST_VERSION} or later"
    )
    raise Refusal(
        f"{wanted} was not found{f' in {named}' if named else ''}. Install it (`apt-get install postgresql`, "
        "`brew install postgresql@17` or conda-forge's `postgresql`) and, if it is in no usual place, set "
        "MHMODELS_POSTGRES_BIN. To use a running server instead, set MHMODELS_DATABASE_URL."
    )
