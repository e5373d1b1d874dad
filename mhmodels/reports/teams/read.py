"""A published week, read back one team at a time."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from mhmodels.lists.team_lists import UNASSIGNED
from mhmodels.store import Connection


@dataclass(frozen=True)
class Patient:
    details: Any  # the columns of care.patients, and `position`, `probability` and `weeks_on_list` if listed
    reasons: Sequence[Any] = ()
    trend: Sequence[Any] = ()
    quotes: Sequence[Any] = ()


@dataclass(frozen=True)
class TeamWeek:
    team: str
    name: str
    in_crisis: Sequence[Patient]
    listed: Sequence[Patient]
    left: Sequence[Patient]
    added: Sequence[Patient]  # by republishing the week
    removed: Sequence[Patient]
    not_scored: Mapping[str, int]  # the team's other patients, by reason


def read_team_weeks(connection: Connection, week: date, names: Mapping[str, str]) -> list[TeamWeek]:
    reasons, trends, quotes = (
        _grouped(connection.rows(f"select * from {table} where week = %s order by {order}", [week]), "patient_id")
        for table, order in (("risk.reasons", "position"), ("care.trends", "trend_week"), ("care.quotes", "position"))
    )
    named = connection.rows(
        """
        select patients.*, position, probability, weeks_on_list
        from care.patients left join risk.crisis_list using (week, team, patient_id)
        where week = %s order by position, record_number
        """,
        [week],
    )
    by_team, others = _grouped(named, "team"), _not_scored(connection, week)

    def section(team: str, name: str) -> list[Patient]:
        own = ((row, row.patient_id) for row in by_team[team] if row.section == name)
        return [Patient(row, reasons[each], trends[each], quotes[each]) for row, each in own]

    return [
        TeamWeek(
            team,
            names.get(team, team),
            section(team, "in_crisis"),
            section(team, "listed"),
            section(team, "left"),
            section(team, "added"),
            section(team, "removed"),
            {row.reason: row.count for row in others[team]},
        )
        for team in sorted({*by_team, *others})
    ]


def _not_scored(connection: Connection, week: date) -> dict[str, list[Any]]:
    counts = connection.rows(
        """
        with listing as (
            select * from risk.caseloads
            where week = %(week)s and team not in (select team from raw.teams where not gets_list)
        )
        select coalesce(team, %(unassigned)s) as team, reason, count(*)
        from risk.not_scored left join listing using (week, patient_id)
        where week = %(week)s and reason not in ('died', 'in_crisis') group by 1, 2 order by 3 desc, 2
        """,
        {"week": week, "unassigned": UNASSIGNED},
    )
    return _grouped(counts, "team")


def _grouped(found: Iterable[Any], column: str) -> dict[str, list[Any]]:
    groups = defaultdict(list)
    for row in found:
        groups[getattr(row, column)].append(row)
    return groups
