"""The MHSDS files here are our own, written from public descriptions of its tables."""

from functools import reduce
from operator import or_

import pytest

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.sources.contract import DATED_TABLES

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


def load(store, files, **options):
    return store.ingest(files, format="mhsds", **options)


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
    assert store.select("code, system, diagnosed_at from raw.diagnoses order by 1") == [
        ("58214004", "snomed", "2024-02-01"),
        ("F200", None, "2024-02-01"),
    ]
    assert store.select("assessed_at, honos_2, honos_7 from raw.wellbeing_assessments") == [("2024-03-05", 3, None)]
    assert store.select("status from raw.legal_statuses") == ["detained"]
    assert store.select("updated_at from raw.crisis_plans") == ["2024-04-03"]
    assert "count in no diagnosis group: 1" in said
    assert store.select("code, value from raw.events") == [("scale:720433000", 20)]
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
            1489.0,9,P,R1,2024-04-02,A02,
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
        (V5 | {"MHS006": "UniqMonthID,LocalPatientId\n202404,8\n"}, "line 2: UniqMonthID is not"),
        ({"MHS001MPI": V5["MHS001MPI"]}, "no file for MHS101"),
        (V5 | {"MHS201CareContact": "CareContactId,ServiceRequestId\nC,R\n"}, "no column CareContDate"),
    ],
)
def test_submissions_that_cannot_be_put_together_are_refused(store, files, cause):
    with pytest.raises(Refusal, match=cause):
        load(store, files)


_HEADERS = {
    "001": "LocalPatientId,PersonBirthDate,NHSNumber",
    "101": "ServiceRequestId,LocalPatientId,ReferralRequestReceivedDate,CareProfTeamLocalID,ServDischDate",
    "102": "ServiceRequestId,OtherCareProfTeamLocalID",
    "902": "CareProfTeamLocalID,ServTeamTypeMH",
    "201": "CareContactId,ServiceRequestId,CareContDate,OtherCareProfTeamLocalID,AttendStatus",
    "401": "MHActLegalStatusClassPeriodId,LocalPatientId,StartDateMHActLegalStatusClass,LegalStatusCode",
    "404": "MHActLegalStatusClassPeriodId,StartDateCommTreatOrd,EndDateCommTreatOrd,CommTreatOrdEndReason",
    "403": "MHActLegalStatusClassPeriodId,StartDateMHCondDisch,EndDateMHCondDisch,CondDischEndReason",
    "405": "MHActLegalStatusClassPeriodId,StartDateCommTreatOrdRecall,EndDateCommTreatOrdRecall",
    "501": "HospProvSpellID,ServiceRequestId,StartDateHospProvSpell,DischDateHospProvSpell,MethAdmMHHospProvSpell",
    "604": "ServiceRequestId,DiagSchemeInUse,PrimDiag,DiagDate",
}
_EVERY_MONTH = {"001": "A,1980-01-01,", "101": "R,A,2023-01-05,CMHT,", "902": "CMHT,A06 HT,A02 LINE,A19"}


def month(number, provider="XA1", **tables):
    """A provider's own files, which name their provider and month only in the header. Spaces part the rows."""
    rows = dict.fromkeys(_HEADERS, "") | _EVERY_MONTH | {name[1:]: text for name, text in tables.items()}
    folder = f"{provider} {'abcdefghijkl'[-number]}"
    return {f"{folder}/MHS000Header": f"OrgIDProvider,ReportingPeriodStartDate\n{provider},01/{number:02}/2024\n"} | {
        f"{folder}/MHS{table}": "\n".join([_HEADERS[table], *text.split(), ""]) for table, text in rows.items()
    }


def both_ways(store, *months):
    """Loads the months one by one, and then together, which must give the same rows. Returns the last report."""
    tables = [table for table in DATED_TABLES if table.name != "notes"]

    def rows():
        return [store.select(f"id, {', '.join(table.values)} from raw.{table.name} order by id") for table in tables]

    for number, files in enumerate(months):
        load(store, files, delta=number > 0)
    one_by_one = rows()
    said = describe(load(store.empty(), reduce(or_, months)))
    assert rows() == one_by_one
    return said


