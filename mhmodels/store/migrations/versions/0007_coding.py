"""The note classifiers and the coding audit."""

from mhmodels.store.migrate import sql_beside

revision, down_revision, upgrade = "0007", "0006", sql_beside(__file__)
