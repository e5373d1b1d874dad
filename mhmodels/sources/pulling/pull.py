"""Runs the queries, and writes their results as an extract."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

import polars as pl
from sqlalchemy import Connection, Engine, NullPool, create_engine, exc, make_url

from mhmodels.core import Refusal, progress
from mhmodels.core.files import atomic_folder
from mhmodels.core.settings import Settings
from mhmodels.sources.parsing.times import read_times
from mhmodels.sources.pulling.queries import AS_OF, templates, write_query
from mhmodels.sources.readers.folder import MANIFEST
from mhmodels.sources.readers.text import open_text

# Every query then reads the same snapshot, and can change nothing.
_SNAPSHOT = {
    "postgresql": "set transaction isolation level repeatable read, read only",
    "sqlite": "pragma query_only = on",
}


@dataclass(frozen=True)
class Pulled:
    folder: Path
    as_of: date | None
    rows: Mapping[str, int]  # by table


def pull(
    settings: Settings,
    url: str | None,
    queries: Path | None,
    out: Path | None,
    *,
    as_of: date | None = None,
    delta: bool = False,
) -> Pulled:
    """Run each query, and write the results as an extract, whose folder appears whole or not at all."""
    texts = _read_queries(queries or settings.folder("queries"))
    if not url:
        raise Refusal("Set MHMODELS_PULL_URL to the trust's warehouse, such as postgresql://USER@HOST/DATABASE.")
    out = (out or settings.folder("extracts") / f"{datetime.now(settings.timezone):%Y-%m-%d-%H%M%S}").resolve()
    name, rows = None, {}
    try:
        with atomic_folder(out) as draft, _engine(url).connect() as connection:
            if snapshot := _SNAPSHOT.get(connection.dialect.name):
                connection.exec_driver_sql(snapshot)
            if (query := texts.pop(name := AS_OF, None)) and not as_of:
                as_of = _cutoff(connection, query, settings)
            for name, query in texts.items():
                with progress.bar(f"Running {name}.sql") as advance:
                    rows[name] = write_query(connection, query, draft / f"{name}.parquet", advance)
            (draft / MANIFEST).write_text(json.dumps({"as_of": as_of and str(as_of), "delta": delta}))
    except exc.DBAPIError as error:
        raise Refusal(f"{f'{name}.sql failed' if name else 'Cannot reach the warehouse'}: {_cause(error)}") from None
    return Pulled(out, as_of, rows)


def _read_queries(folder: Path) -> dict[str, str]:
    folder.mkdir(parents=True, exist_ok=True)
    texts = {}
    for file in sorted(folder.glob("[!.~]*.[sS][qQ][lL]")):
        with open_text(file, lambda _: None, None) as text:
            texts[file.stem] = text.read(file.stat().st_size).lstrip("\ufeff").strip().removesuffix(";")
    if texts.keys() <= {AS_OF}:
        for name, template in templates():
            if not (folder / name).exists():
                (folder / name).write_text(template)
        raise Refusal(f"{folder} has no query yet. It now has a template for each table: edit one, and rename it .sql.")
    return texts


def _engine(url: str) -> Engine:
    try:
        parsed = make_url(re.sub("^postgres:", "postgresql:", url))
        if parsed.get_backend_name() == "sqlite" and not Path(parsed.database or "").is_file():
            raise Refusal(f"The SQLite file {parsed.database} is missing.")
        return create_engine(parsed, poolclass=NullPool)
    except exc.ArgumentError, ValueError:  # the message could quote the password
        raise Refusal("The URL is not a SQLAlchemy one, such as postgresql://USER@HOST/DATABASE.") from None
    except ImportError as error:
        if "libodbc" in str(error):
            raise Refusal(
                "pyodbc needs unixODBC, which is not installed. Install it (`apt install unixodbc`, "
                "`dnf install unixODBC` or `brew install unixodbc`), and then your database's ODBC driver."
            ) from None
        raise Refusal(f"That database needs a driver which is not installed: {error.name}.") from None


def _cutoff(connection: Connection, query: str, settings: Settings) -> date:
    given = pl.Series([str(connection.exec_driver_sql(query, execution_options={"no_parameters": True}).scalar())])
    read = read_times(given, settings.timezone.key, settings.today().year)[0]
    if read is None:
        raise Refusal(f"{AS_OF}.sql must give one date.")
    return read.date()


def _cause(error: exc.DBAPIError) -> str:
    """Describe a database error, without the message of one about a value, which would quote it."""
    said = str(error.orig).strip().partition("\n")[0]
    if isinstance(error, exc.DataError) or re.search(r"conver|decode|truncat|invalid input", said, re.IGNORECASE):
        return "a value could not be converted. Run the query in the database's own client to see which."
    return said
