"""The extract's rows, and the record of its loads."""

from mhmodels.store.migrate import run_sql_beside

revision = "0001"
down_revision = None


def upgrade() -> None:
    run_sql_beside(__file__)
