"""Tasks, and lists that are filled by risk."""

from mhmodels.store.migrate import sql_beside

revision, down_revision, upgrade = "0015", "0014", sql_beside(__file__)
