import signal
import subprocess
import sys
import time

import pytest

from mhmodels.core import Refusal, progress
from mhmodels.core.failures import explain
from mhmodels.core.interrupts import watch_signals
from mhmodels.core.settings import Settings, read_settings
from mhmodels.store import Lock
from tests.conftest import environment_of, table


@pytest.mark.parametrize(
    ("name", "text"), [("LIST_SIZE", "many"), ("TIMEZONE", "Europe/Atlantis"), ("SCORE_OPTEDOUT", "false")]
)
def test_a_bad_setting_is_named(monkeypatch, name, text):
    monkeypatch.setenv(f"MHMODELS_{name}", text)
    with pytest.raises(Refusal, match=f"MHMODELS_{name}"):
        read_settings()


def test_sql_prints_csv_and_fails_without_a_traceback(warehouse, command):
    printed = command(warehouse, "sql", "select '007' as id, 'a,\"b\"' as note, null as gap, '100%' as share")
    assert printed.stdout == 'id,note,gap,share\n007,"a,""b""",,100%\n'
    failed = command(warehouse, "sql", "select * from nowhere")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert failed.stderr == 'Error: the database said: relation "nowhere" does not exist\n'


@pytest.mark.parametrize("arguments", [["build"], ["check"], ["train"], ["score"]])
def test_commands_before_any_load_say_what_to_do(warehouse, command, arguments):
    failed = command(warehouse, *arguments)
    assert failed.returncode == 1
    assert "mhmodels ingest" in failed.stderr
    assert "Traceback" not in failed.stderr


def test_an_unforeseen_failure_is_placed_without_its_message():
    with pytest.raises(ValueError) as failure:
        int("canary")
    assert "ValueError at" in explain(failure.value)
    assert "canary" not in explain(failure.value)


def test_help_imports_no_heavy_library():
    program = "import sys, mhmodels.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "typer" in loaded
    assert not {"numpy", "polars", "pydantic", "psycopg2", "sqlalchemy", "torch", "airflow"} & set(loaded)


def test_a_wrong_place_for_the_report_is_refused_before_the_work(warehouse, command, tmp_path):
    assert "There is no folder" in command(warehouse, "evaluate", "--out", tmp_path / "gone" / "study.html").stderr


def test_a_file_in_a_folders_way_says_what_to_check(tmp_path):
    (tmp_path / "home").touch()
    with pytest.raises(OSError) as failure:
        Settings(home=tmp_path / "home").folder()
    assert explain(failure.value).endswith("That must be a folder. Check the path, or MHMODELS_HOME.")


def test_ctrl_c_stops_a_query_that_is_running(warehouse):
    arguments = [sys.executable, "-m", "mhmodels", "sql", "select pg_sleep(600)"]
    sleeping = "select pid from pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()"
    with subprocess.Popen(
        arguments,
        env=environment_of(warehouse),
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    ) as process:
        while not table(warehouse, sleeping) and process.poll() is None:
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].startswith("Stopped.")
    assert process.returncode == 130
    assert not table(warehouse, sleeping)


def test_a_time_limit_like_airflows_stops_a_wait_for_a_lock(warehouse):
    def out_of_time(*_):
        raise TimeoutError

    earlier = signal.signal(signal.SIGALRM, out_of_time)
    with warehouse.connect() as one, warehouse.connect() as two, one.advisory_lock(Lock.DATA), watch_signals():
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        with pytest.raises(TimeoutError), two.advisory_lock(Lock.DATA):
            pass
    signal.signal(signal.SIGALRM, earlier)


def test_long_work_says_how_far_it_is_in_a_log(monkeypatch):
    monkeypatch.setattr(progress, "LOG_SECONDS", 0.01)
    monkeypatch.setattr(progress, "say", (said := []).append)
    with progress.bar("Working", 4) as advance:
        advance(1)
        for _ in range(1000):
            time.sleep(0.01 * ("25%" not in said[-1]))
    assert said[0] == "Working ..."
    assert said[-1] == "Working: 0 min, 25% done"
