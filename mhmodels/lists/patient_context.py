"""Patients' record numbers, teams, contacts and recent crises, as known when a week's list is made."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl

from mhmodels.core.weeks import DAY_FORMAT, WEEK, monday_of
from mhmodels.lists.places import UNASSIGNED, ListRules, with_list_teams
from mhmodels.store import Connection

_OF_PATIENT = "join derived.stg_patient_keys as keys using (patient_id)"


def team_names(connection: Connection) -> dict[str, str]:
    named = connection.rows("select team, name from raw.teams where name is not null")
    return {UNASSIGNED: "Patients with no team that gets a list"} | dict(named)


@dataclass(frozen=True)
class PatientContext:
    connection: Connection
    week: date
    cutoff: date
    rules: ListRules

    @property
    def until(self) -> date:
        """The day before which facts are shown: the cut-off for the latest week, and its Monday for a past week."""
        return self.cutoff if self.week == monday_of(self.cutoff) else self.week

    @cached_property
    def team_names(self) -> dict[str, str]:
        return team_names(self.connection)

    @cached_property
    def caseloads(self) -> pl.DataFrame:
        return self._read(
            """
            with coordinators as (
                select distinct on (1, 2) keys.survivor_id as patient_id, teams.team, care_coordinator
                from raw.referrals {of_patient}
                join derived.stg_teams as teams on referrals.team = teams.code
                where referred_at < %(week)s and (discharged_at is null or discharged_at >= %(week)s)
                    and care_coordinator is not null
                order by 1, 2, referred_at desc, 3
            )
            select patient_id, team, gets_list, list_size, care_coordinator
            from derived.caseloads left join coordinators using (patient_id, team)
            where week = %(week)s
            """
        )

    @cached_property
    def patients(self) -> pl.DataFrame:
        return self._read(
            """
            select patient_id, patient_key, coalesce(display_id, patient_id) as record_number,
                patient_id in (select ops.dead_patient_ids()) as has_died
            from derived.cohort join raw.patients using (patient_id)
            """
        )

    @cached_property
    def list_teams(self) -> pl.DataFrame:
        """Each patient, with each team whose list they could be on."""
        return with_list_teams(self.patients.select("patient_id", "has_died"), self.caseloads, self.rules)

    @cached_property
    def recent_crises(self) -> pl.DataFrame:
        """Patients in crisis, or who left any ward, from 7 days before the Monday. A stay outranks an event."""
        found = self._read(
            """
            with stays as (
                select keys.survivor_id as patient_id, admitted_at, planned is true as planned,
                    coalesce(wards.is_crisis, true) as is_crisis,
                    case when greatest(discharged_at, end_recorded_at) < %(until)s then discharged_at end as left_at
                from raw.admissions {of_patient} left join derived.wards using (ward)
                where greatest(admitted_at, recorded_at) < %(until)s
            ), news as (
                select patient_id, 0 as weight, 'On a ward since' as what, admitted_at as day from stays
                where left_at is null and is_crisis and not planned
                union all
                select patient_id, 1, 'Left a ward on', left_at from stays where left_at >= %(since)s
                union all
                select keys.survivor_id, 2, 'In crisis on', occurred_at
                from raw.crisis_events {of_patient} left join derived.crisis_kinds using (kind)
                where occurred_at >= %(since)s and greatest(occurred_at, recorded_at) < %(until)s
                    and coalesce(is_crisis, true)
            )
            select distinct on (patient_id) patient_id, what, day::date from news
            order by patient_id, weight > 0, day desc, weight
            """
        )
        return found.select("patient_id", remark=pl.format("{} {}", "what", pl.col("day").dt.to_string(DAY_FORMAT)))

    def described(self, named: pl.DataFrame) -> pl.DataFrame:
        """Adds the details that a page shows to rows with a `patient_id` and a `team`."""
        name = pl.col("other").replace(self.team_names)
        teams = named.select("patient_id", "team").unique().join(self.caseloads.rename({"team": "other"}), "patient_id")
        is_own = (pl.col("other") == pl.col("team")) | (pl.col("team") == UNASSIGNED)
        teams = teams.group_by("patient_id", "team").agg(
            pl.col("care_coordinator").filter(is_own).min(),
            other_teams=name.filter(pl.col("other") != pl.col("team")).sort().str.join("; ").replace("", None),
        )
        return (
            named.join(self.patients.select("patient_id", "record_number"), on="patient_id", maintain_order="left")
            .join(teams, on=["patient_id", "team"], how="left", maintain_order="left")
            .join(self._contacts(named["patient_id"]), on="patient_id", how="left", maintain_order="left")
        )

    def _contacts(self, patient_ids: pl.Series) -> pl.DataFrame:
        """Last and next contacts. One after its table's cut-off is only a booking, even if that day has passed."""
        return self._read(
            """
            select keys.survivor_id as patient_id,
                max(occurred_at::date) filter (
                    where occurred_at < least(%(until)s, as_of) and coalesce(attendance, 'attended') = 'attended'
                ) as last_contact,
                min(occurred_at::date) filter (
                    where occurred_at >= %(until)s and attendance is distinct from 'cancelled'
                ) as next_contact
            from raw.contacts {of_patient} join ops.cutoffs on table_name = 'contacts'
            where keys.survivor_id = any(%(patients)s::text[])
                and coalesce(recorded_at < %(until)s, occurred_at < %(until)s or %(until)s = %(cutoff)s)
            group by 1
            """,
            patients=patient_ids.unique().to_list(),
        )

    def _read(self, query: str, **others: object) -> pl.DataFrame:
        dates = {"week": self.week, "since": self.week - WEEK, "until": self.until, "cutoff": self.cutoff}
        return self.connection.read_frame(query.format(of_patient=_OF_PATIENT), dates | others)
