"""Makes the tables that fhir.yml maps from an export's rows, with their references resolved."""

from collections.abc import Iterator
from datetime import timedelta

import polars as pl

from mhmodels.core import Refusal
from mhmodels.sources.contract import ADMISSIONS, CONTACTS, REFERRALS, TABLES, TEAMS
from mhmodels.sources.formats.adapter import Adapter, Spool, as_date, in_batches, left_join
from mhmodels.sources.formats.fhir.export import Export
from mhmodels.sources.formats.transfers import are_planned
from mhmodels.sources.mapping.files import ROWS_PER_BATCH

_STAYS = ["IMP", "ACUTE", "NONAC", "SS"]
_HAPPENED = ["fulfilled", "arrived", "checked-in"]
# The resources behind each of our tables, and what their ids start with there.
_RESOURCES = {
    "patients": {"Patient": ""},
    "crisis_events": {"Encounter": ""},
    "admissions": {"Encounter": ""},
    "contacts": {"Encounter": "", "Appointment": "Appointment/"},
    "referrals": {"EpisodeOfCare": "", "CareTeam": "CareTeam/"},
    "diagnoses": {"Condition": ""},
    "notes": {"DocumentReference": ""},
}
_AT_ITS_END = (-1, 14)  # days from an end to its stamp


def read_fhir(adapter: Adapter) -> None:
    _Tables(Export(adapter)).give()


