"""Going live, the inbox, backups, and who may read what."""

from mhmodels.store.migrate import sql_beside

revision, down_revision, upgrade = "0009", "0008", sql_beside(__file__)
