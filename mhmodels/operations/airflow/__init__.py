"""What Airflow needs to run our DAGs. Nothing here imports a model library."""
