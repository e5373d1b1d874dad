"""Gives a live home five years of lists, by copying its newest week back in time."""

from mhmodels.core import progress
from mhmodels.store import Connection

WEEKS = 260
_LISTED = "patient_id in (select patient_id from risk.crisis_list where week = %(week)s)"
# Only the champion's scores are copied, and only the listed patients' reasons.
_COPIED = {
    "risk.scores": "is_champion",
    "risk.reasons": _LISTED,
    **dict.fromkeys(("risk.crisis_list", "risk.caseloads", "risk.not_scored", "care.patients", "care.trends"), "true"),
}


def fill_five_years(connection: Connection) -> None:
    (newest,) = connection.rows("select * from risk.runs where status = 'published' order by week desc limit 1")
    published = connection.value("select count(*) from risk.runs where status = 'published'")
    if published >= WEEKS:
        return
    given = {"week": newest.week, "run": newest.run_id, "oldest": WEEKS - 1, "published": published}
    with progress.bar("Copying weeks", len(_COPIED)) as advance, connection.transaction():
        kept = _columns(connection, "risk.runs")
        connection.execute(
            f"insert into risk.runs (week, {kept}) select week - 7 * back, {kept} from risk.runs, "
            "generate_series(%(oldest)s, %(published)s, -1) as back where run_id = %(run)s",
            given,
        )
        connection.execute("insert into ops.released_runs select run_id from risk.runs on conflict do nothing")
        copies = connection.rows("select week, run_id from risk.runs where run_id > %(run)s order by week", given)
        for table, condition in _COPIED.items():
            kept = _columns(connection, table)
            indexes = connection.rows(
                "select indexrelid::regclass::text as name, pg_get_indexdef(indexrelid) as made from pg_index "
                "where indrelid = %s::regclass and not indisprimary",
                [table],
            )
            connection.execute(
                f"create temp table newest as select * from {table} where week = %(week)s and {condition}", given
            )
            for index in indexes:  # which are quicker to make afterwards
                connection.execute(f"drop index {index.name}")
            for copy in copies:
                moved = kept.replace("trend_week", "trend_week - (week - %(week)s)")
                connection.execute(
                    f"insert into {table} (week, run_id, {kept}) select %(week)s, %(run_id)s, {moved} from newest",
                    copy._asdict(),
                )
            connection.execute("; ".join(["drop table newest", *(index.made for index in indexes)]))
            advance(1)
    connection.execute(f"vacuum analyze risk.runs, ops.released_runs, {', '.join(_COPIED)}")


def _columns(connection: Connection, table: str) -> str:
    return connection.value(
        "select string_agg(attname, ', ') from pg_attribute where attrelid = %s::regclass and attnum > 0 "
        "and not attisdropped and attname not in ('week', 'run_id')",
        [table],
    )
