"""The study's predictions and tables."""

from mhmodels.store.migrate import sql_beside

revision, down_revision, upgrade = "0006", "0005", sql_beside(__file__)
