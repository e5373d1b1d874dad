"""Reads the current week, and the patients whom the signed-in account has in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NoReturn

from flask import abort, make_response, render_template

from mhmodels.core.weeks import WEEK
from mhmodels.lists.places import TEAM_NAMES
from mhmodels.lists.timeline import Event, events_of
from mhmodels.reports.pages import from_row
from mhmodels.reports.teams.read import Patient, with_explanations
from mhmodels.reports.week_info import WeekInfo, read_week_info
from mhmodels.web.access import PAGE_SIZE, logged, offset, settings
from mhmodels.web.database import database
from mhmodels.web.reviews import RECENT_WEEKS, read_reviews

UNSEEN_DAYS = 28
# Conditions on `web.caseloads`.
IN_CRISIS = "recent_crisis is not null and not has_died"
UNSEEN = f"""
    (position is not null or rank <= %(scored)s / 10) and on_ward_since is null and not has_died
    and coalesce(last_contact < %(until)s - {UNSEEN_DAYS}, true)
"""


@dataclass(frozen=True)
class CurrentWeek:
    about: WeekInfo
    until: date  # stays and crises are shown up to the start of this day
    contacts_until: date
    patients_scored: int

    @property
    def is_stale(self) -> bool:
        return not self.about.is_simulated and self.about.week + WEEK <= settings().today()

    @property
    def parameters(self) -> dict[str, object]:
        return {"until": self.contacts_until, "scored": self.patients_scored}


def find_current_week() -> CurrentWeek | None:
    for run in database().rows("table web.current_run"):
        if about := read_week_info(database(), run.week, "web"):
            return CurrentWeek(about, run.records_until, run.contacts_until, run.patients_scored)
    return None


def current_week() -> CurrentWeek:
    """Ends the request with a page that says why, if the teams have no list."""
    return find_current_week() or no_list()


def no_list() -> NoReturn:
    abort(
        make_response(
            render_template(
                "no_list.html", state=database().rows("select is_live, has_caseloads from web.installation")[0]
            )
        )
    )


def team_names() -> dict[str, str]:
    """The account's teams. Those that have a successor come last."""
    teams = database().rows("select * from web.teams order by team != team_now, coalesce(name, team)")
    return {row.team: row.name or TEAM_NAMES.get(row.team, row.team) for row in teams}


def read_patients(
    current: CurrentWeek, condition: str, limit: int | None = None, skip: int = 0, **given: object
) -> list[Patient]:
    """Those in crisis or on a ward first, then by risk. A patient has a row for each of the account's teams."""
    found = database().rows(
        f"""
        select * from web.caseloads where {condition}
        order by has_died, recent_crisis is null, rank, record_number, position, team
        limit %(limit)s offset %(skip)s
        """,
        current.parameters | given | {"limit": limit, "skip": skip},
    )
    return [from_row(Patient, row._asdict(), remark=None) for row in found]


def read_events(patient_ids: Sequence[str], since: date = date.min) -> dict[str, list[Event]]:
    found = database().rows(
        """
        select patient_id, array_agg(kind), array_agg(detail) as details, array_agg(first_day) as first_days,
            array_agg(last_day) as last_days
        from web.timelines, unnest(kinds, details, first_days, last_days) as events (kind, detail, first_day, last_day)
        where patient_id = any(%s) and first_day >= %s group by 1
        """,
        [list(patient_ids), since],
    )
    return {row.patient_id: events_of([row]) for row in found}


def caseload_page(page: str, template: str, condition: str, given: dict[str, Any], **values: object) -> str:
    """One page of the patients who meet a condition, each with their reasons, news and reviews."""
    current = current_week()
    week = current.about.week
    patients = with_explanations(
        database(), week, read_patients(current, condition, PAGE_SIZE, offset(), **given), "web"
    )
    ids = [each.patient_id for each in patients]
    news = {
        patient_id: [event for event in events if event.kind != "note"]
        for patient_id, events in read_events(ids, week - WEEK).items()
    }
    return logged(
        page,
        ids,
        template,
        given.get("team"),
        current=current,
        patients=patients,
        total=database().value(f"select count(*) from web.caseloads where {condition}", current.parameters | given),
        skipped=offset(),
        news=news,
        reviews=read_reviews(patients, week - RECENT_WEEKS * WEEK),
        names=team_names(),
        **values,
    )