def test_what_is_no_longer_submitted_ends_with_its_last_month(store):
    inside = {
        "t101": "R,A,2023-01-05,CMHT, W,A,2024-04-02,HT,",
        "t501": "S,W,2024-04-02,,21",
        "t401": "M,A,2024-04-02,02",
    }
    said = both_ways(store, month(4, **inside), month(5, **inside), month(6), month(7))
    assert store.select("id, discharged_at from raw.referrals order by 1") == [("R-CMHT", None), ("W-HT", "2024-05-31")]
    assert (
        store.select("discharged_at from raw.admissions union all select ended_at from raw.legal_statuses")
        == ["2024-05-31"] * 2
    )
    assert "Spells that are no longer submitted, ended with their last month: 1" in said


def test_a_provider_that_is_behind_ends_nothing(store):
    load(store, month(4, "XB2", t501="S,R,2024-04-02,,21") | month(4) | month(5))
    assert store.select("id, discharged_at from raw.admissions") == [("XB2S", None)]


def test_a_team_that_joins_an_old_referral_is_dated_when_it_joined(store):
    both_ways(
        store,
        month(4),
        month(5, t102="R,HT", t201="C,R,2024-05-20,HT,5"),
        month(6, t102="R,HT R,LINE"),
        month(7, t102="R,LINE"),
    )
    assert store.select("id, occurred_at from raw.crisis_events order by 2, 1") == [
        ("contact-C", "2024-05-20"),
        ("referral-R-HT", "2024-05-20"),
        ("referral-R-LINE", "2024-06-01"),
    ]
    assert store.select("team, referred_at, discharged_at from raw.referrals order by 1") == [
        ("CMHT", "2023-01-05", None),
        ("HT", "2024-05-20", "2024-06-30"),
        ("LINE", "2024-06-01", None),
    ]


def test_a_further_team_is_not_dated_before_the_first_month_either(store):
    load(store, month(4, t102="R,HT"))
    assert store.select("occurred_at from raw.crisis_events") == ["2024-04-01"]


def test_a_transfer_continues_a_stay_and_starts_no_crisis(store):
    both_ways(
        store,
        month(4, t501="1,R,2024-04-02,2024-04-09,21 2,R,2024-04-09,,81"),
        month(5, t501="2,R,2024-04-09,2024-05-03,81 3,R,2024-05-20,2024-05-21,81 4,R,2024-05-21,,2B"),
    )
    assert store.select("planned from raw.admissions order by id") == [False, False, True, True]


def test_an_order_suspends_a_detention_until_it_is_revoked(store):
    period = {"t401": "M,A,2023-06-01,03"}
    both_ways(
        store,
        month(4, **period, t404="M,2023-09-01,,"),
        month(5, **period, t404="M,2023-09-01,2024-05-12,02", t405="M,2024-05-10,2024-05-12"),
        month(6, **period),
        month(7, **period, t404="M,2024-07-15,,"),
        month(8, **period, t404="M,2024-07-15,,"),
    )
    assert store.select("status, started_at, ended_at from raw.legal_statuses order by 2") == [
        ("detained", "2023-06-01", "2023-09-01"),
        ("community_order", "2023-09-01", "2024-05-12"),
        ("recalled", "2024-05-10", "2024-05-12"),
        ("detained", "2024-05-12", "2024-07-15"),
        ("community_order", "2024-07-15", None),
    ]


def test_a_conditional_discharge_suspends_a_detention_until_a_recall(store):
    period = {"t401": "M,A,2023-06-01,09"}
    both_ways(store, month(4, **period, t403="M,2023-09-01,,"), month(5, **period, t403="M,2023-09-01,2024-05-12,2.0"))
    assert store.select("status, started_at, ended_at from raw.legal_statuses order by 2") == [
        ("detained", "2023-06-01", "2023-09-01"),
        ("conditional_discharge", "2023-09-01", "2024-05-12"),
        ("detained", "2024-05-12", None),
    ]


