"""The MHSDS files here are our own, written from public descriptions of its tables."""

from pathlib import Path

import pytest

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import LoadOptions
from tests.sources.conftest import CUTOFF

V5 = {
    "MHS001MPI": """
        LocalPatientId,PersonBirthDate,Gender,EthnicCategory,MaritalStatus
        007,1980-02-01,2,A,S
        8,1990-03-01,1,99,M
    """,
    "MHS101Referral": """
        ServiceRequestId,LocalPatientId,ReferralRequestReceivedDate,SourceOfReferralMH,ClinRespPriorityType,ServDischDate
        R1,007,2024-01-10,A1,3,
        R2,007,2024-03-04,H2,1,
        R3,8,2024-03-05,B1,3,
        R4,8,2024-03-06,B1,4,
    """,
    "MHS102ServiceTypeReferredTo": """
        ServiceRequestID,CareProfTeamLocalId,ServTeamTypeRefToMH,ReferClosureDate
        R1,CMHT,A06,
        R2,HTT,A02,
        R3,SPA,A18,2024-03-05
        R4,SPA,A18,2024-03-07
    """,
    "MHS201CareContact": """
        CareContactId,ServiceRequestId,CareContDate,CareContTime,AttendOrDNACode,ConsMediumUsed,CareProfTeamLocalId
        C1,R1,2024-03-01,10:00:00,7,01,CMHT
        C2,R2,2024-03-05,22:15:00,5,02,
        C3,R2,2024-03-06,09:00:00,3,01,HTT
    """,
    "MHS202CareActivity": "CareActId,CareContactId\nA1,C2\n",
    "MHS501HospProvSpell": """
        HospProvSpellNum,ServiceRequestId,StartDateHospProvSpell,AdmMethCodeHospProvSpell
        S1,R2,2024-03-20,25
    """,
    "MHS502WardStay": "HospProvSpellNum,StartDateWardStay,HospitalBedTypeMH\nS1,2024-03-25,10\nS1,2024-03-20,12\n",
    "MHS604PrimDiag": """
        ServiceRequestId,DiagSchemeInUse,PrimDiag,DiagDate
        R1,02,F20.0,01/02/2024
        R1,06,58214004,01/02/2024
    """,
    "MHS607CodedScoreAssessmentAct": """
        CareActId,CodedAssToolType,PersScore
        A1,979651000000100,3
        A1,979701000000108,9
        A1,720433000,20
    """,
}
V6 = {
    "MHS001MPI": "LocalPatientId,PersonBirthDate,GenderIDCode,EthnicCategory,MaritalStatus\n007,1980-02-01,2,A,M\n",
    "MHS006MHCareCoord": "LocalPatientId,CareProfLocalId,StartDateAssCareCoord\n007,CC1,2024-04-01\n",
    "MHS008CarePlanType": """
        LocalPatientId,CarePlanID,CarePlanTypeMH,CarePlanCreatDate
        007,P1,12,2024-04-03
        007,P2,10,2024-04-03
    """,
    "MHS101Referral": """
        ServiceRequestID,LocalPatientId,ReferralRequestReceivedDate,ServDischDate,CareProfTeamLocalID
        R1,007,2024-01-10,,CMHT
        R2,007,2024-03-04,2024-04-09,HTT
        R5,007,2024-04-20,,LIAISON
    """,
    "MHS102OtherServiceType": "ServiceRequestID,OtherCareProfTeamLocalID\nR1,PSY\n",
    "MHS902ServiceTeamDetails": "CareProfTeamLocalID,ServTeamTypeMH\nCMHT,A06\nHTT,A02\nLIAISON,A11\nPSY,A13\n",
    "MHS201CareContact": """
        CareContactId,ServiceRequestId,CareContDate,AttendStatus,ConsMechanismMH
        C4,R5,2024-04-21,6,11
    """,
    "MHS401MHActPeriod": """
        MHActLegalStatusClassPeriodId,LocalPatientId,StartDateMHActLegalStatusClass,LegalStatusCode
        L1,007,2024-03-20,02
    """,
    "MHS501HospProvSpell": """
        HospProvSpellID,ServiceRequestId,StartDateHospProvSpell,DischDateHospProvSpell,MethAdmMHHospProvSpell
        S1,R2,2024-03-20,2024-04-08,25
    """,
    "MHS604PrimDiag": """
        ServiceRequestId,DiagSchemeInUse,PrimDiag,CodedDiagTimestamp
        R1,02,F20.0,2024-02-01T00:00:00+00:00
    """,
}


