"""What care teams read and send back, and how the lists did."""

from mhmodels.store.migrate import sql_beside

revision, down_revision, upgrade = "0005", "0004", sql_beside(__file__)
