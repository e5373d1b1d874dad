"""A published week, read back one team at a time."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date
from typing import TYPE_CHECKING, Any

from mhmodels.lists.places import UNASSIGNED
from mhmodels.store import Connection

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


@dataclass(frozen=True)
class Reason:
    description: str


@dataclass(frozen=True)
class TrendWeek:
    trend_week: date
    probability: float | None
    in_crisis: bool


@dataclass(frozen=True)
class Quote:
    written_on: date
    sentence: str


@dataclass(frozen=True)
class Patient:
    """A patient as a page shows them."""

    patient_id: str
    record_number: str
    care_coordinator: str | None
    remark: str | None
    last_contact: date | None
    next_contact: date | None
    other_teams: str | None
    probability: float | None = None
    position: int | None = None  # on the team's list
    weeks_on_list: int | None = None
    has_referral: bool | None = None  # to the team whose page it is
    reasons: Sequence[Reason] = ()
    trend: Sequence[TrendWeek] = ()
    quotes: Sequence[Quote] = ()


def from_row[Row: DataclassInstance](kind: type[Row], row: Mapping[str, Any], **more: object) -> Row:
    """An object from those of a row's columns that are its fields."""
    return kind(**{each.name: row[each.name] for each in fields(kind) if each.name in row} | more)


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
    def by_patient(kind: type[DataclassInstance], table: str, order: str) -> dict[str, list[object]]:
        groups: dict[str, list[object]] = defaultdict(list)
        for row in connection.rows(f"select * from {table} where week = %s order by {order}", [week]):
            groups[row.patient_id].append(from_row(kind, row._asdict()))
        return groups

    reasons, quotes = by_patient(Reason, "risk.reasons", "position"), by_patient(Quote, "care.quotes", "position")
    trends = by_patient(TrendWeek, "care.trends", "trend_week")
    named = connection.rows(
        """
        select patients.*, position, probability, weeks_on_list, has_referral
        from care.patients left join risk.crisis_list using (week, team, patient_id)
        left join risk.caseloads using (week, team, patient_id)
        where week = %s order by position, record_number
        """,
        [week],
    )
    by_team, others = _grouped(named, "team"), _not_scored(connection, week)

    def section(team: str, name: str) -> list[Patient]:
        own = ((row, row.patient_id) for row in by_team[team] if row.section == name)
        return [
            from_row(Patient, row._asdict(), reasons=reasons[each], trend=trends[each], quotes=quotes[each])
            for row, each in own
        ]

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
            select week, team, patient_id from risk.caseloads
            where week = %(week)s and team not in (select team from raw.teams where not gets_list)
        )
        select coalesce(team, default_team, %(unassigned)s) as team, reason, count(*)
        from risk.not_scored join risk.runs using (week, run_id) left join listing using (week, patient_id)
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
