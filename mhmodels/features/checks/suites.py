"""The Great Expectations suites, run on Postgres: one on the week's rows, and one on the stored profile."""

import os
from collections.abc import Collection
from contextlib import ExitStack, closing
from datetime import date
from typing import Any

import psycopg2

os.environ["GX_ANALYTICS_ENABLED"] = "false"  # read at import

import great_expectations as gx
import great_expectations.expectations as expect
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.expectations.expectation import Expectation
from great_expectations.expectations.row_conditions import Column

from mhmodels.core import Refusal

# No failing value is ever fetched, so none can reach a result or a log.
_COUNTS_ONLY = {"result_format": "BASIC", "partial_unexpected_count": 0}
_RANGES = {
    "weeks_since_crisis": (1, None),
    "last_episode_days": (1, None),
    "bed_days_12w": (0, 77),
    "referrals_open": (0, None),
    "risk_self_harm": (0, 1),
}
_LEAST_FOR_RELAPSE = {"weeks_since_first_seen": 12, "crisis_episodes_ever": 1}


def _row_suite() -> list[Expectation]:
    """Expectations that follow from the definition of a scored week."""
    for_relapse = Column("relapse") == 1
    return [
        expect.ExpectColumnValuesToBeUnique(column="patient_id"),
        expect.ExpectColumnValuesToNotBeNull(column="patient_id"),
        *(
            expect.ExpectColumnValuesToNotBeNull(column=column, row_condition=for_relapse)
            for column in ("weeks_since_crisis", "last_episode_days")
        ),
        *(
            expect.ExpectColumnValuesToBeBetween(column=column, min_value=lowest, max_value=highest)
            for column, (lowest, highest) in _RANGES.items()
        ),
        *(
            expect.ExpectColumnValuesToBeBetween(column=column, min_value=lowest, row_condition=for_relapse)
            for column, lowest in _LEAST_FOR_RELAPSE.items()
        ),
    ]


def _profile_suite(checks: Collection[str]) -> list[Expectation]:
    return [
        expect.ExpectColumnPairValuesAToBeGreaterThanB(
            column_A=larger,
            column_B=smaller,
            or_equal=True,
            ignore_row_if="either_value_is_missing",
            row_condition=Column("check_name") == check,
            meta={"check": check},
        )
        for check in sorted(checks)
        for larger, smaller in (("observed", "lowest"), ("highest", "observed"))
    ]


def validate(dsn: str, week: date, check_id: int, checks: Collection[str]) -> tuple[list[str], set[str]]:
    """Returns what is wrong with the week's rows, and the names of the checks with a measurement out of range."""
    opened = ExitStack()  # Great Expectations makes several engines, and closes none

    def connect() -> psycopg2.extensions.connection:
        return opened.enter_context(closing(psycopg2.connect(dsn)))

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    database = context.data_sources.add_postgres(
        "warehouse", connection_string="postgresql+psycopg2://unused@unused/unused", kwargs={"creator": connect}
    )

    def failures(name: str, query: str, expectations: list[Expectation]) -> list[Any]:
        batch = database.add_query_asset(name, query).add_batch_definition_whole_table(name).get_batch()
        results = batch.validate(gx.ExpectationSuite(name, expectations), result_format=_COUNTS_ONLY).results
        failed = [result for result in results if not result.success]
        if any("unexpected_count" not in result.result for result in failed):
            raise Refusal(f"Great Expectations could not run the suite `{name}`. Is the database still up?")
        return failed

    with opened:
        columns = ", ".join(["patient_id", "in_relapse_cohort::integer as relapse", *_RANGES, *_LEAST_FOR_RELAPSE])
        week_rows = f"select {columns} from features.scored_weeks where week = '{week}'"
        broken = failures("rows", week_rows, _row_suite())
        profile = f"select check_name, observed, lowest, highest from ops.profiles where check_id = {check_id:d}"
        failed_checks = failures("profile", profile, _profile_suite(checks))
    return (
        [
            f"{result.result['unexpected_count']:,} rows fail {result.expectation_config.type} "
            f"on {result.expectation_config.kwargs['column']}"
            for result in broken
        ],
        {result.expectation_config.meta["check"] for result in failed_checks},
    )
