import io
from dataclasses import replace

import pytest
from alembic import command
from alembic.config import Config
from psycopg2.extensions import parse_dsn
from sqlalchemy import NullPool, create_engine

from mhmodels.core.settings import Settings
from mhmodels.store import Warehouse, open_warehouse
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


@pytest.mark.parametrize("released", ["0004", "0009"])
def test_a_released_database_opens_whole_and_its_analysts_still_read_it(
    released, cluster, last_week_published, tmp_path
):
    name = f"format_{released}"
    cluster.create_database(name)
    old = Warehouse(Settings(home=tmp_path, database_url=cluster.dsn(name)), cluster.dsn(name))
    change(old, "create schema ops")
    with create_engine("postgresql+psycopg2://", connect_args=parse_dsn(old.dsn), poolclass=NullPool).begin() as bound:
        config = Config(attributes={"connection": bound})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, released)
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
