"""A team manager's pages: the weekly meeting, earlier lists, the caseload, and each coordinator's load."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from mhmodels.core.weeks import WEEK
from mhmodels.lists.runs import HAS_DIED
from mhmodels.reports.teams.read import SECTIONS, Patient, TeamWeek, read_team_weeks
from mhmodels.reports.week_info import read_week_info
from mhmodels.web.access import PAGE_SIZE, allow, logged
from mhmodels.web.caseloads import (
    IN_CRISIS,
    UNSEEN,
    CurrentWeek,
    caseload_page,
    current_week,
    find_current_week,
    no_list,
    read_patients,
    team_names,
)
from mhmodels.web.database import database
from mhmodels.web.reviews import RECENT_WEEKS, read_reviews

routes = Blueprint("teams", __name__, url_prefix="/teams")

_FILTERS = {"all": "true", "crisis": IN_CRISIS, "unseen": UNSEEN}
_LATEST = ("care_coordinator", "last_contact", "next_contact", "on_ward_since", "other_teams")
_ALWAYS = ("link", "display_name")


@routes.get("")
@allow("manager")
def teams() -> ResponseReturnValue:
    names = team_names()
    if len(names) == 1:
        return redirect(url_for(".meeting", team=next(iter(names))))
    former = database().value("select array(select team from web.teams where team != team_now)")
    return render_template("teams.html", names=names, former=former)


@routes.get("/meeting")
@allow("manager")
def meeting() -> ResponseReturnValue:
    """The delivered page, with the latest details, the reviews, and the others whom the meeting should hear of."""
    (code, names), current = _team_now(), current_week()
    week = current.about.week
    team = _with_details(_read_list(code, names, week), current, *_ALWAYS, *_LATEST)
    in_crisis = read_patients(current, f"team = %(team)s and {IN_CRISIS}", team=code)
    team = replace(
        team,
        in_crisis=[replace(each, remark=each.recent_crisis) for each in in_crisis],
        listed=[each for each in team.listed if not each.has_died],
        left=[*(replace(each, remark=HAS_DIED) for each in team.listed if each.has_died), *team.left],
    )
    unseen = read_patients(current, f"team = %(team)s and position is null and {UNSEEN}", PAGE_SIZE, team=code)
    awaiting = database().value(
        "select array(select patient_id from web.awaiting_outcome where team = %s and week between %s and %s)",
        [code, week - RECENT_WEEKS * WEEK, week - WEEK],
    )
    condition = "team = %(team)s and position is null and patient_id = any(%(ids)s)"
    followed = read_patients(current, condition, team=code, ids=awaiting) if awaiting else []
    return logged(
        "meeting",
        [each.patient_id for each in (*_named(team), *unseen, *followed)],
        "meeting.html",
        code,
        current=current,
        about=current.about,
        team=team,
        has_caseload=database().value("select exists (select from web.caseloads where team = %s)", [code]),
        unseen=unseen,
        followed=followed,
        reviews=read_reviews([*team.listed, *followed], week - RECENT_WEEKS * WEEK),
    )


@routes.get("/lists")
@allow("manager")
def lists() -> ResponseReturnValue:
    code, names = _team()
    weeks = database().value("select array(select week from web.team_weeks where team = %s order by 1 desc)", [code])
    return render_template(
        "lists.html", code=code, name=names[code], weeks=weeks or no_list(), current=find_current_week()
    )


@routes.get("/list")
@allow("manager")
def earlier_list() -> ResponseReturnValue:
    (code, names), current = _team(), find_current_week()
    week = request.args.get("week", type=date.fromisoformat) or abort(404)
    if current and week == current.about.week:
        return redirect(url_for(".meeting", team=code))
    team = _with_details(_read_list(code, names, week), current, *_ALWAYS)
    about, shown = read_week_info(database(), week, "web") or abort(404), [each.patient_id for each in _named(team)]
    return logged(
        "earlier list",
        shown,
        "earlier_list.html",
        code,
        about=about,
        team=team,
        reviews=read_reviews(team.listed, week, week),
    )


@routes.get("/caseload")
@allow("manager")
def caseload() -> ResponseReturnValue:
    (code, names), show, coordinator = _team_now(), request.args.get("show", "all"), request.args.get("coordinator")
    condition = f"""
        team = %(team)s and {_FILTERS.get(show) or abort(404)}
        and (%(coordinator)s is null or coalesce(care_coordinator, '') = %(coordinator)s)
    """
    given = {"team": code, "coordinator": coordinator}
    return caseload_page(
        "caseload", "caseload.html", condition, given, code=code, name=names[code], show=show, coordinator=coordinator
    )


@routes.get("/coordinators")
@allow("manager")
def coordinators() -> ResponseReturnValue:
    (code, names), current = _team_now(), current_week()
    loads = database().rows(
        f"""
        select care_coordinator, count(*) as patients, count(position) as listed,
            count(*) filter (where {IN_CRISIS}) as in_crisis, count(*) filter (where {UNSEEN}) as unseen,
            coalesce(sum(probability), 0) as expected
        from web.caseloads where team = %(team)s and not has_died group by 1 order by expected desc, 1
        """,
        current.parameters | {"team": code},
    )
    return render_template("coordinators.html", code=code, name=names[code], current=current, loads=loads)


def _team() -> tuple[str, dict[str, str]]:
    code, names = request.args.get("team", ""), team_names()
    return (code, names) if code in names else abort(404)


def _team_now() -> tuple[str, dict[str, str]]:
    """A team that has a successor has no current pages of its own."""
    code, names = _team()
    return database().value("select team_now from web.teams where team = %s", [code]), names


def _read_list(code: str, names: dict[str, str], week: date) -> TeamWeek:
    if not database().value("select true from web.team_weeks where team = %s and week = %s", [code, week]):
        abort(404)
    return read_team_weeks(database(), week, names, code, "web")[0]


def _named(team: TeamWeek) -> list[Patient]:
    return [patient for name in SECTIONS for patient in getattr(team, name)]


def _with_details(team: TeamWeek, current: CurrentWeek | None, *details: str) -> TeamWeek:
    """Takes these from the current caseload, for the patients who are on it."""
    ids = [each.patient_id for each in _named(team)]
    found = read_patients(current, "patient_id = any(%(ids)s)", ids=ids) if current else []
    own = {each.patient_id: each for each in sorted(found, key=lambda each: each.team == team.team)}

    def updated(patients: Sequence[Patient]) -> list[Patient]:
        return [
            replace(each, **{name: getattr(now, name) for name in details})
            if (now := own.get(each.patient_id))
            else each
            for each in patients
        ]

    sections: dict[str, Any] = {name: updated(getattr(team, name)) for name in SECTIONS}
    return replace(team, **sections)
