"""Every patient's reasons, details and timeline are published, so that a page only reads."""

from mhmodels.store.migrate import sql_beside

revision, down_revision, upgrade = "0016", "0015", sql_beside(__file__)
