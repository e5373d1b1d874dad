"""Postgres: the private cluster, connections, locks, migrations and running dbt."""