class _Tables:
    def __init__(self, export: Export) -> None:
        self._export, self._adapter = export, export.adapter

    def give(self) -> None:
        export, adapter = self._export, self._adapter
        encounters, (episodes, teams) = adapter.spool(self._encounters()), self._episodes()
        made: dict[str, pl.DataFrame | Spool] = {
            "Patient": self._patients(),
            "Encounter": encounters,
            "Appointment": adapter.spool(self._appointments(encounters)),
            "EpisodeOfCare": episodes,
            "Condition": adapter.spool(map(self._condition, export.rows("Condition"))),
            "DocumentReference": adapter.spool(self._documents()),
        }
        for name, rows in made.items():
            if export.counts[name] or (adapter.manifest.delta and export.withdrawn[name]):
                adapter.give(name, export.origin.files, rows)
        if episodes.height or (adapter.manifest.delta and export.withdrawn["CareTeam"]):
            adapter.give("EpisodeOfCare", export.origin.files, episodes)
        if teams.height and not any(path.name.lower().startswith("teams.") for path in adapter.files.paths):
            adapter.give("CareTeam and Organization", export.origin.files, teams)
        if adapter.manifest.delta:
            self._withdraw_stored_rows(encounters)

    def _resolved(self, rows: pl.DataFrame, **kinds: str) -> pl.DataFrame:
        """A patient who cannot be found stays as referred to, and so makes a reject."""
        ids = [self._export.ids(rows[name], kind) for name, kind in kinds.items()]
        return rows.with_columns(
            *ids, self._export.ids(rows["patient"], "Patient").fill_null(rows["patient"].str.head(100))
        )

    def _patients(self) -> pl.DataFrame:
        """Someone who is dead with no date must still leave the lists."""
        rows, calendar = self._latest("Patient"), self._adapter.calendar
        stored = self._adapter.connection.read_frame(
            "select patient_id, died_at::text from raw.patients where died_at is not null"
        )
        rows = left_join(rows, stored.select("died_at", id="patient_id"), "id")
        by = pl.coalesce("died_at", "lastUpdated", pl.lit(str((calendar.cutoff or calendar.today) - timedelta(days=1))))
        undated = pl.col("deceasedBoolean").is_not_null() & pl.col("deceasedDateTime").is_null()
        self._adapter.remarks["Deaths with no date, dated when they were first known"] += rows.select(
            undated.sum()
        ).item()
        return rows.with_columns(
            self._export.ids(rows["replacedBy"], "Patient").fill_null(rows["replacedBy"].str.head(100)),
            deceasedDateTime=pl.when(undated).then(by).otherwise(_whole_date("deceasedDateTime")),
        ).drop("died_at")

    def _latest(self, name: str) -> pl.DataFrame:
        """Of a resource that several Bundles hold, the version that was updated last."""
        rows = pl.concat(self._export.rows(name))
        return (
            rows.sort(self._adapter.calendar.read(rows["lastUpdated"]), "line").unique("id", keep="last").sort("line")
        )

    def _encounters(self) -> Iterator[pl.DataFrame]:
        """Stays are few, and are held to be compared. One that is part of another is a move between wards."""
        held, is_stay = [], pl.col("class").is_in(_STAYS).fill_null(False)
        about = pl.format(
            "class {}, {}",
            *(pl.col(name).str.extract(r"^([A-Za-z-]{1,20})$").fill_null("other") for name in ("class", "status")),
        )
        for batch in self._export.rows("Encounter"):
            batch = self._resolved(batch, serviceProvider="Organization", partOf="Encounter", appointment="Appointment")
            batch = batch.with_columns(about=about, planned=pl.lit(None, pl.String))
            held.append(batch.filter(is_stay))
            yield batch.filter(~is_stay)
        stays = self._ended(pl.concat(held), pl.col("status") == "finished", pl.col("start"), "Stays")
        known = pl.concat([stays["id"], self._adapter.stored(ADMISSIONS)["id"]])
        is_move = pl.col("partOf").is_in(known.implode()).fill_null(False)
        yield stays.filter(is_move).with_columns(pl.lit("move").alias("class"), about=pl.lit("a move within a stay"))
        yield stays.filter(~is_move, is_booking := pl.col("status").is_in(["planned", "cancelled"]).fill_null(False))
        stays = stays.filter(~is_move, ~is_booking)
        stays = stays.with_columns(planned=are_planned(self._adapter, stays.rename({"admissionMethod": "method"})))
        yield self._with_open_versions(stays, "admissions")

    def _appointments(self, encounters: Spool) -> Iterator[pl.DataFrame]:
        """One that has become an Encounter counts once: it names the appointment, or has its patient and day."""
        export, visit = self._export, pl.struct("patient", pl.col("start").str.head(10)).hash()
        named, visits = pl.Series(dtype=pl.UInt64), pl.Series(dtype=pl.UInt64)
        if export.counts["Appointment"]:
            stored = self._adapter.stored(
                CONTACTS, "id not like 'Appointment/%%' and occurred_at > (select max(as_of) - 366 from ops.loads)"
            )
            seen = (
                batch.filter(~pl.col("status").is_in(["planned", "cancelled"])).select(visit) for batch in encounters
            )
            visits = pl.concat(
                [*seen, stored.select(patient="patient_id", start="occurred_at").select(visit)]
            ).to_series()
            named = pl.concat(batch["appointment"].drop_nulls().hash() for batch in encounters)
        for batch in in_batches(export.rows("Appointment"), max(ROWS_PER_BATCH, visits.len() // 10)):
            patients = pl.col("patient").count().over("line", "id")
            rows = batch.with_columns(export.ids(batch["patient"], "Patient"))
            rows = rows.filter(
                pl.col("patient").is_not_null() | ((patients == 0) & pl.struct("line", "id").is_first_distinct())
            )
            is_encounter = pl.col("id").hash().is_in(named.implode()) | (
                pl.col("status").is_in(_HAPPENED) & visit.is_in(visits.implode())
            )
            status = (
                pl.when(is_encounter)
                .then(pl.lit("also an Encounter"))
                .when(patients == 0)
                .then(pl.lit("with no patient"))
            )
            yield rows.with_columns(
                id="Appointment/"
                + pl.col("id")
                + pl.when(patients > 1).then("/" + pl.col("patient")).otherwise(pl.lit("")),
                group=pl.when(patients > 1).then(pl.lit("group")),
                status=status.otherwise("status"),
                about=status.otherwise(pl.col("status").str.extract(r"^([a-z-]{1,20})$")),
            )

    def _episodes(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The episodes and their teams. A CareTeam with a subject is one patient's, so its Organization is the team."""
        adapter, export = self._adapter, self._export
        care_teams = self._with_organizations(self._resolved(self._latest("CareTeam")))
        own, shared = care_teams.filter(pl.col("patient").is_not_null()), care_teams.filter(pl.col("patient").is_null())
        teams = pl.concat(
            [
                shared.select("line", "name", id="CareTeam-" + pl.col("id")),
                self._latest("Organization").select("line", "name", "id"),
            ]
        )
        episodes = self._with_organizations(
            self._resolved(pl.concat(export.rows("EpisodeOfCare")), careTeam="CareTeam")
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
            _whole_date("start"), _whole_date("end", last=True), about=pl.col("status").str.extract(r"^([a-z]{1,20})$")
        )
        episodes = self._ended(
            episodes, pl.col("status") == "finished", pl.coalesce("lastUpdated", "start"), "Episodes"
        )
        in_use = pl.concat([episodes["team"], known.slice(teams.height)])
        return self._with_open_versions(episodes, "referrals"), teams.filter(pl.col("id").is_in(in_use.implode()))

    def _with_organizations(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With no Organization to look in, an identifier's own value is the code. A delta must use the stored codes."""
        references = rows["managingOrganization"]
        ids, values = (
            self._export.ids(references, "Organization"),
            references.str.extract(r"\?identifier=(?:.*(?:\||%7[Cc]))?(.*)"),
        )
        stored = self._adapter.stored(TEAMS)["team"]
        if (
            stored.len()
            and not values.filter(ids.is_null())
            .drop_nulls()
            .is_in(self._adapter.stored(REFERRALS)["team"].implode())
            .all()
        ):
            raise Refusal(
                "The delta names an Organization by an identifier, and does not hold it. Add every Organization to it."
            )
        return rows.with_columns(ids.fill_null(values))

    def _condition(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = self._resolved(rows).with_columns(
            _whole_date("start"), _whole_date("end", last=True), about=pl.lit("refuted")
        )
        is_over = pl.col("clinicalStatus").is_in(["inactive", "remission", "resolved"])
        self._adapter.remarks["Conditions with no ICD or SNOMED CT code, which count in no diagnosis group"] += rows[
            "code"
        ].null_count()
        return self._with_open_versions(
            self._ended(rows, is_over, pl.coalesce("lastUpdated", "start"), "Conditions"), "diagnoses"
        )

    def _documents(self) -> Iterator[pl.DataFrame]:
        export = self._export
        for batch in export.rows("DocumentReference"):
            replaced = export.ids(batch["replaces"], "DocumentReference")
            replaced = replaced.filter(replaced != batch["id"])
            export.withdrawn["DocumentReference"] |= dict.fromkeys(replaced)
            self._adapter.remarks["Documents that another replaces, not stored"] += replaced.len()
        for batch in export.rows("DocumentReference"):
            self._adapter.remarks["Documents with no text, HTML or RTF inside them, stored with no words"] += batch[
                "text"
            ].null_count()
            yield self._resolved(batch)

    def _ended(self, rows: pl.DataFrame, is_over: pl.Expr, end: pl.Expr, noun: str) -> pl.DataFrame:
        """Else it would stay open for ever."""
        lacks_end = is_over & pl.col("end").is_null()
        self._adapter.remarks[f"{noun} that are over and have no end, given one"] += rows.select(lacks_end.sum()).item()
        return rows.with_columns(end=pl.when(lacks_end).then(end).otherwise("end"))

    def _with_open_versions(self, rows: pl.DataFrame, table: str) -> pl.DataFrame:
        """A resource last updated at its end was there while it ran, though a first export lacks that version."""
        if not self._adapter.manifest.restate and self._adapter.connection.value(
            f"select exists (select from raw.{table})"
        ):
            return rows
        is_stamped_at_end = (as_date("lastUpdated") - as_date("end")).dt.total_days().is_between(*_AT_ITS_END)
        running = rows.filter(is_stamped_at_end, as_date("end") > as_date("start"))
        return pl.concat([running.with_columns(end=pl.lit(None, pl.String), lastUpdated=pl.lit(None, pl.String)), rows])

    def _withdraw_stored_rows(self, encounters: Spool) -> None:
        """Of the resources that a delta mentions, a table keeps only those that its filter still takes."""
        export = self._export
        mentioned = {
            name: [*export.withdrawn[name], *(key for batch in export.rows(name) for key in batch["id"])]
            for names in _RESOURCES.values()
            for name in names
        }
        mentioned["Appointment"] += [key for batch in encounters for key in batch["appointment"].drop_nulls()]
        for table in (table for table in TABLES if table.name in _RESOURCES):
            ids = [start + key for name, start in _RESOURCES[table.name].items() for key in mentioned[name]]
            of_group = " or id like 'Appointment/%%/%%' and substring(id, '^[^/]*/[^/]*') = any(%(ids)s)" * (
                table is CONTACTS
            )
            stored = self._adapter.stored(table, f"{table.key} = any(%(ids)s){of_group}", ids=ids)
            self._adapter.amendments[table.name] = stored.select(table.key).with_columns(
                deleted=pl.lit("yes"),
                remark=pl.lit(f"Rows of {table.name} whose resource has gone or no longer belongs there"),
            )


def _whole_date(name: str, *, last: bool = False) -> pl.Expr:
    """A year or a month as its first day, or its last."""
    written = pl.col(name)
    first = as_date(written.str.replace(r"^(\d{4})$", "$1-12" if last else "$1-01") + "-01")
    return (
        pl.when(written.str.len_bytes() < 8)
        .then((first.dt.month_end() if last else first).cast(pl.String))
        .fill_null(written)
        .alias(name)
    )
