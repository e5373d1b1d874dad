"""The web app's accounts, reviews and access log, and the views through which it reads."""

from mhmodels.store.migrate import sql_beside

revision, down_revision, upgrade = "0017", "0016", sql_beside(__file__)
