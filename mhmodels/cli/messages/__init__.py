"""Formats steps' typed results as text, for the terminal and for Airflow's logs."""

from mhmodels.cli.messages import models, operations, reports, sources
from mhmodels.cli.messages.dispatch import describe

__all__ = ["describe", "models", "operations", "reports", "sources"]
