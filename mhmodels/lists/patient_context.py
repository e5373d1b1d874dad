"""Patients' record numbers, teams, contacts and recent crises, as known when a week's list is made."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl

from mhmodels.core.weeks import DAY_FORMAT, WEEK, monday_of
from mhmodels.lists.places import TEAM_NAMES, UNASSIGNED, ListRules, with_list_teams
from mhmodels.store import Connection

_OF_PATIENT = "join derived.stg_patient_keys as keys using (patient_id)"


def team_names(connection: Connection) -> dict[str, str]:
    named = connection.rows("select team, name from raw.teams where name is not null")
    return TEAM_NAMES | dict(named)


@dataclass(frozen=True)
class PatientContext:
    connection: Connection
    week: date
    cutoff: date
    rules: ListRules
    only: str | None = None  # one patient's id, where nobody else's contacts are wanted

    @property
    def until(self) -> date:
        """The day before which facts are shown: the cut-off for the latest week, and its Monday for a past week."""
        return self.cutoff if self.week == monday_of(self.cutoff) else self.week

    @cached_property
    def parameters(self) -> dict[str, object]:
        """For queries. The latest week knows every stored row, and a contact past its cut-off is a booking."""
        contacts_cutoff = self.connection.value("select as_of from ops.cutoffs where table_name = 'contacts'")
        return {
            "week": self.week,
            "since": self.week - WEEK,
            "until": self.until,
            "known_until": date.max if self.week == monday_of(self.cutoff) else self.week,
            "contacts_until": min(self.until, contacts_cutoff or date.max),
            "only": self.only,
        }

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
        """Patients who are on any ward, or who from 7 days before the Monday were in crisis or left a ward.

        What was entered since then counts too, however late, as no earlier list could show it. Stays come first.
        """
        found = self._read(
            """
            with stays as (
                select keys.survivor_id as patient_id, admitted_at,
                    case when planned then ' (planned stay)' when not is_crisis then ' (not a crisis ward)' end
                        as aside,
                    case when discharged_at < %(until)s and coalesce(end_recorded_at < %(known_until)s, true)
                        then discharged_at
                    end as left_at,
                    coalesce(end_recorded_at, end_known_from) as left_known_at
                from raw.admissions {of_patient} left join derived.wards using (ward)
                where admitted_at < %(until)s and coalesce(recorded_at < %(known_until)s, true)
            ), news as (
                select patient_id, 0 as weight, 'On a ward since' as what, admitted_at as day, aside from stays
                where left_at is null
                union all
                select patient_id, 1, 'Left a ward on', left_at, null from stays
                where left_at is not null and greatest(left_at, left_known_at) >= %(since)s
                union all
                select keys.survivor_id, 2, 'In crisis on', occurred_at, null
                from raw.crisis_events {of_patient} left join derived.crisis_kinds using (kind)
                where occurred_at < %(until)s and coalesce(recorded_at < %(known_until)s, true)
                    and is_crisis is not false and greatest(occurred_at, coalesce(recorded_at, known_from)) >= %(since)s
                    and occurred_at >= %(week)s - 28
            )
            select distinct on (patient_id) patient_id, what, day::date,
                coalesce(aside, case when weight > 0 and day < %(since)s then ' (entered late)' end, '') as aside,
                case when weight = 0 then day::date end as on_ward_since
            from news order by patient_id, weight > 0, news.day desc, weight
            """
        )
        remark = pl.format("{} {}{}", "what", pl.col("day").dt.to_string(DAY_FORMAT), "aside")
        return found.select("patient_id", "on_ward_since", remark=remark)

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
            .join(self._contacts, on="patient_id", how="left", maintain_order="left")
            .join(self.recent_crises.drop("remark"), on="patient_id", how="left", maintain_order="left")
        )

    @cached_property
    def _contacts(self) -> pl.DataFrame:
        """The last and the next contact with the patient themselves. As in the features, a carer's does not count."""
        return self._read(
            """
            with by_record as (
                select patient_id,
                    max(occurred_at) filter (
                        where occurred_at < %(contacts_until)s and coalesce(attendance, 'attended') = 'attended'
                    ) as last_contact,
                    min(occurred_at) filter (
                        where occurred_at >= %(contacts_until)s and attendance is distinct from 'cancelled'
                    ) as next_contact
                from raw.contacts
                where kind is distinct from 'carer' and coalesce(recorded_at, occurred_at) < %(known_until)s and (
                    %(only)s is null
                    or patient_id in (select patient_id from derived.stg_patient_keys where survivor_id = %(only)s)
                )
                group by 1
            )
            select keys.survivor_id as patient_id, max(last_contact)::date as last_contact,
                min(next_contact)::date as next_contact
            from by_record {of_patient} group by 1
            """
        )

    def _read(self, query: str) -> pl.DataFrame:
        return self.connection.read_frame(query.format(of_patient=_OF_PATIENT), self.parameters)
