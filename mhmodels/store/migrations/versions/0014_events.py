"""The trust's own events, and the features that are made from them or declared in the home."""

from mhmodels.store.migrate import sql_beside

revision, down_revision, upgrade = "0014", "0013", sql_beside(__file__)
