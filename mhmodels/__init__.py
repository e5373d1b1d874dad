"""Weekly lists of the patients most likely to have a mental-health crisis in the next 28 days."""

import os

# XGBoost's and torch's idle threads spin by default. On cores shared with Postgres or another task, that makes
# training many times slower. OpenMP reads this once, as it loads.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
