"""The safety officer's pages: the study, results by subgroup, the hazard log and the access log."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import yaml
from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from mhmodels.operations.accounts import account_name
from mhmodels.reports.small_counts import MIN_COUNT
from mhmodels.web.access import PAGE_SIZE, allow, logged, number
from mhmodels.web.database import database

routes = Blueprint("safety", __name__, url_prefix="/safety")


@dataclass(frozen=True)
class Hazard:
    hazard: str
    control: str
    tests: Sequence[str]
    left_to_trust: str = ""


@cache
def hazard_log() -> list[Hazard]:
    return [Hazard(**each) for each in yaml.safe_load((files("mhmodels.web") / "hazards.yml").read_bytes())]


@routes.get("/study")
@allow("safety")
def study() -> ResponseReturnValue:
    return render_template("safety/study.html", body=database().value("select body from web.pages"))


@routes.get("/subgroups")
@allow("safety")
def subgroups() -> ResponseReturnValue:
    """Of the lists that were really made. A crisis counts in up to four weeks, so rates need four times as many."""
    groups = database().rows(
        """
        select characteristic, subgroup, min(week) as first_week, max(week) as last_week,
            sum(patients) as patients, sum(crises) as crises, sum(expected) as expected, sum(listed) as listed,
            sum(listed_crises) as listed_crises, sum(crises + coalesce(crises_not_scored, 0)) as all_crises
        from web.performance where is_champion and week > (select max(week) - 7 * 52 from web.performance)
        group by 1, 2 order by characteristic != 'all', 1, subgroup = 'not recorded', 2
        """
    )
    is_simulated = database().value("select is_simulated from web.installation")
    return render_template("safety/subgroups.html", groups=groups, fewest=4 * MIN_COUNT, is_simulated=is_simulated)


@routes.get("/hazards")
@allow("safety")
def hazards() -> ResponseReturnValue:
    modes = database().rows("select * from web.modes order by mode_id desc limit %s", [PAGE_SIZE])
    return render_template("safety/hazards.html", hazards=hazard_log(), modes=modes)


@routes.route("/access-log", methods=["GET", "POST"])  # a record number is posted, to keep it out of URLs
@allow("safety")
def access_log() -> ResponseReturnValue:
    record, account = request.form.get("record", "").strip(), account_name(request.form.get("account", ""))
    ids = database().value("select web.records_numbered(%s)", [record]) if record else []
    entries = database().rows(
        """
        select entry_id, viewed_at, account, page, team, record_number, cardinality(patient_ids) as patients,
            patient_ids[1] as first_id
        from web.access_log
        where (%(record)s = '' or patient_ids && %(ids)s) and %(account)s in ('', account)
            and (%(before)s = 0 or entry_id < %(before)s)
        order by entry_id desc limit %(limit)s
        """,
        {"record": record, "ids": ids, "account": account, "before": number("before"), "limit": PAGE_SIZE},
    )
    shown = [*ids, *(entry.first_id for entry in entries if entry.record_number)]
    return logged(
        "access log",
        shown,
        "safety/access_log.html",
        entries=entries,
        record=record,
        account=account,
        is_unknown=bool(record and not ids),
    )
