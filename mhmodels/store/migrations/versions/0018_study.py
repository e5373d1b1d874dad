"""The study picks its best model on the validation weeks, and compares AUROCs by resampling patients."""

from mhmodels.store.migrate import sql_beside

revision, down_revision, upgrade = "0018", "0017", sql_beside(__file__)
