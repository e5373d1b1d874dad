"""Tasks: each is a cohort, an outcome and a horizon."""
