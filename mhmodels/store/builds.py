"""The record of builds, and the schema that they fill."""

from dataclasses import dataclass
from datetime import date

from psycopg2.extras import Json

from mhmodels.core import Refusal
from mhmodels.core.weeks import week_number
from mhmodels.store.connection import Connection

_COMPUTED_WEEKS = """
    create unlogged table derived.computed_weeks (block integer, first_week date, last_week date, parquet bytea);
    alter table derived.computed_weeks alter parquet set storage external
"""


@dataclass(frozen=True)
class Build:
    build_id: int
    load_id: int
    cutoff: date
    as_of_guessed: bool
    is_simulated: bool
    code_lists: dict[str, list[str]]
    declared: str = "[]"  # the features beside ours


def stored_cutoff(connection: Connection) -> date:
    cutoff: date | None = connection.value(
        "select min(as_of) from ops.cutoffs where table_name in ('crisis_events', 'admissions')"
    )
    if cutoff is None:
        raise Refusal("Nothing is loaded yet. Run `mhmodels ingest EXTRACT` first, or try `mhmodels demo`.")
    return cutoff


def latest_build(connection: Connection, project_hash: str) -> Build | None:
    """The latest build, if it finished and neither the data nor the project has changed since."""
    found = connection.rows(
        """
        select builds.build_id, builds.load_id, loads.as_of_guessed, loads.is_simulated, code_lists, declared
        from ops.builds join ops.loads using (load_id)
        where builds.build_id = (select max(build_id) from ops.builds) and builds.finished_at is not null
            and builds.load_id = (select max(load_id) from ops.loads) and builds.project_hash = %s
            and to_regclass('derived.patient_weeks') is not null
        """,
        [project_hash],
    )
    return Build(cutoff=stored_cutoff(connection), **found[0]._asdict()) if found else None


def holds_week(connection: Connection, build: Build, week: date) -> bool:
    """Whether `features.scored_weeks` has this build's rows for the week, or there are none to have."""
    return connection.value("select to_regclass('features.scored_weeks')") is not None and bool(
        connection.value(
            """
            select exists (select from features.scored_weeks where week = %(week)s and build_id = %(build)s)
                or not exists (select from derived.cohort where scored @> %(number)s)
            """,
            {"week": week, "build": build.build_id, "number": week_number(week)},
        )
    )


def begin_build(connection: Connection, project_hash: str, code_lists: dict[str, list[str]], declared: str) -> bool:
    """Return whether the last build can be brought up to date. Otherwise the schema is emptied."""
    with connection.transaction():
        is_incremental = connection.value(
            """
            select finished_at is not null and project_hash = %s and to_regclass('derived.patient_weeks') is not null
                and not exists (
                    select from ops.loads as later where load_id > builds.load_id
                        and coalesce(known_from, '-infinity') < (
                            select max(as_of) from ops.loads where load_id <= builds.load_id
                        )
                )
            from ops.builds order by build_id desc limit 1
            """,
            [project_hash],
        )
        if not is_incremental:  # dbt's threads could deadlock, each dropping the view that reads all their tables
            discard_build(connection)
            connection.execute(_COMPUTED_WEEKS)
        connection.execute(
            "insert into ops.builds (load_id, project_hash, code_lists, declared) "
            "select max(load_id), %s, %s, %s from ops.loads",
            [project_hash, Json(code_lists), declared],
        )
    return bool(is_incremental)


def discard_build(connection: Connection) -> None:
    """The next reader then builds again."""
    dependants = connection.value("""
        select string_agg(distinct theirs.oid::regclass::text, ', ')
        from pg_depend
        join pg_rewrite on pg_rewrite.oid = pg_depend.objid and pg_depend.classid = 'pg_rewrite'::regclass
        join pg_class as theirs on theirs.oid = pg_rewrite.ev_class
        join pg_class as ours on ours.oid = pg_depend.refobjid and pg_depend.refclassid = 'pg_class'::regclass
        where ours.relnamespace = 'derived'::regnamespace and theirs.relnamespace != ours.relnamespace
        """)
    if dependants:
        raise Refusal(
            f"This build replaces schema `derived`, which would drop {dependants}. "
            "Base your views on `features.scored_weeks` and the `risk` tables, which are never dropped."
        )
    connection.execute("drop schema derived cascade; create schema derived")


def finish_build(connection: Connection) -> None:
    connection.execute(
        "update ops.builds set finished_at = now() where build_id = (select max(build_id) from ops.builds); "
        "delete from ops.changed_patients"
    )
