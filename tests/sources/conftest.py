import itertools
from datetime import date
from textwrap import dedent

import pytest

from mhmodels.core import Refusal
from mhmodels.sources.contract import DATED_TABLES, PATIENTS, TABLES
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import LoadOptions

CUTOFF = date(2025, 3, 3)
BASE = {
    "patients.csv": "patient_id\nA\nB\nC\n",
    "crisis_events.csv": "id,patient_id,occurred_at\n1,A,2025-01-06\n",
}
RAW = [f"raw.{table.name}" for table in TABLES]
VERSIONS = [f"versions.{table.name}" for table in (PATIENTS, *DATED_TABLES)]
EVERYTHING = [*RAW, *VERSIONS, "ops.deleted_rows", "ops.changed_patients", "ops.rejects", "ops.cutoffs", "ops.loads"]


class Store:
    """Loads extracts that are written inline, and reads the result."""

    def __init__(self, warehouse, connection, folder):
        self.warehouse, self.connection = warehouse, connection
        self._folders = (folder / str(number) for number in itertools.count())

    def empty(self):
        self.connection.execute("; ".join(f"delete from {table}" for table in EVERYTHING))
        return self

    def write(self, files):
        """A name with no ending is a .csv. Content is text, bytes, or a function that writes to a path."""
        folder = next(self._folders)
        folder.mkdir()
        for name, content in files.items():
            path = folder / (name if "." in name else f"{name}.csv")
            path.parent.mkdir(parents=True, exist_ok=True)
            if callable(content):
                content(path)
            else:
                path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        return folder

    def load(self, files=None, *, as_of=CUTOFF, delta=None, allow=(), restate=None, **tables):
        """A first load gets three patients and a crisis event, unless it brings its own."""
        files = {**(files or {}), **tables}
        if not self.select("load_id from ops.loads"):
            named = {name.partition(".")[0].lower() for name in files}
            files |= {name: text for name, text in BASE.items() if name.partition(".")[0] not in named}
        return ingest(
            self.warehouse, self.write(files), LoadOptions(as_of=as_of, delta=delta, allow=allow, restate=restate)
        )

    def ingest(self, files, **options):
        """These files and no others."""
        return ingest(self.warehouse, self.write(files), LoadOptions(**{"as_of": CUTOFF} | options))

    def refusal(self, *arguments, **options):
        """The message of a load that must be refused, and must change nothing."""
        before = self.everything(EVERYTHING)
        with pytest.raises(Refusal) as refused:
            self.load(*arguments, **options)
        assert self.everything(EVERYTHING) == before
        return str(refused.value)

    def select(self, query):
        """Rows as tuples, or bare values if there is one column. Times come as text."""
        found = [
            tuple(str(cell).removesuffix(" 00:00:00") if isinstance(cell, date) else cell for cell in row)
            for row in self.connection.rows(f"select {query}")
        ]
        return [row[0] if len(row) == 1 else row for row in found]

    def everything(self, tables=RAW):
        return {table: sorted(self.select(f"t::text from {table} t")) for table in tables}


@pytest.fixture(scope="package")
def shared_store(new_warehouse, tmp_path_factory):
    warehouse = new_warehouse()
    with warehouse.connect() as connection:
        yield Store(warehouse, connection, tmp_path_factory.mktemp("extracts"))


@pytest.fixture
def store(shared_store):
    return shared_store.empty()
