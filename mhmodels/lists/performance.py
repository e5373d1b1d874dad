"""Records how each published list performed, once its 28 days have passed."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import polars as pl

from mhmodels.core.weeks import HORIZON, WEEK
from mhmodels.models.metrics.monitoring import EARLIER_WEEKS, RECENT_WEEKS, ListTotals, drift_warnings
from mhmodels.models.metrics.ranking import Ranking
from mhmodels.models.metrics.subgroups import AUDITED, each_subgroup
from mhmodels.store import Build, Connection


def record_performance(connection: Connection, build: Build) -> None:
    """Evaluate past runs. Crises are entered late, so a week is re-evaluated until 28 days after its horizon."""
    due = connection.rows(
        """
        select run_id, week from risk.runs left join ops.judged_runs using (run_id)
        where status = 'published' and week + 28 <= %(cutoff)s
            and (labels_as_of is null or labels_as_of < least(week + 56, %(cutoff)s))
        """,
        {"cutoff": build.cutoff},
    )
    facts = _read_outcomes(connection, [run.week for run in due]) if due else pl.DataFrame()
    for run in due:
        scores = _read_scores(connection, run.week).join(facts.filter(week=run.week), on="patient_key")
        tables = {
            "outcomes": scores.filter("is_champion").select("patient_id", "crisis_within_28d"),
            "performance": pl.DataFrame(_by_model_and_subgroup(scores.filter(~pl.col("was_seen")))).fill_nan(None),
        }
        with connection.transaction():
            for name, table in tables.items():
                connection.execute(f"delete from risk.{name} where week = %s", [run.week])
                if table.height:
                    connection.write_frame(f"risk.{name}", table.with_columns(week=run.week, run_id=run.run_id))
            connection.execute(
                "insert into ops.judged_runs values (%s, %s) on conflict (run_id) do update set labels_as_of = %s",
                [run.run_id, build.cutoff, build.cutoff],
            )


def drift(connection: Connection, week: date) -> list[str]:
    last = week - HORIZON
    recent, earlier = last - RECENT_WEEKS * WEEK, last - (RECENT_WEEKS + EARLIER_WEEKS) * WEEK

    def totals(after: date, until: date, counted: str) -> ListTotals:
        sums = ", ".join(
            f"coalesce(sum({counted.format(everyone=everyone, listed=listed)}), 0) as {everyone}"
            for everyone, listed in (
                ("patients", "listed"),
                ("crises", "listed_crises"),
                ("expected", "listed_expected"),
            )
        )
        weeks = "is_champion and characteristic = 'all' and week > %s and week <= %s"
        return ListTotals(*connection.rows(f"select {sums} from risk.performance where {weeks}", [after, until])[0])

    listed, unlisted = totals(recent, last, "{listed}"), totals(recent, last, "{everyone} - {listed}")
    return list(drift_warnings(listed, unlisted, totals(earlier, recent, "{listed}")))


def _read_outcomes(connection: Connection, weeks: list[date]) -> pl.DataFrame:
    labels, groups = (
        connection.read_frame(f"select week, patient_key, {columns} where week = any(%s) and {kept}", [weeks])
        for columns, kept in (
            (
                "crisis_within_28d = 1 as crisis_within_28d from derived.labels",
                "not opted_out and crisis_within_28d is not null",
            ),
            (f"{', '.join(AUDITED)} from derived.subgroups", "true"),
        )
    )
    return labels.join(groups, on=["week", "patient_key"])


def _read_scores(connection: Connection, week: date) -> pl.DataFrame:
    return connection.read_frame(
        """
        select patient_id, patient_key, scores.model, model_version, is_champion, probability,
            week < seen_until as was_seen,
            patient_id in (select patient_id from risk.crisis_list where week = %(week)s) as is_listed
        from risk.scores join derived.stg_patient_keys using (patient_id) join ops.models using (model_version)
        where week = %(week)s
        """,
        {"week": week},
    )


def _by_model_and_subgroup(scores: pl.DataFrame) -> Iterator[dict[str, Any]]:
    for _, own in scores.group_by("model"):
        for named, group in each_subgroup(own):
            crises, listed = group["crisis_within_28d"], group.filter("is_listed")
            ranking = Ranking(group["probability"].to_numpy(), crises.to_numpy())
            yield {
                **own.select("model", "model_version", "is_champion").row(0, named=True),
                **named,
                "patients": group.height,
                "crises": crises.sum(),
                "expected": group["probability"].sum(),
                "listed": listed.height,
                "listed_crises": listed["crisis_within_28d"].sum(),
                "listed_expected": float(listed["probability"].sum()),
                "auprc": ranking.auprc(),
                "auroc": ranking.auroc(),
            }
