"""Patients who have been forgotten."""

from mhmodels.store.migrate import sql_beside

revision, down_revision, upgrade = "0008", "0007", sql_beside(__file__)
