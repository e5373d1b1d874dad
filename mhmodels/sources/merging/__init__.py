"""Stages parsed rows in Postgres, and merges them into the stored tables."""
