"""Checking a week's data."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from mhmodels import progress
from mhmodels.errors import Refusal
from mhmodels.features.catalogue import features
from mhmodels.features.rows import as_matrix, read_week
from mhmodels.ingest.contract import EVENTS
from mhmodels.quality import codes, drift, ledger, population, recent, volumes
from mhmodels.quality.findings import ADVICE, INVALID_ROWS, Verdict, describe
from mhmodels.quality.measurement import Measurement
from mhmodels.registry import versions
from mhmodels.registry.versions import Version
from mhmodels.steps.build import fix_week, reading
from mhmodels.warehouse.builds import Build
from mhmodels.warehouse.connection import Connection, Warehouse
from mhmodels.warehouse.locks import Lock, holding


def check(warehouse: Warehouse, week: date | None = None, *, waive: Sequence[str] = (), reason: str = "") -> Verdict:
    """Returns the verdict if the week passes. Otherwise it is refused, with the findings."""
    if bool(waive) != bool(reason.strip()):
        raise Refusal("--waive and --reason go together: name the check, and say why the data is right.")
    week = fix_week(warehouse, week)
    with reading(warehouse, week, preload="mhmodels.quality.suites") as (connection, build):
        verdict = verdict_for(warehouse, connection, build, week)
        if unknown := [name for name in waive if name not in verdict.findings or name == INVALID_ROWS]:
            raise Refusal(f"{unknown[0]} is not a failed check that can be waived.\n{verdict.render()}")
        for name in waive:
            ledger.waive(connection, week, name, reason.strip())
        verdict = verdict_for(warehouse, connection, build, week)
    if verdict.failed:
        raise Refusal(verdict.render())
    return verdict


def verdict_for(warehouse: Warehouse, connection: Connection, build: Build, week: date) -> Verdict:
    """Checks the week, unless that is done for this build and champion. The caller is reading the build."""
    champion = versions.champion(connection)
    version = champion.model_version if champion else None
    with holding(connection, Lock.CHECKS):
        while (verdict := ledger.stored_verdict(connection, week, build.build_id, version)) is None:
            with progress.bar(f"Checking week {week}"):
                from mhmodels.quality.suites import validate

                measured = list(_measure(connection, build, week, champion))
                check_id = ledger.begin_check(connection, week, build.build_id, version, measured)
                broken, tripped = validate(warehouse.dsn, week, check_id, ADVICE)
                findings = describe(ledger.out_of_range(connection, check_id, list(tripped)))
                if broken:
                    findings[INVALID_ROWS] = f"{'; '.join(broken)}. Was features.scored_weeks edited by hand?"
                ledger.finish_check(connection, check_id, findings)
    return verdict


def _measure(connection: Connection, build: Build, week: date, champion: Version | None) -> Iterator[Measurement]:
    earlier, weeks_ago = ledger.last_accepted(connection, week, build.build_id)
    yield from population.measure_freshness(connection, week)
    yield from population.measure_cohort(connection, week, earlier, weeks_ago)
    for table in EVENTS:
        rows = recent.read_recent(connection, table, week)
        yield from volumes.measure_volumes(table.name, rows, week)
        yield from codes.measure_codes(table.name, recent.coded_columns(table), rows, week)
        if table.name == "contacts":
            yield from population.measure_teams(connection, week, earlier, rows)

    names = list(features())
    values = as_matrix(read_week(connection, week, names), names)
    # A week long before the champion's training data is no more bound to resemble it than the other way round.
    learnt = champion.card["profile"] if champion and week > champion.seen_until - timedelta(weeks=52) else {}
    yield from drift.measure_features(drift.profile(names, values), len(values), earlier, learnt)
