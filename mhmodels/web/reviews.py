"""A review of a patient by a team in one week: first what was decided, and later what happened."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from uuid import UUID

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from mhmodels.reports.pages import from_row
from mhmodels.reports.teams.read import Patient
from mhmodels.web.access import CARE, allow, number
from mhmodels.web.database import database

routes = Blueprint("reviews", __name__)

MAX_COMMENT_LENGTH = 2000
RECENT_WEEKS = 12  # for which a review shows on lists
ANSWERS = {
    "decision": {
        "no_change": "No change to care",
        "contact": "Contact them sooner",
        "appointment": "Book or bring forward an appointment",
        "care_plan": "Review the care or crisis plan",
        "medical_review": "Ask for a medical review",
        "crisis_team": "Refer to the crisis team",
        "other": "Something else",
    },
    "outcome": {
        "done": "Done as decided",
        "not_reached": "Tried, and could not reach them",
        "crisis_first": "They had a crisis first",
        "not_done": "Not done",
    },
}
WORDING = {"ANSWERS": ANSWERS, "MAX_COMMENT_LENGTH": MAX_COMMENT_LENGTH, "RECENT_WEEKS": RECENT_WEEKS}


@dataclass(frozen=True)
class Version:
    review_id: int
    stage: str
    agreed: bool | None
    answer: str
    comment: str
    author: str
    written_at: datetime
    stands: bool  # nobody who had seen it has replaced it


@dataclass(frozen=True)
class Review:
    week: date
    team: str
    team_name: str
    team_now: str  # its successor, if it has one
    versions: list[Version] = field(default_factory=list)  # oldest first

    def standing(self, stage: str) -> list[Version]:
        """More than one if people wrote at the same time."""
        return [each for each in self.versions if each.stage == stage and each.stands]

    @property
    def awaits_outcome(self) -> bool:
        return not self.standing("outcome") and any(each.answer != "no_change" for each in self.standing("decision"))


def read_reviews(
    patients: Sequence[Patient], first: date = date.min, last: date = date.max
) -> dict[str | None, list[Review]]:
    """By each patient's link, newest first."""
    links = [each.link for each in patients if each.link]
    query = """
        select distinct * from web.reviews where link = any(%s::uuid[]) and week between %s and %s
        order by week desc, team, review_id
    """
    reviews: dict[str | None, list[Review]] = defaultdict(list)
    for row in database().rows(query, [links, first, last]):
        own = reviews[row.link]
        if not own or (own[-1].week, own[-1].team) != (row.week, row.team):
            own.append(Review(row.week, row.team, row.team_name or row.team, row.team_now))
        own[-1].versions.append(from_row(Version, row._asdict()))
    return reviews


@routes.post("/patients/<uuid:link>/reviews")
@allow(*CARE)
def add(link: UUID) -> ResponseReturnValue:
    form = request.form
    stage, answer, comment = form["stage"], form["answer"], form["comment"].replace("\r\n", "\n").strip()
    agreed = {"yes": True, "no": False}.get(form.get("agreed", "")) if stage == "decision" else None
    week = form.get("week", type=date.fromisoformat) or abort(400)
    if answer not in ANSWERS.get(stage, ()) or (stage == "decision" and agreed is None):
        return _not_saved("Go back, and answer each question.", 400)
    if len(comment) > MAX_COMMENT_LENGTH:
        return _not_saved(f"Go back, and shorten the note to {MAX_COMMENT_LENGTH:,} characters.", 400)
    standing = database().value(
        "select web.add_review(%s, %s, %s, %s, %s, %s, %s, %s)",
        [str(link), week, form["team"], stage, number("seen"), agreed, answer, comment],
    )
    if standing is None:
        return _not_saved("The patient has left your caseload, or the lists are paused. Put it in their record.", 404)
    if standing == 1 and "meeting" in form:
        return redirect(url_for("teams.meeting", team=form["meeting"], _anchor=f"patient-{link}"), 303)
    return redirect(url_for("patients.patient", link=link, saved=standing, _anchor="reviews"), 303)


def _not_saved(advice: str, status: int) -> ResponseReturnValue:
    return render_template(
        "error.html", title="The review was not saved", advice=advice, typed=request.form["comment"]
    ), status
