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
        missed = facts.filter("crisis_within_28d", week=run.week).join(scores, on="patient_key", how="anti")
        tables = {
            "outcomes": scores.filter("is_champion").select("patient_id", "crisis_within_28d"),
            "performance": pl.DataFrame(_by_model_and_subgroup(scores.filter(~pl.col("was_seen")), missed)).fill_nan(
                None
            ),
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


def drift(connection: Connection, week: date, schema: str = "risk") -> list[str]:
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
        return ListTotals(*connection.rows(f"select {sums} from {schema}.performance where {weeks}", [after, until])[0])

    listed, unlisted = totals(recent, last, "{listed}"), totals(recent, last, "{everyone} - {listed}")
    return list(drift_warnings(listed, unlisted, totals(earlier, recent, "{listed}")))


def _read_outcomes(connection: Connection, weeks: list[date]) -> pl.DataFrame:
    """Of every patient, scored or not."""
    return connection.read_frame(
        f"""
        select week, patient_key, label = 1 as crisis_within_28d, {", ".join(f"groups.{name}" for name in AUDITED)}
        from derived.subgroups as groups join derived.calendar using (week) join derived.cohort using (patient_key),
            lateral (
                select derived.label(week_number, 4, onset_weeks, left_week, last_week, is_withdrawn) as label
            ) as own
        where week = any(%s) and not opted_out and label is not null and (label = 1 or scored @> week_number)
        """,
        [weeks],
    )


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


def _by_model_and_subgroup(scores: pl.DataFrame, not_scored: pl.DataFrame) -> Iterator[dict[str, Any]]:
    missed = {tuple(named.values()): group.height for named, group in each_subgroup(not_scored)}
    for _, own in scores.group_by("model"):
        for named, group in each_subgroup(own):
            crises, listed = group["crisis_within_28d"], group.filter("is_listed")
            ranking = Ranking(group["probability"].to_numpy(), crises.to_numpy())
            yield {
                **own.select("model", "model_version", "is_champion").row(0, named=True),
                **named,
                "patients": group.height,
                "crises": crises.sum(),
                "crises_not_scored": missed.get(tuple(named.values()), 0),
                "expected": group["probability"].sum(),
                "listed": listed.height,
                "listed_crises": listed["crisis_within_28d"].sum(),
                "listed_expected": float(listed["probability"].sum()),
                "auprc": ranking.auprc(),
                "auroc": ranking.auroc(),
            }
