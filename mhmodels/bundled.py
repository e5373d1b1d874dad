"""The folders that are beside the package in a checkout, and inside it in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "dbt_project").is_dir() else _PACKAGE.parent

DBT_PROJECT = _ROOT / "dbt_project"
DAGS = _ROOT / "dags"
