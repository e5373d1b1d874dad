"""Merged records in one place, team successions, withdrawn lists, alerts and the scheduler's heartbeat."""

from mhmodels.store.migrate import sql_beside

revision, down_revision, upgrade = "0010", "0009", sql_beside(__file__)
