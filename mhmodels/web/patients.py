"""A care coordinator's own patients, the search, and one patient's page."""

import re
from dataclasses import replace
from uuid import UUID

from flask import Blueprint, abort, g, redirect, request, url_for
from flask.typing import ResponseReturnValue

from mhmodels.core.weeks import WEEK
from mhmodels.lists.timeline import TIMELINE_WEEKS, TREND_WEEKS
from mhmodels.reports.teams.read import Patient, TrendWeek, with_explanations
from mhmodels.web.access import CARE, allow, logged
from mhmodels.web.caseloads import CurrentWeek, caseload_page, current_week, read_events, read_patients, team_names
from mhmodels.web.database import begin_reading, database
from mhmodels.web.reviews import read_reviews

routes = Blueprint("patients", __name__)

_MAX_SEARCH_LENGTH = 100
# Each word is in the patient's name, or each in their coordinator's, or the whole is part of the number.
_MATCHES = """
    strpos(translate(lower(record_number), ' -', ''), %(number)s) > 0 or %(typed)s = any(record_ids)
    or display_name ~ all(%(words)s) or care_coordinator ~ all(%(words)s)
"""


@routes.get("/patients")
@allow("coordinator")
def own() -> ResponseReturnValue:
    condition = "lower(care_coordinator) = any(select lower(unnest(%(coordinators)s::text[])))"
    return caseload_page("own patients", "own_patients.html", condition, {"coordinators": g.account.coordinators})


@routes.post("/search")  # so that what is typed stays out of URLs
@allow(*CARE)
def search() -> ResponseReturnValue:
    typed = request.form["text"].strip()[:_MAX_SEARCH_LENGTH]
    if not (number := typed.lower().replace(" ", "").replace("-", "")):
        return redirect(url_for("home.home"), 303)
    begin_reading()
    given = {
        "typed": typed,
        "number": number,
        "words": [_pattern(word) for word in typed.replace(",", " ").split() or [typed]],
    }
    return caseload_page("search", "search.html", _MATCHES, given, typed=typed)


def _pattern(word: str) -> str:
    """Matches the word in either case, which a database with no locale does not do for accented letters."""
    return "".join(f"(?:{re.escape(letter.lower())}|{re.escape(letter.upper())})" for letter in word)


@routes.get("/patients/<uuid:link>")
@allow(*CARE)
def patient(link: UUID) -> ResponseReturnValue:
    current, names = current_week(), team_names()
    rows = read_patients(current, "link = %(link)s", link=str(link)) or abort(404)
    (found,) = with_explanations(database(), current.about.week, rows[:1], "web")
    history = _history(current, found)
    recent = [each for each in history if each.trend_week > current.about.week - TREND_WEEKS * WEEK]
    own_teams = {each.team: names[each.team] for each in rows if each.team}
    return logged(
        "patient",
        [found.patient_id],
        "own_patient.html",
        current=current,
        about=current.about,
        until=current.until,
        patient=replace(found, trend=found.trend or recent),
        lists=[(own_teams[each.team], each.position, None) for each in rows if each.team and each.position],
        teams="; ".join(
            filter(None, [own_teams[found.team] if found.team and found.has_referral else None, found.other_teams])
        ),
        own_teams=own_teams,
        names=names,
        published_probability=None,
        waterfall=None,
        history=history,
        events=read_events([found.patient_id]).get(found.patient_id, []),
        reviews=read_reviews([found])[found.link],
    )


def _history(current: CurrentWeek, found: Patient) -> list[TrendWeek]:
    """Each week's published score. A listed patient's trend fills in weeks that the teams had no list for."""
    published = database().rows_as(
        TrendWeek,
        """
        select week as trend_week, max(probability) as probability, max(probability) is null as in_crisis
        from web.scores where link = %s and week >= %s and (probability is not null or not_scored = 'in_crisis')
        group by 1
        """,
        [found.link, current.about.week - TIMELINE_WEEKS * WEEK],
    )
    by_week = {each.trend_week: each for each in (*found.trend, *published)}
    return [by_week[week] for week in sorted(by_week)]
