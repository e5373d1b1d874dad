import json
import os
import subprocess
import sys

import pytest

from mhmodels.steps.demo import SMALL_ENCODER
from mhmodels.warehouse.cluster import Cluster
from mhmodels.warehouse.connection import Warehouse
from mhmodels.weeks import WEEK
from tests.conftest import change, environment_of, table
from tests.mail import mail_server


@pytest.fixture(scope="module")
def home(last_week_published, copy_of):
    warehouse = copy_of(last_week_published, encoder=SMALL_ENCODER)
    assert airflow(warehouse, "db", "migrate").returncode == 0
    yield warehouse
    Cluster(warehouse.settings).stop()


def airflow(warehouse, *arguments, **others):
    command = [sys.executable, "-m", "mhmodels", "airflow", *arguments]
    return subprocess.run(command, env=environment_of(warehouse) | others, capture_output=True, text=True)


def airflow_table(warehouse, query):
    return table(Warehouse(warehouse.settings, Cluster(warehouse.settings).dsn("airflow")), query)


def test_the_dags_load_without_any_model_library(home):
    program = """
import json, os, sys
from mhmodels.bundled import DAGS
from airflow.dag_processing.dagbag import DagBag
bag = DagBag(DAGS)
heavy = [name for name in ("torch", "xgboost", "sklearn", "polars") if name in sys.modules]
print(json.dumps([sorted(bag.dags), bag.import_errors, heavy]))
"""
    environment = environment_of(home) | {
        "AIRFLOW_HOME": str(home.settings.home / "parsing"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
    }
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert json.loads(done.stdout.splitlines()[-1]) == [
        ["inbox", "list_deadline", "monthly_retraining", "note_classifiers", "weekly_list"],
        {},
        [],
    ], done.stderr


def test_the_weekly_dag_refuses_a_week_beyond_the_data_and_publishes_one_within_it(home, trust, tmp_path):
    trust.delta(trust.as_of - WEEK).write(tmp_path)
    beyond = json.dumps({"extract": str(tmp_path), "week": str(trust.as_of + WEEK)})
    with mail_server() as (mails, alerting):
        stale = airflow(home, "dags", "test", "weekly_list", "--conf", beyond, **alerting)
    assert ["safety@localhost'] mhmodels: weekly_list.fix_week failed" in mail for mail in mails] == [True]
    assert stale.returncode != 0
    assert "after the cut-off" in stale.stdout + stale.stderr

    done = airflow(home, "dags", "test", "weekly_list", "--conf", json.dumps({"extract": str(tmp_path)}))
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    assert table(home, "select week, status from risk.runs order by 1") == [
        (trust.as_of - WEEK, "published"),
        (trust.as_of, "published"),
    ]
    assert {row.value for row in airflow_table(home, "select value from xcom_v2")} == {str(trust.as_of), 2}
    said = stale.stdout + stale.stderr + done.stdout + done.stderr
    assert not [patient for patient in trust.tables["patients"]["patient_id"] if patient in said]


def test_the_monthly_dag_trains_challengers_on_the_gpu_queue(home):
    change(home, "update raw.notes set text = 'Seen today.'")
    before = len(table(home, "select model from ops.models"))
    done = airflow(home, "dags", "test", "monthly_retraining", "--conf", json.dumps({"models": "logreg5", "trials": 0}))
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    assert len(table(home, "select model from ops.models")) == before + 1
    queues = dict(airflow_table(home, "select task_id, queue from task_instance where dag_id = 'monthly_retraining'"))
    assert queues == {"check": "default", "plan": "default", "encode": "gpu", "tune": "gpu", "train": "gpu"}


def test_the_note_classifiers_dag_trains_and_scores_on_the_gpu_queue(home):
    change(home, "update raw.notes set text = 'Seen today, with anxiety. ' || id")
    done = airflow(home, "dags", "test", "note_classifiers", "--conf", json.dumps({"models": "keyword"}))
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    assert table(home, "select count(distinct diagnosis_group) from risk.diagnosis_suggestions") == [(8,)]
    queues = dict(airflow_table(home, "select task_id, queue from task_instance where dag_id = 'note_classifiers'"))
    assert queues == {"train": "gpu", "score": "gpu"}


def test_each_kind_of_run_finds_its_week_from_what_airflow_gives_it(tmp_path):
    """The timetable's run is on the Monday after the clocks go forward. Manual and asset runs have no logical date."""
    program = """
from types import SimpleNamespace as Run
import pendulum
from airflow.sdk.execution_time.context import set_current_context
from airflow.timetables.base import TimeRestriction
from airflow.timetables.trigger import CronTriggerTimetable
from mhmodels.scheduling.tasks import week_of_run
due = CronTriggerTimetable("0 0 * * MON", timezone="Europe/London").next_dagrun_info(
    last_automated_data_interval=None, restriction=TimeRestriction(pendulum.datetime(2026, 3, 25), None, True)
)
for kind, logical, week in (
    ("scheduled", due.logical_date, None), ("backfill", None, None), ("manual", None, "2026-02-02"),
    ("manual", None, None), ("asset_triggered", None, None),
):
    run = Run(run_type=kind, logical_date=logical, run_after=due.run_after)
    with set_current_context({"dag_run": run, "params": {"week": week}}):
        print(week_of_run())
"""
    environment = os.environ | {"AIRFLOW_HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert done.stdout.split()[-5:] == ["2026-03-30", "2026-03-30", "2026-02-02", "None", "None"], done.stderr
