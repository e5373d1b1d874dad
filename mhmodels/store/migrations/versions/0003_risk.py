"""The published tables and their archive."""

from mhmodels.store.migrate import sql_beside

revision, down_revision, upgrade = "0003", "0002", sql_beside(__file__)
