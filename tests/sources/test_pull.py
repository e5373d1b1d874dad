import sqlite3
from contextlib import closing
from datetime import date

import polars as pl
import pytest
from psycopg2.extensions import parse_dsn
from sqlalchemy import URL

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.sources.ingest import ingest
from mhmodels.sources.pulling.pull import pull
from tests.conftest import change

NOTE = 'Canary said "100% fine";\nthen | left, at 10:30. :name'
SOURCE = f"""
    create table clients (id text, born date, opted_out boolean);
    create table events (id integer, client text, at timestamp, severity numeric(9, 3), words text);
    insert into clients values ('007', '1980-02-01', true), ('7', null, null);
    insert into events values (1, '007', '2025-01-05 23:59:59.999', 2, '{NOTE}'), (2, '7', '2025-01-06', null, null)
"""
QUERIES = {
    "patients": "select id as patient_id, born as birth_date, opted_out from clients;",
    "crisis_events": "select id, client as patient_id, at as occurred_at, severity from events",
    "notes": "select id, client as patient_id, at as written_at, words as text from events where words like '%:name%'",
    "contacts": "select client as patient_id, at as occurred_at from events where id < 0",
    "as_of": "select max(at) from events",
}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def url(request, new_warehouse, tmp_path_factory):
    if request.param == "sqlite":
        with closing(sqlite3.connect(file := tmp_path_factory.mktemp("source") / "ehr.db")) as connection:
            connection.executescript(SOURCE)
        return f"sqlite:///{file}"
    change(source := new_warehouse(), SOURCE)
    given = parse_dsn(source.dsn)
    made = URL.create(
        "postgresql", given["user"], given["password"], database=given["dbname"], query={"host": given["host"]}
    )
    return made.render_as_string(hide_password=False)


def queries(store, **changed):
    return store.write({f"{name}.sql": query.encode("utf-16") for name, query in (QUERIES | changed).items()})


def test_what_is_pulled_loads_as_it_was(store, url, tmp_path):
    said = describe(pull(store.warehouse.settings, url, queries(store), tmp_path / "extract"))
    report = ingest(store.warehouse, tmp_path / "extract")
    assert (report.as_of, report.as_of_guessed) == (date(2025, 1, 6), False)
    assert store.select("patient_id, birth_date, opted_out from raw.patients order by 1") == [
        ("007", "1980-02-01", True),
        ("7", None, None),
    ]
    assert store.select("occurred_at, severity from raw.crisis_events order by id") == [
        ("2025-01-05 23:59:59", 2),
        ("2025-01-06", None),
    ]
    assert store.select("text from raw.notes") == [NOTE]
    assert "Canary" not in said
    with pytest.raises(Refusal, match="is there already"):
        pull(store.warehouse.settings, url, queries(store), tmp_path / "extract")


@pytest.mark.parametrize("query", ["select missing from events", "delete from events returning id"])
def test_a_failed_query_leaves_no_extract_and_changes_nothing(store, url, tmp_path, query):
    with pytest.raises(Refusal, match=r"notes\.sql failed") as refused:
        pull(store.warehouse.settings, url, queries(store, notes=query), tmp_path / "extract")
    assert "Canary" not in str(refused.value)
    assert not list(tmp_path.iterdir())
    assert " 2 rows" in describe(pull(store.warehouse.settings, url, queries(store), tmp_path / "extract"))


def test_a_missing_unixodbc_is_named(store, tmp_path, monkeypatch):
    (tmp_path / "pyodbc.py").write_text('raise ImportError("libodbc.so.2: cannot open shared object file")')
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(Refusal, match="needs unixODBC"):
        pull(store.warehouse.settings, "mssql+pyodbc://@warehouse/ehr", queries(store), tmp_path / "extract")


def test_with_no_queries_it_writes_templates_that_are_sql(store, tmp_path):
    with pytest.raises(Refusal, match="template for each table"):
        pull(store.warehouse.settings, "sqlite://", tmp_path, None)
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("create table your_contacts (id)")
        found = connection.execute((tmp_path / "contacts.sql.example").read_text())
    assert [column[0] for column in found.description][:3] == ["id", "patient_id", "occurred_at"]


def test_a_numeric_id_is_written_with_no_decimal_places(store, url, tmp_path):
    pull(
        store.warehouse.settings,
        url,
        queries(store, numbers="select severity * 50, severity / 0.8 as b from events"),
        tmp_path / "extract",
    )
    assert pl.read_parquet(tmp_path / "extract" / "numbers.parquet").row(0) == ("100", "2.5")
