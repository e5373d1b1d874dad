"""When a patient moved away."""

from mhmodels.store.migrate import sql_beside

revision, down_revision, upgrade = "0013", "0012", sql_beside(__file__)
