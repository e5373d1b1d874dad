"""Running the system: the weekly job, the inbox, Airflow, status, roles, backups and erasure."""
