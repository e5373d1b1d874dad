"""The command that runs Airflow."""

import os
import sys

import typer


def airflow(context: typer.Context) -> None:
    """Run an Airflow command with our DAGs, home and database, such as `mhmodels airflow dags list`."""
    from mhmodels.core.settings import read_settings
    from mhmodels.operations.airflow.environment import airflow_environment

    os.execve(sys.executable, [sys.executable, "-m", "airflow", *context.args], airflow_environment(read_settings()))
