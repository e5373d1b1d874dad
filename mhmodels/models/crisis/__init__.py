"""The crisis models. They take arrays, and know nothing of Postgres, dbt or Airflow."""
