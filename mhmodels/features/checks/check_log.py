"""Stores and reads checks, their measurements and their waivers."""

from collections.abc import Mapping, Sequence
from datetime import date

import polars as pl
from psycopg2.extras import Json

from mhmodels.features.checks.findings import CheckResult
from mhmodels.features.checks.measurement import Measurement
from mhmodels.store import Connection

_TEXT, _NUMBERS = ("check_name", "subject", "measure"), ("observed", "expected", "lowest", "highest")


def begin_check(
    connection: Connection,
    week: date,
    build_id: int,
    task: str,
    model_version: str | None,
    measured: Sequence[Measurement],
) -> int:
    with connection.transaction():
        check_id: int = connection.insert(
            "ops.checks", "check_id", week=week, build_id=build_id, task=task, model_version=model_version
        )
        schema = {**dict.fromkeys(_TEXT, pl.String), **dict.fromkeys(_NUMBERS, pl.Float64)}
        frame = pl.DataFrame([vars(each) for each in measured], schema=schema)
        connection.write_frame("ops.profiles", frame.with_columns(check_id=check_id))
    return check_id


def list_record_faults(connection: Connection) -> None:
    with connection.transaction():
        connection.execute("delete from ops.record_faults")
        connection.execute("insert into ops.record_faults select * from derived.record_faults")


def out_of_range(connection: Connection, check_id: int, checks: Sequence[str]) -> list[Measurement]:
    found = connection.rows(
        f"""
        select {", ".join(_TEXT + _NUMBERS)} from ops.profiles
        where check_id = %s and check_name = any(%s) and (observed < lowest or observed > highest)
        order by expected desc, measure
        """,
        [check_id, list(checks)],
    )
    return [Measurement(*row) for row in found]


def finish_check(connection: Connection, check_id: int, findings: Mapping[str, str]) -> None:
    connection.execute("update ops.checks set findings = %s where check_id = %s", [Json(findings), check_id])


def stored_result(connection: Connection, week: date, build_id: int, model_version: str | None) -> CheckResult | None:
    """The latest check of this build and week against this champion. One trained on this build needs no new check."""
    findings = connection.value(
        """
        select findings from ops.checks
        where week = %(week)s and build_id = %(build)s and findings is not null and (
            model_version is not distinct from %(model)s
            or exists (select from ops.models where model_version = %(model)s and build_id = %(build)s)
        )
        order by check_id desc limit 1
        """,
        {"week": week, "build": build_id, "model": model_version},
    )
    if findings is None:
        return None
    waivers = connection.rows("select check_name, reason from ops.waivers where week = %s", [week])
    faults = connection.rows("select fault, count(*) from ops.record_faults group by 1 order by 1")
    return CheckResult(week, dict(sorted(findings.items())), dict(waivers), dict(faults))


def last_accepted(
    connection: Connection, week: date, build_id: int, task: str
) -> tuple[dict[tuple[str, str], float], int]:
    """The measurements of the last check that passed or was waived, and how many weeks before this one it was.

    Those of the features do not count if another task then made the lists.
    """
    found = connection.rows(
        """
        select check_id, week, task from ops.checks
        where week between %(week)s - 182 and %(week)s and (week, build_id) != (%(week)s, %(build)s)
            and findings - array(select check_name from ops.waivers where waivers.week = checks.week) = '{}'
        order by week desc, check_id desc limit 1
        """,
        {"week": week, "build": build_id},
    )
    if not found:
        return {}, 0
    observed = connection.rows(
        "select subject, measure, observed from ops.profiles "
        "where check_id = %s and (%s or check_name != 'features_shifted')",
        [found[0].check_id, found[0].task == task],
    )
    return {(subject, measure): number for subject, measure, number in observed}, (week - found[0].week).days // 7


def waive(connection: Connection, week: date, name: str, reason: str) -> None:
    connection.execute(
        """
        insert into ops.waivers (week, check_name, reason) values (%s, %s, %s)
        on conflict (week, check_name) do update set reason = excluded.reason, waived_at = now()
        """,
        [week, name, reason],
    )
