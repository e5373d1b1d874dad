"""Episodes of care, and their teams."""

import polars as pl

from mhmodels.core import Refusal
from mhmodels.sources.contract import REFERRALS, TEAMS
from mhmodels.sources.formats.adapter import left_join
from mhmodels.sources.formats.fhir.export import Export
from mhmodels.sources.formats.fhir.rows import ended, latest, resolved, whole_date, with_open_versions


def read_episodes(export: Export) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The episodes and their teams. A CareTeam with a subject is one patient's, so its Organization is the team."""
    adapter = export.adapter
    care_teams = _with_organizations(export, resolved(export, latest(export, "CareTeam")))
    own, shared = care_teams.filter(pl.col("patient").is_not_null()), care_teams.filter(pl.col("patient").is_null())
    teams = pl.concat(
        [
            shared.select("line", "name", id="CareTeam-" + pl.col("id")),
            latest(export, "Organization").select("line", "name", "id"),
        ]
    )
    episodes = _with_organizations(
        export, resolved(export, pl.concat(export.rows("EpisodeOfCare")), careTeam="CareTeam")
    )
    known = pl.concat([teams["id"], adapter.stored(TEAMS)["team"], adapter.stored(REFERRALS)["team"].unique()])
    episodes = left_join(episodes, own.select(careTeam="id", theirs="managingOrganization"), "careTeam")
    as_team = "CareTeam-" + pl.col("careTeam")
    episodes = episodes.with_columns(
        team=pl.coalesce(
            pl.when(as_team.is_in(known.implode())).then(as_team), "managingOrganization", "theirs", as_team
        )
    )
    if not export.counts["EpisodeOfCare"] and adapter.stored(REFERRALS, "id not like 'CareTeam/%%'").is_empty():
        status = pl.col("status").replace({"inactive": "finished", "suspended": "onhold"}).fill_null("active")
        own = own.with_columns(status, id="CareTeam/" + pl.col("id"), team="managingOrganization")
        episodes = pl.concat([episodes, own], how="diagonal")
    episodes = episodes.with_columns(
        whole_date("start"), whole_date("end", last=True), about=pl.col("status").str.extract(r"^([a-z]{1,20})$")
    )
    episodes = ended(export, episodes, pl.col("status") == "finished", pl.coalesce("lastUpdated", "start"), "Episodes")
    in_use = pl.concat([episodes["team"], known.slice(teams.height)])
    return with_open_versions(export, episodes, "referrals"), teams.filter(pl.col("id").is_in(in_use.implode()))


def _with_organizations(export: Export, rows: pl.DataFrame) -> pl.DataFrame:
    """With no Organization to look in, an identifier's own value is the code. A delta must use the stored codes."""
    references = rows["managingOrganization"]
    ids, values = (
        export.ids(references, "Organization"),
        references.str.extract(r"\?identifier=(?:.*(?:\||%7[Cc]))?(.*)"),
    )
    stored = export.adapter.stored(TEAMS)["team"]
    if (
        stored.len()
        and not values.filter(ids.is_null())
        .drop_nulls()
        .is_in(export.adapter.stored(REFERRALS)["team"].implode())
        .all()
    ):
        raise Refusal(
            "The delta names an Organization by an identifier, and does not hold it. Add every Organization to it."
        )
    return rows.with_columns(ids.fill_null(values))
