"""What `status` says of Airflow and the checks, wherever Airflow runs."""

from datetime import datetime, time

import pytest

from mhmodels.cli.messages import describe
from mhmodels.core.weeks import WEEK
from mhmodels.features.checks.check import check
from mhmodels.operations import heartbeat
from mhmodels.operations.status import queue_alerts, status
from tests.conftest import change, table


@pytest.fixture
def home(last_week_published, copy_of):
    return copy_of(last_week_published, alert_to="data@localhost")


def midweek(warehouse):
    return status(warehouse.settings, datetime(2026, 2, 25, 12))


def test_airflow_is_critical_once_it_is_stopped_or_silent(home):
    assert (midweek(home).code, "not in use" in describe(midweek(home))) == (0, True)
    with home.connect() as connection:
        heartbeat.beat(connection)
        assert midweek(home).code == 0
        change(home, "update ops.heartbeat set seen_at = now() - interval '31 minutes'")
        assert (midweek(home).code, "no task has run since" in describe(midweek(home))) == (2, True)
        heartbeat.beat(connection, stopped=True)
        assert (midweek(home).code, "stopped at" in describe(midweek(home))) == (2, True)


def test_a_later_check_of_a_past_week_does_not_hide_this_weeks_failure(home, trust):
    change(home, """update ops.checks set findings = '{"week_missing:notes": "few"}'""")
    check(home, trust.as_of - 3 * WEEK)
    assert "week 2026-02-23 failed week_missing:notes" in describe(midweek(home))


def test_drift_an_ageing_champion_and_a_corrected_extract_each_alert_once(home, trust):
    change(home, "update ops.models set trained_at = '2025-01-01'")
    change(
        home,
        """
        insert into risk.performance values
            ('2026-01-05', 'm', 'm', true, 'all', 'all', 9000, 900, 100, 10, 1, 1, null, null, 1);
        insert into ops.loads (as_of, as_of_guessed, is_delta, is_simulated, fingerprint, report)
        values ('2026-02-23', false, false, true, '', '{}')
        """,
    )
    for hour in 9, 10:
        queue_alerts(home, status(home.settings, datetime.combine(trust.as_of - WEEK, time(hour))))
    assert sorted(row.subject for row in table(home, "table ops.alerts")) == [
        "the champion is ageing",
        "the list predates a corrected extract",
        "the model has drifted",
    ]
