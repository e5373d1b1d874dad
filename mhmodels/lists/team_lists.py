"""Who is on each team's list, and who has no score."""

from datetime import date

import polars as pl

from mhmodels.core.weeks import WEEK
from mhmodels.lists.places import ListRules, fill_lists
from mhmodels.store import Connection


def ranked(patient_ids: pl.Series, probabilities: pl.Series) -> pl.DataFrame:
    scores = pl.DataFrame({"patient_id": patient_ids, "probability": probabilities})
    return scores.sort("probability", "patient_id", descending=[True, False]).with_row_index("rank", offset=1)


def team_lists(
    connection: Connection, week: date, scores: pl.DataFrame, caseloads: pl.DataFrame, rules: ListRules
) -> pl.DataFrame:
    living = scores.join(_died_since(connection, week), on="patient_id", how="anti")
    return (
        fill_lists(living, caseloads, rules)
        .join(earlier_lists(connection, week), on=["team", "patient_id"], how="left")
        .select(
            "team",
            "position",
            "patient_id",
            "probability",
            pl.when(pl.col("week") == week - WEEK).then("weeks_on_list").otherwise(0) + 1,
            is_new=pl.col("week").is_null(),
        )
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


def not_scored(connection: Connection, cohort: str, week: date, score_opted_out: bool) -> pl.DataFrame:
    return connection.read_frame(
        """
        select patient_id, reason from derived.not_scored where week = %(week)s and cohort = %(cohort)s
        union all
        select patient_id, 'opted_out' from features.scored_weeks
        where week = %(week)s and opted_out and not %(score)s and (in_relapse_cohort or %(cohort)s = 'caseload')
        """,
        {"week": week, "cohort": cohort, "score": score_opted_out},
    )
