"""A row for each referral and team, and the contacts on those referrals."""

from collections.abc import Iterator

import polars as pl

from mhmodels.sources.contract import REFERRALS
from mhmodels.sources.formats.adapter import Spool, as_date, left_join
from mhmodels.sources.formats.mhsds.submissions import Submissions, first_day, last_day, latest
from mhmodels.sources.mapping.files import ROWS_PER_BATCH
from mhmodels.sources.mapping.reading import in_batches

_DATE, _TIME = "ReferralRequestReceivedDate", "ReferralRequestReceivedTime"


class Referrals:
    def __init__(self, read: Submissions) -> None:
        self._read = read
        self._types = latest(read.rows("902"), "Team").select("Team", known="TeamType")
        self._referrals = latest(read.rows("101"), "Referral").drop("Team", "TeamType")
        self.patients = self._referrals.select("Referral", "Patient")
        self._teams = latest(self._each_team(), "Referral", "Team", keeping=["TeamType"])
        self.contacts: Spool = read.adapter.spool(self._each_contact())

    def with_teams(self) -> pl.DataFrame:
        read, days = self._read, self._read.adapter.days
        teams = self._teams.select(
            "Referral", "Team", "TeamType", "TeamClosed", "IsMain", TeamFirst="FirstMonth", TeamLast="Month"
        )
        rows = self._with_team_dates(left_join(self._referrals, teams, "Referral"))
        was_dropped = pl.col("TeamLast").is_between(1, pl.col("TeamLast").max().over("Referral"), closed="left")
        rows = rows.with_columns(
            EndDate=pl.min_horizontal(
                days("TeamClosed"), days("Closed"), pl.when(was_dropped).then(last_day("TeamLast")).cast(pl.String)
            )
        )
        assigned = latest(read.rows("006"), "Patient", "CareProfLocalId", "StartDateAssCareCoord")
        coordinators = latest([assigned.filter(pl.col("EndDateAssCareCoord").is_null())], "Patient")
        return left_join(
            read.ended(rows, "EndDate", "Referrals"), coordinators.select("Patient", "CareProfLocalId"), "Patient"
        )

    def _each_team(self) -> Iterator[pl.DataFrame]:
        """In v5 every team is in MHS102. In v6 the main one is on the referral."""
        for number in "102", "101":
            for batch in self._read.rows(number):
                batch = batch.filter(pl.col("Team").is_not_null() | pl.col("TeamType").is_not_null())
                closed = pl.col("TeamClosed") if number == "102" else pl.lit(None, pl.String)
                yield self._typed(batch).select(
                    "line",
                    "Month",
                    "Referral",
                    pl.col("Team").fill_null(pl.col("TeamType")),
                    "TeamType",
                    TeamClosed=closed,
                    IsMain=number == "101",
                )

    def _typed(self, rows: pl.DataFrame) -> pl.DataFrame:
        return left_join(rows, self._types, "Team").with_columns(pl.coalesce("TeamType", "known")).drop("known")

    def _each_contact(self) -> Iterator[pl.DataFrame]:
        """Contacts with their team type: that of the team named, or else of the referral's main or first team."""
        teams = self._teams.sort("IsMain", "FirstMonth", "line", descending=[True, False, False])
        main = left_join(
            self.patients, teams.unique("Referral", keep="first").select("Referral", main="TeamType"), "Referral"
        )
        for rows in in_batches(self._latest_contacts(), max(ROWS_PER_BATCH, teams.height)):
            rows = self._typed(left_join(rows, teams.select("Referral", "Team", "TeamType"), "Referral", "Team"))
            yield left_join(rows, main, "Referral").with_columns(pl.coalesce("TeamType", "main")).drop("main")

    def _latest_contacts(self) -> Iterator[pl.DataFrame]:
        """Contacts are too many to hold, and few come twice. So only those wait to be compared."""
        hashes = pl.concat(batch["Contact"].hash() for batch in self._read.rows("201")).sort()
        recurs, held = pl.col("Contact").hash().is_in(hashes.filter(hashes == hashes.shift()).implode()), []
        for batch in self._read.rows("201"):
            held.append(batch.filter(recurs))
            yield batch.filter(~recurs)
        yield latest(held, "Contact").drop("FirstMonth")

    def _with_team_dates(self, rows: pl.DataFrame) -> pl.DataFrame:
        """MHS102 has no start, so a team that joins an older referral starts at its first contact or first month."""
        adapter = self._read.adapter
        seen = (
            batch.group_by("Referral", "Team").agg(pl.min("day"))
            for batch in (batch.with_columns(day=as_date(adapter.days("CareContDate"))) for batch in self.contacts)
        )
        rows = left_join(rows, pl.concat(seen).group_by("Referral", "Team").agg(seen=pl.min("day")), "Referral", "Team")
        stored = adapter.stored(REFERRALS).select(
            Referral=pl.col("id").str.strip_suffix("-" + pl.col("team").fill_null("")),
            Team="team",
            stored="referred_at",
        )
        is_with_it = pl.col("TeamFirst") <= pl.col("FirstMonth")
        is_first_team = is_with_it & (pl.col("IsMain") | (is_with_it.sum().over("Referral") == 1))
        is_first_team &= ~pl.col("Referral").is_in(stored["Referral"].implode())
        received, month = as_date(adapter.days(_DATE)), first_day("TeamFirst")
        closed = as_date(pl.min_horizontal(adapter.days("TeamClosed"), adapter.days("Closed")))
        joined = (
            pl.when(is_first_team | (received >= month))
            .then(None)
            .when((pl.col("seen") > last_day("TeamFirst")).not_().fill_null(pl.col("seen").is_not_null()))
            .then("seen")
            .when((closed >= month).fill_null(True))
            .then(month)
        )
        rows = left_join(rows, stored.unique(["Referral", "Team"]), "Referral", "Team").with_columns(
            joined=joined, received=received
        )
        rows = rows.with_columns(joined=pl.when(pl.col("stored").is_null()).then("joined").otherwise(as_date("stored")))
        is_later = (pl.col("joined") > pl.col("received")).fill_null(False)
        remark = "Teams added to an older referral, dated at their first contact or else the start of their first month"
        adapter.remarks[remark] += rows.select(is_later.sum()).item()
        return rows.with_columns(
            pl.when(is_later).then(pl.col("joined").cast(pl.String)).otherwise(_DATE).alias(_DATE),
            pl.when(~is_later).then(_TIME),
        ).drop("seen", "stored", "joined", "received")
