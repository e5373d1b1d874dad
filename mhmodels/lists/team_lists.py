"""Who is on each team's list, and who has no score."""

from datetime import date

import polars as pl

from mhmodels.core.weeks import WEEK
from mhmodels.store import Connection

UNASSIGNED = "unassigned"


def ranked(patient_ids: pl.Series, probabilities: pl.Series) -> pl.DataFrame:
    scores = pl.DataFrame({"patient_id": patient_ids, "probability": probabilities})
    return scores.sort("probability", "patient_id", descending=[True, False]).with_row_index("rank", offset=1)


def top_of_each_team(scores: pl.DataFrame, caseloads: pl.DataFrame, list_size: int) -> pl.DataFrame:
    return (
        scores.join(caseloads.filter("gets_list"), on="patient_id", how="left")
        .with_columns(pl.col("team").fill_null(UNASSIGNED), pl.col("list_size").fill_null(list_size))
        .with_columns(position=pl.col("rank").rank("ordinal").over("team"))
        .filter(pl.col("position") <= pl.col("list_size"))
    )


def team_lists(
    connection: Connection, week: date, scores: pl.DataFrame, caseloads: pl.DataFrame, list_size: int
) -> pl.DataFrame:
    living = scores.join(_died_since(connection, week), on="patient_id", how="anti")
    return (
        top_of_each_team(living, caseloads, list_size)
        .join(earlier_lists(connection, week).filter(week=week - WEEK), on=["team", "patient_id"], how="left")
        .select("team", "position", "patient_id", "probability", pl.col("weeks_on_list").fill_null(0) + 1)
        .sort("team", "position")
    )


def _died_since(connection: Connection, week: date) -> pl.DataFrame:
    """Patients to leave off the newest list because they have died, even since Monday. They keep their score."""
    is_newest = not connection.value("select exists (select from risk.crisis_list where week > %s)", [week])
    return connection.read_frame("select * from ops.dead_patient_ids() as patient_id where %s", [is_newest])


def earlier_lists(connection: Connection, week: date) -> pl.DataFrame:
    """The latest lists before this week, under the ids that patients and teams have now."""
    return connection.read_frame(
        """
        select coalesce(teams.team, listed.team) as team, keys.survivor_id as patient_id, listed.week,
            max(listed.weeks_on_list) as weeks_on_list
        from risk.crisis_list as listed
        join derived.stg_patient_keys as keys using (patient_id)
        left join derived.stg_teams as teams on listed.team = teams.code
        where listed.week = (select max(week) from risk.crisis_list where week < %s)
        group by 1, 2, 3
        """,
        [week],
    )


def not_scored(connection: Connection, week: date, score_opted_out: bool) -> pl.DataFrame:
    return connection.read_frame(
        """
        select patient_id, reason from derived.not_scored where week = %(week)s
        union all
        select patient_id, 'opted_out' from features.scored_weeks where week = %(week)s and opted_out and not %(score)s
        """,
        {"week": week, "score": score_opted_out},
    )
