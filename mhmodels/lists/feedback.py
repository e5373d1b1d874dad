"""A team's answers, read from its workbook or from a copy of it saved as CSV."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mhmodels.core import Refusal
from mhmodels.sources.contract import ColumnKind
from mhmodels.sources.parsing.cells import DateContext
from mhmodels.sources.parsing.forms import read_form
from mhmodels.sources.readers.table import refusal
from mhmodels.store import Connection, Warehouse

ANSWERS = ("reviewed", "agreed", "acted")
_KEYS = {"week": ColumnKind.TIME, "team": ColumnKind.KEY, "patient_id": ColumnKind.KEY}


def read_answers(file: Path, calendar: DateContext) -> pl.DataFrame:
    form = read_form(file, _KEYS | dict.fromkeys(ANSWERS, ColumnKind.YES_NO), calendar)
    answers = form.filter(pl.any_horizontal(pl.col(ANSWERS).is_not_null())).with_columns(pl.col("week").dt.date())
    for line, cause in _faults(answers):
        raise refusal(file, line, f"{cause} Nothing was loaded.")
    return answers.unique(list(_KEYS))


def _faults(answers: pl.DataFrame) -> Iterator[tuple[int, str]]:
    for name in _KEYS:
        yield from ((line, f"column {name} is empty.") for line in answers.filter(pl.col(name).is_null())["line"])
    differing = answers.unique([*_KEYS, *ANSWERS], keep="first", maintain_order=True)
    for line in differing.filter(~pl.struct(list(_KEYS)).is_first_distinct())["line"]:
        yield line, "an earlier row has other answers for this patient."


def store_answers(connection: Connection, file: Path, answers: pl.DataFrame) -> None:
    """Store a team's answers. An empty answer keeps the stored one, so two people can each fill in a copy."""
    with connection.transaction():
        connection.execute(
            "create temp table answers on commit drop as select 0::bigint as line, * from risk.feedback limit 0"
        )
        connection.write_frame("answers", answers)
        connection.execute("""
            update answers set run_id = listed.run_id from (
                select week, team, patient_id, max(run_id) as run_id
                from (table risk.crisis_list union all table risk_archive.crisis_list) as lists
                where week in (select week from answers) group by 1, 2, 3
            ) as listed
            where (listed.week, listed.team, listed.patient_id) = (answers.week, answers.team, answers.patient_id)
            """)
        for (line,) in connection.rows("select line from answers where run_id is null order by 1 limit 1"):
            raise Refusal(
                f"{file.name}, line {line}: this patient is not on that team's list for that week. Was the week, team "
                "or patient_id changed? Fix or delete the row. Nothing was loaded."
            )
        connection.execute(f"""
            insert into risk.feedback (week, team, patient_id, reviewed, agreed, acted, run_id)
            select week, team, patient_id, reviewed, agreed, acted, run_id from answers
            on conflict (week, team, patient_id) do update set loaded_at = now(), run_id = excluded.run_id,
                was_listed = true,
                {", ".join(f"{name} = coalesce(excluded.{name}, feedback.{name})" for name in ANSWERS)}
            """)


@dataclass(frozen=True)
class FeedbackLoad:
    file: Path
    patients: int
    yeses: Mapping[str, int]  # by question


def load_feedback(warehouse: Warehouse, file: Path) -> FeedbackLoad:
    answers = read_answers(file, DateContext.of(warehouse.settings))
    with warehouse.connect() as connection:
        store_answers(connection, file, answers)
    return FeedbackLoad(file, answers.height, {name: int(answers[name].sum()) for name in ANSWERS})
