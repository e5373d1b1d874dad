"""Shares out the places on the teams' lists."""

from dataclasses import astuple, dataclass

import polars as pl

from mhmodels.core import Refusal
from mhmodels.core.settings import Settings
from mhmodels.store import Connection

UNASSIGNED = "unassigned"
TEAM_NAMES = {UNASSIGNED: "Patients with no team that gets a list"}


@dataclass(frozen=True)
class ListRules:
    size: int | None  # of every list whose team has no size of its own. With none, they are filled by risk
    average: int
    floor: int
    ceiling: int
    default_team: str | None = None
    default_teams_size: int | None = None

    @property
    def identity(self) -> object:
        """What decides the lists."""
        return self.size if self.size and not self.default_team else astuple(self)


def read_list_rules(connection: Connection, settings: Settings) -> ListRules:
    average, floor, ceiling = settings.list_average, settings.list_floor, settings.list_ceiling
    if not floor <= average <= ceiling:
        raise Refusal(f"MHMODELS_LIST_AVERAGE, {average}, must be from the floor, {floor}, to the ceiling, {ceiling}.")
    if not settings.default_team:
        return ListRules(settings.list_size, average, floor, ceiling)
    found = connection.rows(
        """
        select team, list_size from derived.stg_teams where code = %(code)s and gets_list
        union all
        select team, list_size from raw.teams where team = %(code)s and gets_list is not false and successor is null
        """,
        {"code": settings.default_team},
    )
    if not found:
        raise Refusal("MHMODELS_DEFAULT_TEAM is not the code of a team that gets a list. Case counts.")
    return ListRules(settings.list_size, average, floor, ceiling, *found[0])


def with_list_teams(patients: pl.DataFrame, caseloads: pl.DataFrame, rules: ListRules) -> pl.DataFrame:
    """A row for each patient and each team whose list they could be on, with its own `list_size`."""
    listing = caseloads.filter("gets_list").select("patient_id", "team", "list_size")
    has_referral = pl.col("team").is_not_null()
    return patients.join(listing, on="patient_id", how="left").with_columns(
        pl.col("team").fill_null(rules.default_team or UNASSIGNED),
        list_size=pl.when(has_referral).then("list_size").otherwise(pl.lit(rules.default_teams_size, pl.Int32)),
        has_referral=has_referral,
    )


def fill_lists(scores: pl.DataFrame, caseloads: pl.DataFrame, rules: ListRules) -> pl.DataFrame:
    """The listed rows of `scores`, each with its `team` and `position`.

    The lists that have no size share the places that they would have at the average size. Each gets its floor, and
    the rest go by rank in the trust. The default team has no ceiling, as it stands for all who have no team.
    """
    position, size = pl.col("position"), pl.col("list_size").fill_null(pl.lit(rules.size, pl.Int32))
    candidates = with_list_teams(scores, caseloads, rules).with_columns(
        position=pl.col("rank").rank("ordinal").over("team")
    )
    sharing = candidates.filter(size.is_null())
    by_risk = (
        sharing.filter((position <= rules.ceiling) | pl.col("team").eq_missing(rules.default_team))
        .sort(position > rules.floor, "rank", "team")
        .head(sharing.filter(position <= rules.average).height)
    )
    return pl.concat([candidates.filter(position <= size), by_risk])
