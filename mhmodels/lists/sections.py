"""The parts of a team's page: who is in crisis, who is listed, and who has left the list and why."""

import polars as pl

from mhmodels.core.weeks import WEEK
from mhmodels.lists.patient_context import PatientContext
from mhmodels.lists.places import UNASSIGNED
from mhmodels.lists.runs import HAS_DIED
from mhmodels.lists.team_lists import earlier_lists

RISING = 1.2  # times last week's probability
NOT_SCORED = {
    "in_crisis": "in crisis, or on a ward, in the last 7 days",
    "no_recent_record": "no crisis on record, no open referral, and no record in the last 52 weeks",
    "no_previous_crisis": "no crisis on record",
    "under_91_days_known": "known to the trust for under 91 days",
    "left": "moved away, or lost to follow-up",
    "opted_out": "opted out",
    "died": "died",
}
_ON = ["team", "patient_id"]


def named_patients(
    context: PatientContext,
    crisis_list: pl.DataFrame,
    not_scored: pl.DataFrame,
    scores: pl.DataFrame,
    trends: pl.DataFrame,
) -> pl.DataFrame:
    """The rows of `care.patients`. `scores` are the champion's."""
    earlier = earlier_lists(context.connection, context.week).select(_ON)
    sections = {
        "in_crisis": context.list_teams.filter(~pl.col("has_died")).join(context.recent_crises, on="patient_id"),
        "listed": _listed(context, crisis_list, trends, is_first=earlier.is_empty()),
        "left": _left(context, earlier.join(crisis_list, on=_ON, how="anti"), not_scored, scores),
    }
    replaced = earlier_lists(context.connection, context.week + WEEK).filter(week=context.week).select(_ON)
    if replaced.height:
        sections["added"] = crisis_list.join(replaced, on=_ON, how="anti").with_columns(remark=pl.lit("Added"))
        sections["removed"] = _left(context, replaced.join(crisis_list, on=_ON, how="anti"), not_scored, scores)
    named = (rows.select(*_ON, "remark", section=pl.lit(section)) for section, rows in sections.items())
    return context.described(pl.concat(named))


def _listed(context: PatientContext, listed: pl.DataFrame, trends: pl.DataFrame, *, is_first: bool) -> pl.DataFrame:
    last_week = trends.filter(trend_week=context.week - WEEK).select("patient_id", before="probability")
    return listed.join(last_week, on="patient_id", how="left").with_columns(
        remark=pl.when(pl.col("is_new") & (not is_first))
        .then(pl.lit("New"))
        .when(pl.col("probability") >= RISING * pl.col("before"))
        .then(pl.lit("Rising"))
    )


def _left(context: PatientContext, gone: pl.DataFrame, not_scored: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    places = (
        context.list_teams.filter(~pl.col("has_died"))
        .join(scores, on="patient_id")
        .select(*_ON, place=pl.col("rank").rank("ordinal").over("team"), among=pl.len().over("team"))
    )
    why = (
        pl.when("has_died")
        .then(pl.lit(HAS_DIED))
        .when(pl.col("crisis").is_not_null() & (pl.col("reason") == "in_crisis"))
        .then(pl.format("{}. In crisis now, so not scored", "crisis"))
        .when(pl.col("reason").is_not_null())
        .then("Not scored: " + pl.col("reason").replace(NOT_SCORED))
        .when(pl.col("place").is_not_null())
        .then(pl.format("Others now come first: place {} of {}", "place", "among"))
        .when(pl.col("team") == UNASSIGNED)
        .then(pl.lit("Now has a team that gets a list"))
        .otherwise(pl.lit("No longer has an open referral to this team"))
    )
    return (
        gone.join(context.patients, on="patient_id")
        .join(context.recent_crises.rename({"remark": "crisis"}), on="patient_id", how="left")
        .join(not_scored, on="patient_id", how="left")
        .join(places, on=_ON, how="left")
        .with_columns(remark=why)
    )
