import json
import os
import subprocess
import sys

import pytest

from mhmodels.cli.messages import describe
from mhmodels.core.weeks import WEEK
from mhmodels.operations.demo import SMALL_ENCODER
from mhmodels.operations.status import status
from mhmodels.store import Warehouse
from mhmodels.store.cluster import Cluster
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
        ["alerts", "inbox", "list_deadline", "monthly_retraining", "note_classifiers", "weekly_list"],
        {},
        [],
    ], done.stderr


def test_a_new_dag_waits_for_its_next_run(home):
    program = """
from datetime import UTC, datetime, timedelta
from airflow.serialization.encoders import coerce_to_core_timetable
from airflow.timetables.base import TimeRestriction
from mhmodels.operations.airflow.tasks import cron
now = datetime.now(UTC)
due = now - timedelta(days=2)
timetable = coerce_to_core_timetable(cron(f"0 12 {due.day} {due.month} *"))
first = timetable.next_dagrun_info(last_automated_data_interval=None, restriction=TimeRestriction(None, None, False))
print(first.run_after > now)
"""
    environment = environment_of(home) | {"AIRFLOW_HOME": str(home.settings.home / "parsing")}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1:] == ["True"], done.stderr


def test_the_weekly_dag_refuses_a_week_beyond_the_data_and_publishes_one_within_it(home, trust, tmp_path):
    trust.delta(trust.as_of - WEEK).write(tmp_path)
    beyond = json.dumps({"extract": str(tmp_path), "week": str(trust.as_of + WEEK)})
    with mail_server(busy=1) as (mails, alerting):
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
    passed = {str(row.value) for row in airflow_table(home, "select value from xcom_v2 where key != 'result'")}
    assert passed == {str(trust.as_of), "2", "{'followed': ['score']}"}
    failed, published = (row.content for row in airflow_table(home, "table dag_run_note order by created_at"))
    assert "after the cut-off" in failed
    assert "encode_new_notes is skipped" in published and "Published week 2026-03-02" in published
    said = (
        stale.stdout + stale.stderr + done.stdout + done.stderr + str(airflow_table(home, "select value from xcom_v2"))
    )
    assert not [patient for patient in trust.tables["patients"]["patient_id"] if patient in said]


@pytest.mark.long
def test_a_failed_check_is_waived_from_the_runs_form_and_a_past_week_does_not_hide_it(home, trust):
    """It follows the test that publishes the week."""
    change(home, """update ops.checks set findings = '{"week_missing:notes": "few"}' where week = %s""", trust.as_of)
    assert airflow(home, "dags", "test", "weekly_list").returncode != 0
    past = airflow(home, "dags", "test", "weekly_list", "--conf", json.dumps({"week": str(trust.as_of - 3 * WEEK)}))
    assert past.returncode == 0, past.stdout[-4000:]
    assert "the latest run of weekly_list, at task check" in describe(status(home.settings))
    waiver = json.dumps({"waive": "week_missing:notes", "reason": "A migration"})
    assert airflow(home, "dags", "test", "weekly_list", "--conf", waiver).returncode == 0
    assert table(home, "select reason from ops.waivers") == [("A migration",)]
    assert "the latest run" not in describe(status(home.settings))


def test_an_alert_that_the_server_did_not_take_is_sent_later_and_once(home, tmp_path):
    change(home, "insert into ops.alerts (alert_key, subject, body) values ('a', 'an earlier alert', '<b>Text</b>')")
    assert "1 alert could not be mailed" in describe(status(home.settings))
    with mail_server(tls_in=tmp_path) as (mails, alerting):
        assert airflow(home, "dags", "test", "alerts", **alerting).returncode == 0
    assert ["an earlier alert <p>&lt;b&gt;Text" in mail for mail in mails] == [True]
    assert not table(home, "select * from ops.alerts where sent_at is null")


def test_the_forms_take_their_own_defaults_and_refuse_a_wrong_model_at_once(tmp_path):
    program = """
from mhmodels.bundled import DAGS
from airflow.dag_processing.dagbag import DagBag
bag = DagBag(DAGS)
for name in "monthly_retraining", "note_classifiers":
    for given in None, "", "Fusion", " fusion, fusion", "fusoin", "fusion,xgb":
        try:
            bag.dags[name].params.get_param("models").resolve(given)
            print("taken")
        except Exception:
            print("refused")
"""
    environment = os.environ | {"AIRFLOW_HOME": str(tmp_path), "AIRFLOW__CORE__LOAD_EXAMPLES": "false"}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert done.stdout.split()[-12:] == (["taken"] * 4 + ["refused"] * 2) * 2, done.stderr


def test_the_monthly_dag_trains_challengers_on_the_gpu_queue(home):
    change(home, "update raw.notes set text = 'Seen today.'")
    before = len(table(home, "select model from ops.models"))
    done = airflow(home, "dags", "test", "monthly_retraining", "--conf", json.dumps({"models": "logreg5", "trials": 0}))
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    assert len(table(home, "select model from ops.models")) == before + 1
    queues = dict(airflow_table(home, "select task_id, queue from task_instance where dag_id = 'monthly_retraining'"))
    assert queues == {
        "check": "default",
        "plan": "default",
        "encode": "gpu",
        "tune": "gpu",
        "train": "gpu",
        "train_other_tasks": "gpu",
    }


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
from mhmodels.operations.airflow.tasks import week_of_run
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
