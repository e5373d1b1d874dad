"""The form of a task's file, and where the files are."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from mhmodels.core import Refusal
from mhmodels.features.catalogue import CRISIS_LABEL
from mhmodels.features.declaration import Strict
from mhmodels.features.own_sql import check_expression
from mhmodels.sources.contract import DATED_TABLES
from mhmodels.sources.readers.yaml_file import read_yaml, yaml_files
from mhmodels.store import Warehouse
from mhmodels.store.registry import LIST_TASKS, list_task

OUTCOME_TABLES = {table.name: table for table in DATED_TABLES}
_OUTCOMES = ("crisis", "death", "left", *OUTCOME_TABLES)
SCORED_WEEKS = {"caseload": "scored", "relapse": "scored_for_relapse"}  # each cohort's column of derived.cohort
_SHIPPED = Path(__file__).parent

Sql = Annotated[str, Field(min_length=1), AfterValidator(check_expression)]


class TaskFile(Strict):
    description: str = ""
    cohort: Literal["caseload", "relapse"] = "caseload"
    cohort_where: Sql | None = None  # over the features
    outcome: str
    outcome_where: Sql | None = None  # over the columns of the outcome's table
    horizon_days: int = Field(ge=7, le=728)

    @field_validator("cohort", "outcome", mode="before")
    @classmethod
    def _in_any_case(cls, word: object) -> object:
        return _normalised(word) if isinstance(word, str) else word

    @field_validator("outcome")
    @classmethod
    def _is_an_outcome(cls, outcome: str) -> str:
        if outcome not in _OUTCOMES:
            raise ValueError(f"it must be one of {', '.join(_OUTCOMES)}")
        return outcome

    @field_validator("outcome_where")
    @classmethod
    def _has_a_table(cls, sql: str, given: ValidationInfo) -> str:
        if given.data.get("outcome", "admissions") not in OUTCOME_TABLES:
            raise ValueError("it is only for an outcome that is a table")
        return sql

    @field_validator("horizon_days")
    @classmethod
    def _is_whole_weeks(cls, days: int) -> int:
        if days % 7:
            raise ValueError(f"it must be whole weeks, such as {days // 7 * 7} or {days // 7 * 7 + 7}")
        return days


@dataclass(frozen=True)
class Task:
    name: str
    file: Path
    rules: TaskFile

    @property
    def horizon_weeks(self) -> int:
        return self.rules.horizon_days // 7

    @property
    def label_name(self) -> str:
        """Of the label's column, as users get it."""
        return CRISIS_LABEL if (self.rules.outcome, self.rules.horizon_days) == ("crisis", 28) else "label"

    @property
    def description(self) -> str:
        return self.rules.description or f"the outcome of {self.name}"

    @property
    def in_cohort(self) -> str:
        """A condition on a row of features."""
        return ("in_relapse_cohort" if self.rules.cohort == "relapse" else "true") + (
            f" and ({self.rules.cohort_where})" if self.rules.cohort_where else ""
        )

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.rules.model_dump_json(exclude={"description"}).encode()).hexdigest()[:16]


def open_task(warehouse: Warehouse, name: str | None = None) -> Task:
    """The task of that name or, with none, the one that makes the lists. No other task's file is read."""
    with warehouse.connect() as connection:
        name, home = _normalised(name or list_task(connection)), warehouse.settings.home
    own = _files(home / "tasks", name)
    if own and name in LIST_TASKS:
        raise Refusal(f"{own[0]} cannot replace {name}, which can make the lists. Give it another name.")
    if not (found := own or _files(_SHIPPED, name)):
        known = {_normalised(file.stem) for file in (*_SHIPPED.glob("*.yml"), *yaml_files(home / "tasks"))}
        raise Refusal(f"There is no task called {name}. The tasks are {', '.join(sorted(known))}.")
    if len(found) > 1:
        raise Refusal(f"{' and '.join(file.name for file in found)} are files for one task. Keep one.")
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
        raise Refusal(f"The name of {found[0]} must be a letter, and then up to 39 letters, digits or _.")
    return Task(name, found[0], read_yaml(found[0], TaskFile, "task"))


def has_task(warehouse: Warehouse, name: str | None) -> bool:
    """A trust retires a task by deleting its file."""
    return any(_files(folder, name) for folder in (warehouse.settings.home / "tasks", _SHIPPED))


def _files(folder: Path, name: str | None) -> list[Path]:
    return [file for file in sorted(folder.glob("*.y*ml", case_sensitive=False)) if _normalised(file.stem) == name]


def _normalised(name: str) -> str:
    return re.sub("[ -]", "_", name.strip().lower())
