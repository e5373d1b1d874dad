"""Writes a simulated trust's main tables as each standard format would hold them."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from mhmodels.simulate import DEFAULT_AS_OF

Tables = Mapping[str, pl.DataFrame]


def write_omop(tables: Tables, folder: Path) -> None:
    def visits(table: str, concept: int, start: str, end: str) -> pl.DataFrame:
        return tables[table].select(
            person_id="patient_id",
            visit_concept_id=concept,
            visit_start_date=pl.col(start).dt.date(),
            visit_start_datetime=start,
            visit_end_date=pl.col(end).dt.date(),
            visit_end_datetime=end,
            visit_type_concept_id=32817,
            care_site_id=1,
            visit_source_value="id",
        )

    kinds = (
        ("crisis_events", 9203, "occurred_at", "occurred_at"),
        ("admissions", 8971, "admitted_at", "discharged_at"),
        ("contacts", 9202, "occurred_at", "occurred_at"),
    )
    made = {
        "person": tables["patients"].select(
            person_id="patient_id",
            gender_concept_id=8532,
            year_of_birth=pl.col("birth_date").dt.year(),
            race_concept_id=8527,
        ),
        "death": tables["patients"].select(person_id="patient_id", death_date=pl.col("died_at").dt.date()).drop_nulls(),
        "observation_period": tables["patients"].select(
            person_id="patient_id",
            observation_period_start_date=pl.col("registered_at").dt.date(),
            observation_period_end_date=DEFAULT_AS_OF,
        ),
        "visit_occurrence": pl.concat(visits(*kind) for kind in kinds).with_row_index("visit_occurrence_id"),
        "condition_occurrence": tables["diagnoses"].select(
            condition_occurrence_id="id",
            person_id="patient_id",
            condition_start_date=pl.col("diagnosed_at").dt.date(),
            condition_source_value="code",
            condition_source_concept_id=0,
        ),
        "note": tables["notes"].select(
            note_id="id", person_id="patient_id", note_date=pl.col("written_at").dt.date(), note_text="text"
        ),
    }
    for name, rows in made.items():
        rows.write_csv(folder / f"{name}.csv", datetime_format="%Y-%m-%d %H:%M:%S")


def write_fhir(tables: Tables, folder: Path) -> None:
    def instant(name: str) -> pl.Expr:
        return pl.col(name).dt.to_string("%Y-%m-%dT%H:%M:%S+00:00")

    def coded(system: str, code: pl.Expr) -> pl.Expr:
        return pl.struct(coding=pl.concat_list(pl.struct(system=pl.lit(system), code=code)))

    def write(table: str, kind: str, **elements: pl.Expr) -> None:
        rows = tables[table].select(resourceType=pl.lit(kind), **elements)
        rows.write_ndjson(folder / f"{kind}.{table}.ndjson")

    patient = pl.struct(reference="Patient/" + pl.col("patient_id"))
    common = {"id": pl.col("id"), "meta": pl.struct(lastUpdated=instant("recorded_at")), "status": pl.lit("finished")}
    write(
        "patients",
        "Patient",
        id=pl.col("patient_id"),
        gender=pl.col("sex"),
        birthDate=pl.col("birth_date"),
        deceasedDateTime=instant("died_at"),
    )
    for table, kind, start, end in (
        ("crisis_events", "EMER", "occurred_at", "occurred_at"),
        ("admissions", "IMP", "admitted_at", "discharged_at"),
        ("contacts", "AMB", "occurred_at", "occurred_at"),
    ):
        elements = common | {
            "id": kind + pl.col("id"),
            "class": pl.struct(system=pl.lit("http://terminology.hl7.org/CodeSystem/v3-ActCode"), code=pl.lit(kind)),
        }
        write(
            table,
            "Encounter",
            **elements,
            subject=patient,
            period=pl.struct(start=instant(start), end=instant(end)),
            type=pl.concat_list(coded("http://snomed.info/sct", pl.lit("185349003"))),
            serviceProvider=pl.struct(reference=pl.lit("Organization/1")),
        )
    write(
        "referrals",
        "EpisodeOfCare",
        **common | {"status": pl.lit("active")},
        patient=patient,
        period=pl.struct(start=instant("referred_at"), end=instant("discharged_at")),
        managingOrganization=pl.struct(reference="Organization/" + pl.col("team")),
    )
    write(
        "diagnoses",
        "Condition",
        **common,
        subject=patient,
        recordedDate=instant("diagnosed_at"),
        code=coded("http://hl7.org/fhir/sid/icd-10", pl.col("code")),
    )
    attachment = pl.struct(contentType=pl.lit("text/plain"), data=pl.col("text").fill_null("").str.encode("base64"))
    write(
        "notes",
        "DocumentReference",
        **common,
        subject=patient,
        date=instant("written_at"),
        content=pl.concat_list(pl.struct(attachment=attachment)),
    )


def write_mhsds(tables: Tables, folder: Path) -> None:
    """A folder for each month, which repeats every open referral and spell, and their patients."""

    def monthly(rows: pl.DataFrame, start: str, end: str) -> pl.DataFrame:
        last = pl.col(end).dt.date().fill_null(DEFAULT_AS_OF)
        months = pl.date_ranges(
            pl.col(start).dt.date().dt.month_start(), pl.max_horizontal(last, pl.col(start).dt.date()), "1mo"
        )
        rows = rows.with_columns(month=months).explode("month")
        return rows.with_columns(
            pl.when(last <= pl.col("month").dt.month_end()).then(pl.col(end).dt.date()), pl.col(start).dt.date()
        )

    # Each patient's contacts and spells hang from one referral to a crisis team, and one to their own.
    first = tables["patients"].select("patient_id", referred_at="registered_at", discharged_at="registered_at")
    own = [first.with_columns(id=team + pl.col("patient_id"), team=pl.lit(team)) for team in ("HT", "OWN")]
    referrals = monthly(pl.concat([tables["referrals"], *own], how="diagonal"), "referred_at", "discharged_at")
    contacts = pl.concat(
        tables[table].select(
            "occurred_at", CareContactId=team + pl.col("id"), ServiceRequestId=team + pl.col("patient_id")
        )
        for table, team in (("crisis_events", "HT"), ("contacts", "OWN"))
    )
    teams = pl.col("team").replace_strict({"HT": "A02"}, default="A06")
    made = {
        "MHS001MPI": referrals.unique(["month", "patient_id"])
        .join(tables["patients"], on="patient_id")
        .select(
            "month", LocalPatientId="patient_id", PersonBirthDate="birth_date", Gender=2, EthnicCategory=pl.lit("A")
        ),
        "MHS101Referral": referrals.select(
            "month",
            ServiceRequestId="id",
            LocalPatientId="patient_id",
            ReferralRequestReceivedDate="referred_at",
            ServDischDate="discharged_at",
            CareProfTeamLocalID="team",
        ),
        "MHS902ServiceTeamDetails": referrals.drop_nulls("team")
        .select("month", CareProfTeamLocalID="team", ServTeamTypeMH=teams)
        .unique(),
        "MHS201CareContact": contacts.select(
            "CareContactId",
            "ServiceRequestId",
            month=pl.col("occurred_at").dt.date().dt.month_start(),
            CareContDate=pl.col("occurred_at").dt.date(),
            CareContTime=pl.col("occurred_at").dt.to_string("%H:%M:%S"),
            AttendStatus=5,
            ConsMechanismMH=pl.lit("01"),
        ),
        "MHS501HospProvSpell": monthly(tables["admissions"], "admitted_at", "discharged_at").select(
            "month",
            HospProvSpellID="id",
            ServiceRequestId="OWN" + pl.col("patient_id"),
            StartDateHospProvSpell="admitted_at",
            DischDateHospProvSpell="discharged_at",
            MethAdmMHHospProvSpell=21,
        ),
    }
    for name, rows in made.items():
        for (month,), own_rows in rows.partition_by("month", as_dict=True, include_key=False).items():
            (folder / f"{month:%Y-%m}").mkdir(exist_ok=True)
            own_rows.write_csv(folder / f"{month:%Y-%m}" / f"{name}.csv")


WRITERS = {"omop": write_omop, "fhir": write_fhir, "mhsds": write_mhsds}
