"""The command that runs Airflow."""

import os
import sys

import typer


def airflow(context: typer.Context) -> None:
    """Run an Airflow command with our DAGs, home and database, such as `mhmodels airflow dags list`."""
    from mhmodels.scheduling.environment import airflow_environment
    from mhmodels.settings import read_settings

    os.execve(sys.executable, [sys.executable, "-m", "airflow", *context.args], airflow_environment(read_settings()))
