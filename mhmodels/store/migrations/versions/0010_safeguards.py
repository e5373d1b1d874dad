"""Merged records in one place, team successions, withdrawn lists, alerts and the scheduler's heartbeat."""

from mhmodels.store.migrate import run_sql_beside

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    run_sql_beside(__file__)
