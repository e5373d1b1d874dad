"""One registry for crisis models and note classifiers."""

from mhmodels.store.migrate import sql_beside

revision, down_revision, upgrade = "0011", "0010", sql_beside(__file__)
