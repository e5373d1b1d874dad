"""Builds, checks and the model registry."""

from mhmodels.store.migrate import sql_beside

revision, down_revision, upgrade = "0002", "0001", sql_beside(__file__)
