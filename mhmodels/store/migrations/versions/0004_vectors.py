"""The cache of encoded notes."""

from mhmodels.store.migrate import sql_beside

revision, down_revision, upgrade = "0004", "0003", sql_beside(__file__)
