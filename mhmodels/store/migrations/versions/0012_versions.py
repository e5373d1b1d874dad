"""Superseded versions of rows, and when each version became known."""

from mhmodels.store.migrate import sql_beside

revision, down_revision, upgrade = "0012", "0011", sql_beside(__file__)
