"""A coder works through the coding audit."""

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from mhmodels.reports.coding.workbook import CAUTION, FINDINGS
from mhmodels.web.access import PAGE_SIZE, allow, logged, number, offset
from mhmodels.web.database import database

routes = Blueprint("coding", __name__, url_prefix="/coding")

_ANSWERS = {"to_clinician": "Sent to a clinician", "codes_right": "The codes are right", "reopened": "Reopen"}


@routes.get("")
@allow("coder")
def audit() -> ResponseReturnValue:
    is_done = bool(number("done"))
    chosen = "from web.coding_audit where coalesce(answer != 'reopened', false) = %(done)s"
    given = {"done": is_done, "limit": PAGE_SIZE, "skip": offset()}
    items = database().rows(
        f"select * {chosen} order by written_at desc nulls last, finding, abs(probability - 0.5) desc, patient_id, "
        "diagnosis_group limit %(limit)s offset %(skip)s",
        given,
    )
    return logged(
        "coding audit",
        [item.patient_id for item in items],
        "coding.html",
        run=next(iter(database().rows("select * from web.coding_runs order by run_id desc limit 1")), None),
        items=items,
        total=database().value(f"select count(*) {chosen}", given),
        skipped=offset(),
        is_done=is_done,
        answers=_ANSWERS,
        findings=FINDINGS,
        caution=CAUTION,
    )


@routes.post("")
@allow("coder")
def decide() -> ResponseReturnValue:
    given = [request.form[name] for name in ("patient_id", "diagnosis_group", "finding", "answer")]
    if given[-1] not in _ANSWERS:
        abort(400)
    if not database().value("select web.add_coding_decision(%s, %s, %s, %s)", given):
        abort(404)
    return redirect(url_for(".audit", saved=1, page=number("page") or None), 303)
