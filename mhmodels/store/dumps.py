"""Runs pg_dump and pg_restore, whose versions need not be the server's."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from mhmodels.core import Refusal
from mhmodels.store.connection import Connection
from mhmodels.store.programs import client_environment, find_clients


def dump(connection: Connection, programs: Path | None, schemas: Sequence[str], file: Path) -> None:
    """Dump with the oldest pg_dump that the server accepts, since no older pg_restore can read what it writes."""
    server, clients = connection.server_version // 10_000, find_clients(programs)
    able = [version for version in clients if version >= server]
    if not able:
        raise Refusal(
            f"The server is Postgres {server}. Install its pg_dump, or set MHMODELS_POSTGRES_BIN to its folder."
        )
    options = ["--format=custom", "--compress=1", *(f"--schema={name}" for name in schemas), f"--file={file}"]
    environment = os.environ | client_environment(connection)
    done = subprocess.run([clients[min(able)] / "pg_dump", *options], env=environment, capture_output=True)
    if done.returncode:
        raise _failure("pg_dump", done.stderr)


def load_dump(connection: Connection, programs: Path | None, file: Path) -> None:
    """Restore a dump in one transaction, through psql, to leave out a setting that Postgres before 17 refuses."""
    clients = find_clients(programs)
    folder, environment = clients[max(clients)], os.environ | client_environment(connection)
    script: list[str | Path] = [
        folder / "pg_restore",
        "--single-transaction",
        "--no-owner",
        "--no-privileges",
        "--file=-",
        file.resolve(),
    ]
    psql: list[str | Path] = [
        folder / "psql",
        "--no-psqlrc",
        "--quiet",
        "--set=ON_ERROR_STOP=1",
        "--set=VERBOSITY=terse",
    ]
    with TemporaryFile() as said:
        with (
            suppress(BrokenPipeError),  # psql has failed, and says why
            subprocess.Popen(script, stdout=subprocess.PIPE, stderr=said) as reader,
            subprocess.Popen(
                psql, env=environment, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=said
            ) as writer,
        ):
            assert reader.stdout and writer.stdin
            for line in reader.stdout:
                if not line.startswith(b"SET transaction_timeout"):
                    writer.stdin.write(line)
                if line.startswith(b"CREATE"):
                    break
            shutil.copyfileobj(reader.stdout, writer.stdin)
        if writer.wait() or reader.wait():
            said.seek(0)
            raise _failure("pg_restore", said.read())


def _failure(program: str, said: bytes) -> Refusal:
    cause = said.decode(errors="replace").strip().partition("\n")[0]  # the later lines can quote a row
    advice = " A newer Postgres made this backup: install its client programs." * ("unsupported version" in cause)
    return Refusal(f"{cause}{advice}" or f"{program} failed.")
