import os
import shutil
import subprocess
from pathlib import Path

import polars as pl
import pytest
from psycopg2.extensions import parse_dsn

from mhmodels.core.weeks import WEEK
from mhmodels.features.export import export_features
from mhmodels.operations.going_live import go_live
from mhmodels.simulate import simulate
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import LoadOptions
from mhmodels.store import open_warehouse
from mhmodels.store.cluster import Cluster
from tests.mail import certificate, free_port
from tests.operations.readers import PASSWORD, check_what_is_seen, make_readers

pytestmark = pytest.mark.long


@pytest.mark.skipif(not shutil.which("isql"), reason="it needs unixODBC and psqlODBC")
def test_each_role_over_tcp_with_tls_through_psqlodbc(new_home):
    home, port = new_home(), free_port()
    data = home.folder / "postgres" / "data"
    for file in certificate(data):
        shutil.chown(file, data.owner())
    with (data / "pg_hba.conf").open("a") as rules:
        rules.write("hostssl all all 127.0.0.1/32 scram-sha-256\n")
    warehouse, cluster = open_warehouse(home.settings), Cluster(home.settings)
    analyst, member, team = make_readers(warehouse, cluster, "odbc")
    go_live(warehouse, "someone")
    # The owner reaches this cluster by a socket named after its port, so that has to move too.
    socket = Path(parse_dsn(warehouse.dsn)["host"])
    cluster.stop()
    (data / "postgresql.auto.conf").write_text(f"ssl = on\nlisten_addresses = '127.0.0.1'\nport = {port}\n")
    cluster._launch()
    (socket / ".s.PGSQL.5432").symlink_to(f".s.PGSQL.{port}")

    def through_odbc(role, mode="verify-full"):
        source = f"Driver=PostgreSQL Unicode;Server=localhost;Port={port};Database=mhmodels;"
        source += f"Uid={role};Pwd={PASSWORD};SSLmode={mode}"

        def ask(query):
            command, trusted = ["isql", "-b", "-v", "-d|", "-k", source], {"PGSSLROOTCERT": str(data / "server.crt")}
            done = subprocess.run(command, input=f"{query}\n", env=os.environ | trusted, capture_output=True, text=True)
            return None if "permission denied" in done.stdout + done.stderr else done.stdout.strip()

        return ask

    assert through_odbc(member)("select ssl::text from pg_stat_ssl where pid = pg_backend_pid()") == "true"
    assert "no encryption" in through_odbc(member, "disable")("select 1")
    check_what_is_seen(warehouse, team, through_odbc(analyst), through_odbc(member))
    assert len(through_odbc(member)("select * from risk.current_list").splitlines()) == 25


def test_26_weekly_deltas_give_the_features_of_one_load(new_warehouse, tmp_path):
    trust, (in_steps, at_once) = simulate(300, seed=8, years=3, cohort="relapse"), (new_warehouse(), new_warehouse())
    first = trust.as_of - 26 * WEEK
    trust.as_it_stood(first).write(tmp_path / "0", file_format="parquet")
    for week in range(1, 27):
        trust.as_it_stood(first + week * WEEK).delta(first + (week - 1) * WEEK).write(
            tmp_path / str(week), file_format="parquet"
        )
        # Each week also corrects one earlier contact and withdraws another.
        stored, file = (
            pl.read_parquet(tmp_path / "0" / "contacts.parquet").unique("id", maintain_order=True),
            tmp_path / str(week) / "contacts.parquet",
        )
        changes = stored.slice(2 * week, 2).with_columns(
            attendance=pl.lit("dna"),
            deleted=pl.Series([False, True]),
            recorded_at=pl.lit(first + week * WEEK - WEEK / 7),
        )
        pl.concat([pl.read_parquet(file), changes], how="diagonal_relaxed").write_parquet(file)
    reports = [ingest(in_steps, tmp_path / str(week)) for week in range(27)]
    for kind in "corrected", "withdrawn", "ended":
        assert sum(getattr(table.changes, kind) for report in reports for table in report.tables) >= 20

    shutil.copytree(tmp_path / "26", whole := tmp_path / "whole")
    for file in whole.glob("*.parquet"):
        rows = pl.concat(
            [pl.read_parquet(each) for week in range(27) if (each := tmp_path / str(week) / file.name).exists()],
            how="diagonal_relaxed",
        )
        (rows.unique("patient_id", keep="last") if file.stem == "patients" else rows).write_parquet(file)
    ingest(at_once, whole, LoadOptions(delta=False))
    for name, warehouse in ("steps", in_steps), ("once", at_once):
        export_features(warehouse, first, trust.as_of, tmp_path / f"{name}.parquet")
    # `patients` has no stamps, so only the series of loads knows when someone was widowed.
    features, in_one_load = (
        pl.read_parquet(tmp_path / f"{name}.parquet")
        .with_columns(marital_married=pl.col("marital_married") + pl.col("marital_widowed"))
        .drop("marital_widowed")
        for name in ("steps", "once")
    )
    assert features.height > 5000
    assert features.equals(in_one_load)
