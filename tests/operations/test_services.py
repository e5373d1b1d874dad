"""Airflow as it really runs: with a scheduler and an executor, on one machine and on Celery."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection

import psutil
import pytest

from mhmodels.operations.weekly import has_notes_to_encode
from mhmodels.store import Warehouse, open_warehouse
from mhmodels.store.cluster import Cluster
from tests.conftest import change, table
from tests.mail import free_port, mail_server
from tests.operations.conftest import CANARY

pytestmark = pytest.mark.long
RETRAINING = {"models": "struct_xgb,struct_dnn", "trials": 2}
SCORES = "select patient_id, model, probability from risk.scores where week = '2026-03-02' order by 1, 2"


class Airflow:
    def __init__(self, home, **environment):
        self.home, self.port, self.token = home, free_port(), None
        self.environment = {
            "MHMODELS_PORT": str(self.port),
            "MHMODELS_WEB_PORT": str(free_port()),
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "true",
        } | environment

    def up(self):
        said = self.home.run("up", **self.environment)
        password = (self.home.folder / "airflow" / "password").read_text()
        assert password not in said
        assert (
            self.ask("GET", "/api/v2/dags")[0]
            == self.ask("POST", "/auth/token", username="admin", password="admin")[0]
            == 401
        )
        self.token = self.ask("POST", "/auth/token", username="admin", password=password)[1]["access_token"]
        until(lambda: len(self.table("select dag_id from dag")) == 6)
        return password

    def ask(self, method, path, **body):
        server = HTTPConnection("127.0.0.1", self.port, timeout=60)
        headers = {"Content-Type": "application/json"} | (
            {"Authorization": f"Bearer {self.token}"} if self.token else {}
        )
        server.request(method, path, json.dumps(body) if body else None, headers)
        answer = server.getresponse()
        return answer.status, json.loads(answer.read())

    def table(self, query):
        return table(Warehouse(self.home.settings, Cluster(self.home.settings).dsn("airflow")), query)

    def trigger(self, dag, **conf):
        self.ask("PATCH", f"/api/v2/dags/{dag}", is_paused=False)
        status, run = self.ask("POST", f"/api/v2/dags/{dag}/dagRuns", logical_date=None, conf=conf)
        assert status == 200, run
        return self.ended(f"run_id = '{run['dag_run_id']}'")

    def ended(self, which):
        return until(lambda: self.table(f"select state from dag_run where {which} and end_date is not null"))[0].state


def until(found, seconds=600):
    deadline = time.monotonic() + seconds
    while not (result := found()):
        assert time.monotonic() < deadline
        time.sleep(2)
    return result


def processes_of(home):
    return [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(home.folder)]


def test_an_extract_in_the_inbox_leads_to_a_list_and_a_failure_to_an_alert(new_home):
    home = new_home()
    with mail_server() as (mails, alerting):
        airflow = Airflow(home, **alerting)
        password, warehouse = airflow.up(), open_warehouse(home.settings)
        listening = {
            link.laddr.ip for each in processes_of(home) for link in each.net_connections() if link.status == "LISTEN"
        }
        assert listening == {"127.0.0.1"}

        shutil.copytree(home.delta, home.folder / "inbox" / "monday")
        (refused := home.folder / "inbox" / "next monday").mkdir()
        (refused / "manifest.json").write_text('{"as_of": "2026-03-09"}')
        for dag in "weekly_list", "inbox":
            airflow.ask("PATCH", f"/api/v2/dags/{dag}", is_paused=False)
        assert airflow.ended("run_type = 'asset_triggered'") == "success"
        assert table(warehouse, SCORES)
        assert airflow.ended("dag_id = 'inbox'") == airflow.trigger("inbox") == "failed"
        assert len([mail for mail in mails if "inbox was refused" in mail]) == 1

        period = {"from_date": "2026-02-16T00:00:00Z", "to_date": "2026-02-17T00:00:00Z"}
        assert airflow.ask("POST", "/api/v2/backfills", dag_id="weekly_list", **period)[0] == 200
        assert airflow.ended("run_type = 'backfill'") == "success"
        assert len(table(warehouse, "select week from risk.runs where status = 'published'")) == 3

        assert airflow.trigger("list_deadline", week="2026-03-02") == "success"
        assert airflow.trigger("list_deadline") == "failed"  # the simulated trust's weeks are all past
        assert until(lambda: [mail for mail in mails if "list_deadline.list_is_out failed" in mail])
    with home.start("status", **airflow.environment) as process:
        said = process.communicate()[0]
    assert "the latest run of list_deadline" in said
    assert f"up at http://127.0.0.1:{airflow.environment['MHMODELS_WEB_PORT']}" in said
    assert CANARY not in str([mails, airflow.table("select value from xcom_v2")])
    home.run("down")
    assert not processes_of(home)
    logs = [file.read_text() for file in home.folder.rglob("*.log")]
    assert len(logs) > 15
    lines = [line for log in logs for line in log.splitlines() if '"Building the features' in line]
    assert lines and all('"level":"info"' in line for line in lines)
    assert [log for log in logs if "There is no list for week" in log]
    assert not [log for log in logs if CANARY in log or password in log]
    assert home.hosts() <= {"127.0.0.1", "localhost", socket.gethostname()}


@contextmanager
def serving(process):
    with process:
        try:
            yield
        finally:
            for each in [*psutil.Process(process.pid).children(recursive=True), process]:
                each.kill()


@pytest.mark.skipif(not shutil.which("redis-server"), reason="it needs redis-server")
def test_two_celery_workers_give_the_same_scores_as_one_machine(new_home, tmp_path):
    alone, home, port = new_home(), new_home(), free_port()
    for each in alone, home:
        each.run("ingest", each.delta)
    alone.run("train", "--models", RETRAINING["models"], "--trials", RETRAINING["trials"])
    alone.run("score")
    cluster = Cluster(home.settings)
    airflow = Airflow(
        home,
        MHMODELS_SHARDS="2",
        AIRFLOW__CORE__EXECUTOR="CeleryExecutor",
        AIRFLOW__CELERY__BROKER_URL=f"redis://127.0.0.1:{port}/0",
        AIRFLOW__CELERY__RESULT_BACKEND=f"redis://127.0.0.1:{port}/1",
    )
    with ExitStack() as stack:
        redis = ["redis-server", "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
        stack.enter_context(serving(subprocess.Popen(redis, stdout=subprocess.DEVNULL)))
        airflow.up()

        def start_worker(queue):
            """Each has a home of its own, and shares only the database and the models."""
            (own := tmp_path / queue).mkdir()
            (own / "models").symlink_to(home.folder / "models")
            environment = airflow.environment | {
                "MHMODELS_HOME": str(own),
                "MHMODELS_DATABASE_URL": cluster.dsn(),
                "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": "sqlite:////dev/null",
            }
            options = ("--queues", queue, "--concurrency", 2, "--celery-hostname", queue, "--skip-serve-logs")
            return serving(home.start("airflow", "celery", "worker", *options, log=own / "worker.out", **environment))

        def run_with_a_new_note(words):
            change(warehouse, "update raw.notes set text = %s where id = (select min(id) from raw.notes)", words)
            assert airflow.trigger("weekly_list") == "success"
            assert not has_notes_to_encode(warehouse)
            query = "select state from task_instance where task_id = 'encode_new_notes' order by run_id desc limit 1"
            return airflow.table(query)[0].state

        stack.enter_context(start_worker("default"))
        with start_worker("gpu"):
            assert airflow.trigger("monthly_retraining", **RETRAINING) == "success"
            assert airflow.trigger("weekly_list") == "success"
            # As if a model in use read vectors.
            reads = "jsonb_build_object('encoder', (select to_jsonb(encoders) from vectors.encoders))"
            warehouse = open_warehouse(home.settings)
            change(warehouse, f"update ops.models set card = card || {reads} where model = 'logreg5'")
            assert run_with_a_new_note("Seen today.") == "success"
        assert run_with_a_new_note("Seen again.") == "skipped"  # and no ten minutes' wait for the missing worker
    ran = {
        queue: {file.name.removeprefix("task_id=") for file in (tmp_path / queue).rglob("task_id=*")}
        for queue in ("default", "gpu")
    }
    assert ran["gpu"] >= {"encode", "tune", "train", "encode_new_notes"}
    assert ran["gpu"].isdisjoint(ran["default"])
    assert "score" in ran["default"]
    mapped = {(folder.parent.name, folder.name) for folder in (tmp_path / "gpu").rglob("map_index=*")}
    assert mapped == {(f"task_id={task}", f"map_index={index}") for task in ("encode", "tune") for index in (0, 1)}
    assert table(open_warehouse(home.settings), SCORES) == table(open_warehouse(alone.settings), SCORES)
    home.run("down")
