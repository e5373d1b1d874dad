import io
from dataclasses import replace

import pytest
from alembic import command
from alembic.config import Config
from psycopg2.extensions import parse_dsn
from sqlalchemy import NullPool, create_engine

from mhmodels.core.settings import Settings
from mhmodels.store import ModelKind, Registry, Warehouse, open_warehouse
from mhmodels.store.cluster import ADMIN
from mhmodels.store.migrate import MIGRATIONS
from tests.conftest import change, table

COLUMNS = """
    select table_schema || '.' || table_name, string_agg(quote_ident(column_name), ', ')
    from information_schema.columns join information_schema.tables using (table_schema, table_name)
    where table_schema in ('raw', 'ops', 'vectors', 'risk', 'risk_archive') and table_type = 'BASE TABLE'
        and is_generated = 'NEVER' and table_name != 'alembic_version'
    group by 1
"""


def contents(warehouse, tables):
    query = "select count(*), sum(hashtext(row({})::text)) from {}"
    return {name: table(warehouse, query.format(columns, name)) for name, columns in tables.items()}


def database_of_format(released, name, cluster, tmp_path):
    cluster.create_database(name)
    old = Warehouse(Settings(home=tmp_path, database_url=cluster.dsn(name)), cluster.dsn(name))
    change(old, "create schema ops")
    with create_engine("postgresql+psycopg2://", connect_args=parse_dsn(old.dsn), poolclass=NullPool).begin() as bound:
        config = Config(attributes={"connection": bound})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, released)
    return old


@pytest.mark.parametrize("released", ["0004", "0009"])
def test_a_released_database_opens_whole_and_its_analysts_still_read_it(
    released, cluster, last_week_published, tmp_path
):
    name = f"format_{released}"
    old = database_of_format(released, name, cluster, tmp_path)
    tables, admin = dict(table(old, COLUMNS)), replace(old, dsn=cluster.dsn(name, ADMIN))
    with last_week_published.connect() as source, admin.connect() as target:
        target.execute("set session_replication_role = replica")  # so that the tables can be filled in any order
        for each, columns in tables.items():
            source.cursor().copy_expert(f"copy (select {columns} from {each}) to stdout", copied := io.StringIO())
            target.cursor().copy_expert(f"copy {each} ({columns}) from stdin", io.StringIO(copied.getvalue()))
        target.execute(f"create role {name}; grant usage on schema risk to {name}")
        target.execute(f"grant select on all tables in schema risk to {name}")
    before = contents(old, tables)

    assert contents(open_warehouse(old.settings), tables) == before
    with admin.connect() as connection:
        assert connection.rows("select * from risk.current_list")
        connection.execute(f"set role {name}")
        for each in "risk.runs", "risk.scores", "risk.crisis_list", "risk.reasons":
            assert connection.value(f"select count(*) from {each}") == before[each][0][0] > 0


def test_the_note_classifiers_and_cards_of_format_0009_join_the_registry(cluster, tmp_path):
    old = database_of_format("0009", "registry_0009", cluster, tmp_path)
    change(
        old,
        """
        insert into ops.loads values (default, now(), '2026-03-02', false, false, false, '', '{}');
        insert into ops.builds (load_id, project_hash, code_lists) values (1, '', '{}');
        insert into ops.models values ('m', 'fusion', now(), 1, '2026-01-05', '', '{"split": {"fit": 1, "gate": 3}}');
        insert into ops.promotions (model_version, is_rollback, reason) values ('m', false, '');
        insert into ops.note_models
        select name, 'fusion', now(), now() - ago, '', '{"data_cutoff": "2026-03-02"}'
        from (values ('chosen', interval '1 day'), ('earlier', '2 days'), ('never', null)) as models (name, ago)
        """,
    )
    with open_warehouse(old.settings).connect() as connection:
        crisis, notes = Registry(connection), Registry(connection, ModelKind.NOTES)
        assert (crisis.champion().model_version, notes.champion().model_version) == ("m", "chosen")
        assert (len(crisis.versions()), len(notes.versions())) == (1, 3)
        assert crisis.champion().card["split"] == {"train": 1, "test": 3}
        assert connection.rows("select model_version from ops.promotions") == [("m",)]
        assert crisis.task == crisis.champion().task == "relapse"
