"""The private Postgres cluster in the home. It starts on demand and stays up until `mhmodels down`.

It listens on no port. Its socket is in a folder that only its owner can enter, and it asks for a generated password.
"""

import hashlib
import os
import pwd
import secrets
import shutil
import subprocess
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path

import psutil
import psycopg2
from filelock import FileLock
from psycopg2.extensions import make_dsn

from mhmodels.core import Refusal, progress
from mhmodels.core.settings import Settings
from mhmodels.store.programs import find_postgres

OWNER = "mhmodels"
ADMIN = "postgres"
_WEB = "mhmodels_web"

_CONFIGURATION = """
listen_addresses = ''
port = 5432
unix_socket_permissions = 0700
shared_buffers = 512MB
maintenance_work_mem = 256MB
default_toast_compression = lz4
random_page_cost = 1.1
# With no replica, a table that is filled in the transaction that made it skips the write-ahead log.
wal_level = minimal
max_wal_senders = 0
max_wal_size = 4GB
# Containers give shared memory only 64 MB.
dynamic_shared_memory_type = mmap
# A failed statement, its message and its details can all quote patient data.
log_min_messages = log
log_min_error_statement = panic
log_error_verbosity = terse
log_checkpoints = off
"""


def _server_account() -> pwd.struct_passwd | None:
    """The unprivileged account to run the server as, if we are root. Postgres will not run as root."""
    if os.geteuid() != 0:
        return None
    with suppress(KeyError):
        return pwd.getpwnam("postgres")
    return pwd.getpwnam("nobody")


class Cluster:
    def __init__(self, settings: Settings) -> None:
        self._named_programs = settings.postgres_bin
        self._folder = settings.folder("postgres")
        self._data = self._folder / "data"
        self._log = self._folder / "server.log"
        self._lock = FileLock(self._folder / "lock")
        self._account = _server_account()

    def dsn(self, database: str = OWNER, user: str = OWNER) -> str:
        return make_dsn(host=str(self._sockets), port=5432, dbname=database, user=user, password=self._password)

    def is_up(self) -> bool:
        if not self._data.exists():
            return False
        try:
            psycopg2.connect(self.dsn(ADMIN, ADMIN), connect_timeout=10).close()
        except psycopg2.OperationalError:
            return False
        return True

    def start(self) -> None:
        with self._lock:
            if not self._data.exists():
                self._initialise()
            if not self.is_up():
                self._launch()
            self.create_database(OWNER)

    def stop(self) -> bool:
        """Stop the server, and return whether it was up."""
        with self._lock:
            if not self.is_up():
                return False
            self._run("pg_ctl", self._data, "stop", "--wait", "--timeout=600", "--mode=fast")
            shutil.rmtree(self._sockets, ignore_errors=True)
            return True

    def create_database(self, name: str) -> None:
        """Create a database if it is missing. Its owner is no superuser, just as on a trust's own server."""
        with closing(psycopg2.connect(self.dsn(ADMIN, ADMIN))) as connection, connection.cursor() as cursor:
            connection.autocommit = True
            cursor.execute("select from pg_roles where rolname = %s", [OWNER])
            if not cursor.rowcount:
                cursor.execute(f"create role {OWNER} login password %s", [self._password])
            cursor.execute("select from pg_database where datname = %s", [name])
            if not cursor.rowcount:
                cursor.execute(f"create database {name} owner {OWNER}")

    def web_dsn(self) -> str:
        """For the web app's role, which is made if it is missing. Its password gives no hint of the owner's."""
        password = hashlib.sha256(f"{_WEB} {self._password}".encode()).hexdigest()
        with self._lock, closing(psycopg2.connect(self.dsn(ADMIN, ADMIN))) as connection, connection.cursor() as cursor:
            connection.autocommit = True
            cursor.execute("select from pg_roles where rolname = %s", [_WEB])
            if not cursor.rowcount:
                cursor.execute(f"create role {_WEB} login password %s", [password])
        return make_dsn(self.dsn(), user=_WEB, password=password)

    @cached_property
    def _password(self) -> str:
        return (self._folder / "password").read_text()

    @property
    def _sockets(self) -> Path:
        # A socket's path is limited to about 100 bytes, so it cannot be in the home.
        name = hashlib.sha256(f"{self._folder}{self._password}".encode()).hexdigest()[:16]
        return Path("/tmp") / f"mhmodels-{name}"

    def _initialise(self) -> None:
        progress.say(f"Making a private database in {self._folder}")
        password = self._folder / "password"
        password.touch(mode=0o600)
        password.write_text(secrets.token_urlsafe(24))
        # Made under another name, so that an interrupted start leaves no half-made cluster.
        draft = self._folder / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        self._make_server_folder(draft)
        self._run("initdb", draft, f"--username={ADMIN}", "--auth=reject", "--encoding=UTF8", "--locale=C")
        (draft / "pg_hba.conf").write_text("local all all scram-sha-256\n")
        with (draft / "postgresql.conf").open("a") as configuration:
            configuration.write(_CONFIGURATION)
        self._run("postgres", draft, "--single", ADMIN, stdin=f"alter role {ADMIN} password '{self._password}'")
        draft.rename(self._data)

    def _launch(self) -> None:
        self._make_server_folder(self._sockets)
        # A killed server that nobody has reaped, as in a container with no init, looks alive to the next one.
        with suppress(OSError, ValueError, IndexError, psutil.NoSuchProcess):
            record = self._data / "postmaster.pid"
            if psutil.Process(int(record.read_text().split()[0])).status() == psutil.STATUS_ZOMBIE:
                for lock in record, *self._sockets.glob(".s.PGSQL.*.lock"):
                    lock.unlink()
        self._run("pg_ctl", self._data, "start", "--wait", "--timeout=600", f"--options=-k {self._sockets}")

    def _make_server_folder(self, folder: Path) -> None:
        owner = self._account.pw_uid if self._account else os.geteuid()
        with suppress(FileExistsError):
            folder.mkdir(mode=0o700)
            os.chown(folder, owner, -1)
        if folder.lstat().st_uid != owner:
            raise Refusal(f"{folder} belongs to another user. Remove it and try again.")

    def _run(self, program: str, data: Path, *arguments: str, stdin: str = "") -> None:
        made_by = data / "PG_VERSION"
        programs = find_postgres(self._named_programs, int(made_by.read_text()) if made_by.exists() else None)
        # Root's home is closed to the server's account, which therefore reaches its data through an open descriptor.
        descriptor = os.open(data, os.O_RDONLY)
        reached_as = f"/proc/self/fd/{descriptor}" if self._account else str(data)
        try:
            with self._log.open("a") as log:
                start = log.tell()
                failed = subprocess.run(
                    [programs / program, *arguments],
                    input=stdin.encode(),
                    stdout=log,
                    stderr=log,
                    env={"PGDATA": reached_as, "PATH": os.defpath, "LC_ALL": "C"},
                    cwd="/",
                    pass_fds=[descriptor],
                    start_new_session=True,
                    user=self._account.pw_uid if self._account else None,
                    group=self._account.pw_gid if self._account else None,
                    extra_groups=[] if self._account else None,
                ).returncode
        except PermissionError:
            raise Refusal(f"Postgres cannot run from {programs}: install it where every user can read it.") from None
        finally:
            os.close(descriptor)
        if failed:
            said = self._log.read_bytes()[start:].decode(errors="replace").strip()
            raise Refusal(f"The private database's {program} failed:\n{said}")