def submitted(**months):
    return {f"{table} {month[1:]}": text for month, tables in months.items() for table, text in tables.items()}


def load(store, files, format="mhsds", **options):
    return ingest(store.warehouse, store.write(files), LoadOptions(as_of=CUTOFF, format=format, **options))


def test_a_providers_v5_and_v6_submissions_make_one_history(store):
    said = describe(load(store, submitted(m202403=V5, m202404=V6)))
    assert store.select("patient_id, sex, ethnicity, marital_status from raw.patients order by 1") == [
        ("007", "female", "white", "married"),
        ("8", "male", None, "married"),
    ]
    assert store.select("id, patient_id, occurred_at, kind from raw.crisis_events order by 3") == [
        ("referral-R2-HTT", "007", "2024-03-04", "home_treatment"),
        ("contact-C2", "007", "2024-03-05 22:15:00", "home_treatment"),
        ("referral-R4-SPA", "8", "2024-03-06", "triage"),
        ("referral-R5-LIAISON", "007", "2024-04-20", "liaison"),
        ("contact-C4", "007", "2024-04-21", "liaison"),
    ]
    assert store.select("id, service, discharged_at, care_coordinator from raw.referrals order by 1") == [
        ("R1-CMHT", "community", None, "CC1"),
        ("R1-PSY", "psychology", None, "CC1"),
        ("R2-HTT", "crisis", "2024-04-09", "CC1"),
        ("R3-SPA", "other", "2024-03-05", None),
        ("R4-SPA", "other", "2024-03-07", None),
        ("R5-LIAISON", "crisis", None, "CC1"),
    ]
    assert store.select("attendance || ' ' || kind from raw.contacts order by id") == [
        *("dna face_to_face", "attended telephone", "dna face_to_face", "attended video")
    ]
    assert store.select("admitted_at, discharged_at, ward, planned from raw.admissions") == [
        ("2024-03-20", "2024-04-08", "picu", False)
    ]
    assert store.select("code, diagnosed_at from raw.diagnoses") == [("F200", "2024-02-01")]
    assert store.select("assessed_at, honos_2, honos_7 from raw.wellbeing_assessments") == [("2024-03-05", 3, None)]
    assert store.select("status from raw.legal_statuses") == ["detained"]
    assert store.select("updated_at from raw.crisis_plans") == ["2024-04-03"]
    assert "MHS60x diagnoses 1" in said
    assert not store.select("line from ops.rejects")

    at_once = store.everything()
    load(store.empty(), submitted(m202403=V5))
    load(store, submitted(m202404=V6), delta=True)
    assert store.everything()["raw.crisis_events"] == at_once["raw.crisis_events"]