def test_housing_work_observations_and_other_scales_become_events_beside_the_trusts_own(store):
    more = {
        "MHS003AccommStatus": "LocalPatientId,AccommodationType,SettledAccommodationInd,AccommodationTypeDate\n"
        "007,06,N,2024-03-02\n",
        "MHS004EmpStatus": "LocalPatientId,EmployStatus,EmployStatusRecDate\n8,02,02/03/2024\n",
        "MHS202CareActivity": "CareActId,CareContactId,CodeObs,ObsValue\nA1,C2,,\nA2,C2,27113001,70.5\n",
    }
    own = {"events": "patient_id,occurred_at,code\n8,2024-03-09,rx:lithium\n"}
    load(store, submitted(m202403=V5 | more, m202404=V5 | more) | own)
    assert store.select("code, patient_id, occurred_at, value from raw.events order by 1") == [
        ("housing:no settled accommodation", "007", "2024-03-02", None),
        ("housing:type 6", "007", "2024-03-02", None),
        ("observation:27113001", "007", "2024-03-05", 70.5),
        ("rx:lithium", "8", "2024-03-09", None),
        ("scale:720433000", "007", "2024-03-05", 20),
        ("work:unemployed", "8", "2024-03-02", None),
    ]


def test_providers_keep_their_own_ids_and_share_a_person(store):
    ours = month(4, t001="A,1980-01-01,9434765919 B,1990-01-01,0000000000", t902="CMHT,A02")
    theirs = month(4, "XB2", t001="A,1990-01-01,0000000000 Z,1980-01-01,9434765919")
    load(store, ours | theirs)
    assert store.select("patient_id, merged_into from raw.patients order by 1") == [
        ("XA1A", "XB2Z"),
        ("XA1B", None),
        ("XB2A", None),
        ("XB2Z", None),
    ]
    assert store.select("patient_id, team, service from raw.referrals order by 1") == [
        ("XA1A", "XA1CMHT", "crisis"),
        ("XB2A", "XB2CMHT", "community"),
    ]
    load(store, month(5, t001="A,1980-01-01,9434765919"), delta=True)
    assert store.select("merged_into from raw.patients where patient_id = 'XA1A'") == ["XB2Z"]
    assert store.select("id from raw.referrals where discharged_at is null order by 1") == [
        "XA1R-XA1CMHT",
        "XB2R-XB2CMHT",
    ]

    load(store.empty(), ours)
    with pytest.raises(Refusal, match="second provider"):
        load(store, theirs, delta=True)


def test_a_person_whose_national_id_changes_stays_one_person(store):
    head = "UniqMonthID,OrgIDProv,Person_ID,"
    files = {
        "MHS001": f"{head}LocalPatientId\n1489,XA1,untraced,7\n1490,XA1,traced,7\n1490,XB2,other,7\n",
        "MHS101": f"{head}UniqServReqID,ReferralRequestReceivedDate,ServTeamType\n1489,XA1,untraced,R,2024-04-02,A02\n",
    }
    load(store, files)
    assert store.select("patient_id, merged_into from raw.patients order by 1") == [
        ("other", None),
        ("traced", None),
        ("untraced", "traced"),
    ]


def test_snomed_diagnoses_go_through_the_trusts_map(store):
    coded = month(4, t604="R,06,58214004,2024-04-01 R,06,35489007,2024-04-02 R,02,F60.3,2024-04-03")
    said = describe(load(store, coded | {"snomed_map": "SNOMED,ICD-10\n58214004,F20.9\n"}))
    assert store.select("code, system from raw.diagnoses order by diagnosed_at") == [
        ("F209", "icd10"),
        ("35489007", "snomed"),
        ("F603", None),
    ]
    assert "count in no diagnosis group: 1" in said


def test_a_scales_id_that_excel_has_rounded_is_refused(store):
    with pytest.raises(Refusal, match="line 2: column CodedAssToolType has long numbers"):
        load(store, V5 | {"MHS607CodedScoreAssessmentAct": "CareActId,CodedAssToolType,PersScore\nA1,9.79651E+14,3\n"})
