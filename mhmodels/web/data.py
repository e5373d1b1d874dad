"""The data team's pages: what was loaded, checked, trained and published, and what went wrong."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from mhmodels.core.weeks import monday_of
from mhmodels.lists.performance import drift
from mhmodels.web.access import PAGE_SIZE, allow, settings
from mhmodels.web.database import database

routes = Blueprint("data", __name__, url_prefix="/data")


@routes.get("")
@allow("data")
def overview() -> ResponseReturnValue:
    rows = database().rows
    return render_template(
        "data/overview.html",
        monday=monday_of(settings().today()),
        newest=database().value("select max(week) from web.runs where status = 'published'"),
        is_live=database().value("select is_live from web.installation"),
        runs=rows(
            "select *, run_id in (table web.released_runs) as is_released from web.runs order by run_id desc limit %s",
            [PAGE_SIZE],
        ),
        alerts=rows("select * from web.alerts order by raised_at desc limit %s", [PAGE_SIZE]),
        failures=rows("select * from web.task_failures order by failed_at desc"),
        heartbeat=next(iter(rows("table web.heartbeat")), None),
    )


@routes.get("/loads")
@allow("data")
def loads() -> ResponseReturnValue:
    return render_template(
        "data/loads.html",
        cutoffs=database().rows("select * from web.cutoffs order by as_of, table_name"),
        loads=database().rows("select * from web.loads order by load_id desc limit %s", [PAGE_SIZE]),
    )


@routes.get("/checks")
@allow("data")
def checks() -> ResponseReturnValue:
    found = database().rows(
        """
        select *, (
            select coalesce(jsonb_object_agg(check_name, reason), '{}') from web.waivers where week = checks.week
        ) as waivers
        from web.checks order by check_id desc limit %s
        """,
        [PAGE_SIZE],
    )
    return render_template("data/checks.html", checks=found)


@routes.get("/models")
@allow("data")
def models() -> ResponseReturnValue:
    rows = database().rows
    versions = rows(
        """
        select model_version, kind, task, trained_at, card -> 'metrics' as metrics, card -> 'micro_f1' as micro_f1,
            card -> 'is_simulated' as is_simulated, card -> 'split' -> 'test' as test,
            model_version in (
                select distinct on (kind, task) model_version from web.model_promotions
                join web.model_versions using (model_version) order by kind, task, promotion_id desc
            ) as is_champion,
            model_version in (
                select model_version from web.recommendations
                where recommended_at > (select max(promoted_at) from web.model_promotions where makes_lists)
            ) as is_recommended
        from web.model_versions where deleted_at is null order by is_champion desc, trained_at desc limit %s
        """,
        [PAGE_SIZE],
    )
    promotions = rows("select * from web.model_promotions order by promotion_id desc limit %s", [PAGE_SIZE])
    return render_template("data/models.html", versions=versions, promotions=promotions)


@routes.get("/drift")
@allow("data")
def performance() -> ResponseReturnValue:
    weeks = database().rows(
        """
        select performance.*, is_simulated from web.performance join web.runs using (run_id)
        where is_champion and characteristic = 'all' order by performance.week desc limit 52
        """
    )
    return render_template(
        "data/drift.html", weeks=weeks, warnings=drift(database(), monday_of(settings().today()), "web")
    )