def test_in_a_national_extract_a_months_last_submission_replaces_its_earlier_ones(store):
    head = "UniqMonthID,UniqSubmissionID,"
    files = {
        "MHS001MPI": f"{head}Person_ID,AgeRepPeriodEnd\n1490,12,P,40\n1489,9,P,39\n",
        "MHS101Referral": f"""
            {head}Person_ID,UniqServReqID,ReferralRequestReceivedDate,ServTeamType,ServDischDate
            1490,12,P,R1,2024-04-02,A02,2024-05-03
            1489,9,P,R1,2024-04-02,A02,
            1490,11,P,Mistake,2024-05-20,A02,
            1490,12,P,R2,not known,A06,
        """,
    }
    said = describe(load(store, files, allow=["rejects"]))
    assert store.select("id, discharged_at from raw.referrals") == [("R1-A02", "2024-05-03")]
    assert store.select("birth_date from raw.patients") == ["1983-11-28"]
    assert "MHS101Referral.csv, line 5, column referred_at: not a date" in said


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (submitted(mMarch=V5, mApril=V6), "order of the files"),
        ({"MHS001MPI": V5["MHS001MPI"]}, "no file for MHS101"),
        (V5 | {"MHS201CareContact": "CareContactId,ServiceRequestId\nC,R\n"}, "no column CareContDate"),
    ],
)
def test_submissions_that_cannot_be_put_together_are_refused(store, files, cause):
    with pytest.raises(Refusal, match=cause):
        load(store, files)


def test_omop_5_3_takes_icd_codes_from_the_source_concepts(store):
    files = {
        "person": """
            person_id,gender_concept_id,year_of_birth,month_of_birth,day_of_birth,race_concept_id
            1,8532,1970,,,0
        """,
        "visit_occurrence": "visit_occurrence_id,person_id,visit_concept_id,visit_start_date,visit_end_date\n"
        "1,1,262,2024-01-01,2024-01-05\n2,1,9202,2024-02-01,2024-02-01\n3,1,581458,2024-03-01,2024-03-01\n",
        "condition_occurrence": "condition_occurrence_id,person_id,condition_start_date,condition_end_date,"
        "condition_source_concept_id\n1,1,2024-01-01,,11\n2,1,2024-01-01,,12\n3,1,2024-01-01,,13\n",
        "concept": """
            concept_id\tvocabulary_id\tconcept_code
            11\tICD10\tF20.0
            12\tICD9CM\t296.2
            13\tSNOMED\t58214004
        """,
        "note": "note_id,person_id,note_date,note_text\n1,1,2024-01-02,Seen.\n",
        "manifest.json": '{"format": "OMOP"}',
    }
    said = describe(load(store, files, None))
    assert store.select("birth_date, sex from raw.patients") == [("1970-07-01", "female")]
    assert store.select("code, system from raw.diagnoses order by id") == [
        ("F200", "icd10"),
        ("2962", "icd9"),
        (None, None),
    ]
    for table, key in ("crisis_events", "1"), ("admissions", "1"), ("contacts", "2"), ("notes", "1"):
        assert store.select(f"id from raw.{table}") == [key]
    assert "visit_occurrence.csv 1" in said
    assert "count in no diagnosis group: 1" in said


def test_the_synthea_omop_set_loads_whole(store, shared):
    report = ingest(store.warehouse, shared / "data" / "omop-synthea", LoadOptions(format="omop"))
    assert {table.table: table.changes.added for table in report.tables} == {
        **{"patients": 28, "crisis_events": 56, "admissions": 13, "contacts": 1722, "diagnoses": 470, "notes": 0}
    }
    assert store.select("count(died_at), count(registered_at) as known from raw.patients") == [(3, 28)]
    assert not any(table.rejected for table in report.tables)


def test_mimic_as_published_equals_the_extract_made_from_it(store, shared):
    folder, tables = shared / "data" / "mimic-iv-demo", ["raw.admissions", "raw.crisis_events", "raw.diagnoses"]
    found = []
    for extract, mapping in ("extract", None), ("source", Path("mimic-iv-demo")):
        report = ingest(store.empty().warehouse, folder / extract, LoadOptions(as_of=CUTOFF, mapping=mapping))
        assert not any(table.rejected for table in report.tables)
        found.append(
            (
                store.everything(tables),
                store.select("patient_id, birth_date, sex, died_at from raw.patients order by 1"),
            )
        )
    assert found[0] == found[1]
