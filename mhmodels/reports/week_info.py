"""What every page for a clinician says about the week's data and about the lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from mhmodels.core.weeks import WEEK
from mhmodels.lists import runs
from mhmodels.sources.contract import PATIENT_TABLE_NAMES
from mhmodels.store import Build, Connection

_MIN_LISTED = 200  # on past lists, before their yield is quoted


@dataclass(frozen=True)
class WeekInfo:
    week: date
    cutoff: date
    is_simulated: bool
    model_version: str
    task: str
    run: runs.StoredRun | None  # if the week is published
    is_cutoff_guessed: bool
    behind: Mapping[str, date]  # tables whose data ends before the week
    crisis_kinds: Sequence[str]
    wards_left_out: Sequence[str]
    past_yield: float | None  # the share of patients on the last year's lists who had a crisis
    earlier_list: date | None


def read_week_info(connection: Connection, build: Build, week: date, model_version: str) -> WeekInfo:
    (facts,) = connection.rows(
        """
        select (select max(week) from risk.runs where status = 'published' and week < %(week)s) as earlier_list,
            sum(listed) as listed, sum(listed_crises) as crises
        from risk.performance
        where is_champion and characteristic = 'all' and week between %(since)s and %(week)s - 28
        """,
        {"week": week, "since": week - 56 * WEEK},
    )
    behind = connection.rows(
        "select table_name, as_of from ops.cutoffs where as_of < %s and table_name = any(%s)",
        [week, PATIENT_TABLE_NAMES],
    )
    return WeekInfo(
        week,
        build.cutoff,
        build.is_simulated,
        model_version,
        connection.value("select task from ops.models where model_version = %s", [model_version]),
        runs.published(connection, week),
        build.as_of_guessed,
        {name.replace("_", " "): as_of for name, as_of in sorted(behind)},
        _flagged(build.code_lists["crisis_kinds"], "true"),
        _flagged(build.code_lists["wards"], "false"),
        facts.crises / facts.listed if (facts.listed or 0) >= _MIN_LISTED else None,
        facts.earlier_list,
    )


def _flagged(code_list: Sequence[str], is_crisis: str) -> list[str]:
    return [row.split(",")[0].replace("_", " ") for row in code_list if row.split(",")[1] == is_crisis]
