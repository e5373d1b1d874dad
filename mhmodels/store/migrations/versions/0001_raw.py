"""The extract's rows, and the record of its loads."""

from mhmodels.store.migrate import sql_beside

revision, down_revision, upgrade = "0001", None, sql_beside(__file__)
