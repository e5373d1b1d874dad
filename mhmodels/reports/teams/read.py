"""A published week, read back one team at a time."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date
from typing import TYPE_CHECKING, Any

from mhmodels.reports.pages import from_row
from mhmodels.store import Connection

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


SECTIONS = ("in_crisis", "listed", "left", "added", "removed")  # of a team's page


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
    on_ward_since: date | None
    probability: float | None = None
    position: int | None = None  # on the team's list
    weeks_on_list: int | None = None
    has_referral: bool | None = None  # to the team whose page it is
    reasons: Sequence[Reason] = ()
    trend: Sequence[TrendWeek] = ()
    quotes: Sequence[Quote] = ()
    not_scored: str | None = None  # why
    rank: int | None = None  # in the trust
    recent_crisis: str | None = None
    has_died: bool = False
    team: str | None = None
    # Only the web app has these.
    link: str | None = None
    display_name: str | None = None
    is_new: bool | None = None
    earlier_probability: float | None = None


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


def with_explanations(
    connection: Connection, week: date, patients: Sequence[Patient], schema: str | None = None
) -> list[Patient]:
    """Adds that week's reasons, trends and quotes. Schema `web` has only those that the signed-in account may see."""

    def by_patient(kind: type[DataclassInstance], table: str, order: str) -> dict[str, list[Any]]:
        query = f"select * from {table} where week = %s and patient_id = any(%s) order by {order}"
        groups: dict[str, list[Any]] = defaultdict(list)
        names = [each.name for each in fields(kind)]
        for row in connection.rows(query, [week, list({patient.patient_id for patient in patients})]):
            groups[row.patient_id].append(kind(*(getattr(row, name) for name in names)))
        return groups

    reasons = by_patient(Reason, f"{schema or 'risk'}.reasons", "position")
    quotes = by_patient(Quote, f"{schema or 'care'}.quotes", "position")
    trends = by_patient(TrendWeek, f"{schema or 'care'}.trends", "trend_week")
    return [
        replace(each, reasons=reasons[each.patient_id], trend=trends[each.patient_id], quotes=quotes[each.patient_id])
        for each in patients
    ]


def read_team_weeks(
    connection: Connection, week: date, names: Mapping[str, str], only: str | None = None, schema: str | None = None
) -> list[TeamWeek]:
    """Of every team that has something to show, or of `only` that one."""
    chosen = "where week = %(week)s and (%(team)s is null or team = %(team)s)"
    given = {"week": week, "team": only}
    named = connection.rows(
        f"select * from {schema or 'ops'}.named_patients {chosen} order by position, record_number", given
    )
    counts = connection.rows(
        f"select * from {schema or 'ops'}.not_scored_counts {chosen} order by patients desc, reason", given
    )
    sections: dict[str, list[Patient]] = defaultdict(list)
    for row in named:
        sections[row.section].append(from_row(Patient, row._asdict()))
    sections["listed"] = with_explanations(connection, week, sections["listed"], schema)
    by_team = {name: _grouped(sections[name], "team") for name in SECTIONS}
    others = _grouped(counts, "team")
    return [
        TeamWeek(
            team,
            names.get(team, team),
            **{name: section[team] for name, section in by_team.items()},
            not_scored={row.reason: row.patients for row in others[team]},
        )
        for team in ([only] if only else sorted({row.team for row in (*named, *counts)}))
    ]


def _grouped(found: Iterable[Any], column: str) -> dict[str, list[Any]]:
    groups = defaultdict(list)
    for row in found:
        groups[getattr(row, column)].append(row)
    return groups
