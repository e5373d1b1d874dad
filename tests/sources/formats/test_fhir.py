import base64
import gzip
import json
from datetime import date

import pytest

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import LoadOptions
from mhmodels.sources.readers import limits

UK_CORE = "https://fhir.hl7.org.uk/StructureDefinition/Extension-UKCore-"
NHS_NUMBER = "https://fhir.nhs.uk/Id/nhs-number"


def resource(kind, key, updated=None, **elements):
    meta = {"meta": {"lastUpdated": f"{updated}T12:00:00Z"}} if updated else {}
    return {"resourceType": kind, "id": key, **meta, **elements}


def to(reference):
    return {"reference": reference}


def coded(code, system=""):
    return {"coding": [{"system": system, "code": code}]}


def encounter(key, kind, start, end=None, updated=None, *, status="finished", subject="Patient/p", **elements):
    period = {"start": start} | ({"end": end} if end else {})
    subject = to(subject) if isinstance(subject, str) else subject
    return resource(
        "Encounter",
        key,
        updated,
        status=status,
        subject=subject,
        period=period,
        **{"class": {"code": kind}},
        **elements,
    )


def appointment(key, status, start, *patients):
    actors = [{"actor": to(each)} for each in ("Practitioner/1", *(patients or ["Patient/p"]))]
    return resource("Appointment", key, status=status, start=start, participant=actors)


def document(key, *attachments, **elements):
    content = [
        {"attachment": {"contentType": kind, "data": base64.b64encode(data).decode()}} for kind, data in attachments
    ]
    return resource(
        "DocumentReference", key, subject=to("Patient/p"), date="2024-01-05T10:00:00Z", content=content, **elements
    )


def deletions(*urls):
    return {"resourceType": "Bundle", "entry": [{"request": {"method": "DELETE", "url": url}} for url in urls]}


def ndjson(*resources):
    return "".join(json.dumps(each) + "\n" for each in resources)


PATIENT = resource("Patient", "p", identifier=[{"system": NHS_NUMBER, "value": "9434765919"}])
CRISIS = encounter("crisis", "EMER", "2024-01-02")


def load(store, *resources, **options):
    return describe(store.ingest({"export.ndjson": ndjson(*resources)}, format="fhir", **options))


def test_patients_with_uk_cores_extensions_and_partial_dates(store):
    ethnic = {"url": f"{UK_CORE}EthnicCategory", "valueCodeableConcept": coded("N")}
    said = load(
        store,
        CRISIS,
        PATIENT
        | {"gender": "female", "birthDate": "1971", "extension": [ethnic], "maritalStatus": coded("P", f"{UK_CORE}x")},
        resource(
            "Patient", "q", gender="unknown", birthDate="1985-06", deceasedDateTime="2024-02", maritalStatus=coded("P")
        ),
        resource(
            "Patient", "r", "2024-01-09", deceasedBoolean=True, link=[{"type": "replaced-by", "other": to("Patient/q")}]
        ),
        resource("Immunization", "o"),
    )
    columns = "birth_date, sex, ethnicity, marital_status, died_at, display_id, merged_into"
    assert store.select(f"{columns} from raw.patients order by patient_id") == [
        ("1971-07-01", "female", "black", "separated", None, "9434765919", None),
        ("1985-06-15", None, None, "married", "2024-02-01", None, None),
        (None, None, None, None, "2024-01-09 12:00:00", None, "q"),
    ]
    assert "Immunization resources, not read: 1" in said
    load(store, resource("Patient", "r", "2025-01-09", deceasedBoolean=True), delta=True, allow=["cleared"])
    assert store.select("died_at from raw.patients where patient_id = 'r'") == ["2024-01-09 12:00:00"]


@pytest.mark.parametrize(
    ("nation", "ethnic", "marital", "expected"),
    [
        ("England", "H", "D", ("asian", "divorced")),
        ("Wales", "T", "51", ("other", "separated")),
        ("Scotland", "1A", "A", ("white", "single")),
        ("Scotland", "4D", "D", ("black", "separated")),
        ("Scotland", "98", "Z", (None, None)),
    ],
)
def test_each_nation_has_its_own_codes(store, nation, ethnic, marital, expected):
    system = f"https://fhir.hl7.org.uk/CodeSystem/UKCore-PersonMaritalStatus{nation}"
    extension = {"url": f"{UK_CORE}EthnicCategory", "valueCodeableConcept": coded(ethnic)}
    load(store, CRISIS, PATIENT | {"extension": [extension], "maritalStatus": coded(marital, system)})
    assert store.select("ethnicity, marital_status from raw.patients") == [expected]


def test_every_form_of_reference_finds_its_patient(store):
    subjects = [
        "Patient/p",
        "https://ehr.example/fhir/Patient/p/_history/3",
        f"Patient?identifier={NHS_NUMBER}|9434765919",
        "Patient?identifier=https%3A%2F%2Ffhir.nhs.uk%2FId%2Fnhs-number%7C9434765919",
        {"identifier": {"system": NHS_NUMBER, "value": "9434765919"}},
        "urn:uuid:5f0c",
    ]
    entries = [
        {"fullUrl": "urn:uuid:5f0c", "resource": PATIENT},
        {"fullUrl": "urn:uuid:77", "resource": encounter(None, "EMER", "2024-01-02", subject="urn:uuid:5f0c")},
    ]
    others = [encounter(f"e{at}", "EMER", "2024-01-02", subject=each) for at, each in enumerate([*subjects, "Group/p"])]
    files = {
        "bundle.json": json.dumps({"resourceType": "Bundle", "entry": entries}, indent=2),
        "more/Encounter.ndjson.gz": gzip.compress(ndjson(*others).encode()),
    }
    said = describe(store.ingest(files, format="fhir"))
    assert store.select("id from raw.crisis_events where patient_id = 'p' order by 1") == [
        "77",
        *(f"e{at}" for at in range(6)),
    ]
    assert "more/Encounter.ndjson.gz, line 7, column patient_id: names no known patient" in said


def test_an_identifier_that_two_patients_share_finds_neither(store):
    shared = encounter("e", "EMER", "2024-01-02", subject=f"Patient?identifier={NHS_NUMBER}|9434765919")
    load(store, PATIENT, PATIENT | {"id": "q"}, CRISIS, shared, allow=["rejects"])
    assert store.select("id from raw.crisis_events") == ["crisis"]


def test_encounters_and_appointments_count_once_in_their_own_tables(store):
    def method(code):
        return {"extension": [{"url": f"{UK_CORE}AdmissionMethod", "valueCodeableConcept": coded(code)}]}

    said = load(
        store,
        PATIENT,
        resource("Patient", "q"),
        CRISIS,
        encounter("stay", "IMP", "2024-06-01T23:30:00Z", "2024-06-09"),
        encounter("ward", "IMP", "2024-06-03", "2024-06-09", partOf=to("Encounter/stay")),
        encounter("moved", "IMP", "2024-06-09", "2024-06-20", hospitalization=method("81")),
        encounter("elective", "IMP", "2024-08-01", hospitalization=method("11")),
        encounter("open", "ACUTE", "2025-02-01", status="in-progress"),
        encounter("never", "IMP", "2024-09-01", status="cancelled"),
        encounter("error", "EMER", "2024-09-01", status="entered-in-error"),
        encounter("seen", "HH", "2024-02-01T10:00:00Z", appointment=[to("Appointment/named")]),
        encounter("odd", "XYZ", "2024-02-01"),
        appointment("named", "booked", "2024-01-31T10:00:00Z"),
        appointment("same-day", "fulfilled", "2024-02-01T09:55:00Z"),
        appointment("missed", "noshow", "2024-02-08T10:00:00Z"),
        appointment("off", "cancelled", "2024-02-09T10:00:00Z"),
        appointment("group", "fulfilled", "2024-02-10T10:00:00Z", "Patient/p", "Patient/q"),
        appointment("next", "booked", "2025-04-01T10:00:00Z"),
    )
    assert store.select("id from raw.crisis_events") == ["crisis"]
    assert store.select("id, admitted_at, discharged_at, planned from raw.admissions order by 2") == [
        ("stay", "2024-06-02 00:30:00", "2024-06-09", False),
        ("moved", "2024-06-09", "2024-06-20", False),
        ("elective", "2024-08-01", "2024-08-01", True),
        ("open", "2025-02-01", None, False),
    ]
    assert store.select("id, attendance, kind from raw.contacts order by occurred_at, id") == [
        ("seen", "attended", "face_to_face"),
        ("Appointment/missed", "dna", None),
        ("Appointment/off", "cancelled", None),
        ("Appointment/group/p", "attended", "group"),
        ("Appointment/group/q", "attended", "group"),
        ("Appointment/next", None, None),
    ]
    for left_out in (
        "(class XYZ, finished) 1",
        "(class IMP, cancelled) 1",
        "(a move within a stay) 1",
        "(also an Encounter) 2",
        "in error: 1",
    ):
        assert left_out in said


def test_episodes_have_a_shared_care_team_or_else_their_organization(store):
    def episode(key, status, **elements):
        return resource(
            "EpisodeOfCare",
            key,
            status=status,
            patient=to("Patient/p"),
            **{"period": {"start": "2024-01-01"}} | elements,
        )

    north = to("Organization?identifier=ods|N1")
    resources = [
        resource("Organization", "1", name="North", identifier=[{"system": "ods", "value": "N1"}]),
        resource("Organization", "2", name="A surgery"),
        resource("CareTeam", "1", name="Early intervention"),
        resource(
            "CareTeam", "own", subject=to("Patient/p"), managingOrganization=[north], period={"start": "2023-05-01"}
        ),
    ]
    episodes = [
        episode("a", "active", team=[to("CareTeam/1")], managingOrganization=north, careManager={"display": "CC 4"}),
        episode("b", "finished", team=[to("CareTeam/own")], period={"start": "2023", "end": "2024-02"}),
        episode("c", "cancelled"),
    ]
    load(store, PATIENT, CRISIS, *resources, *episodes)
    assert store.select("id, team, care_coordinator, referred_at, discharged_at from raw.referrals order by 1") == [
        ("a", "CareTeam-1", "CC 4", "2024-01-01", None),
        ("b", "1", None, "2023-01-01", "2024-02-29"),
    ]
    assert store.select("team, name from raw.teams order by 1") == [
        ("1", "North"),
        ("CareTeam-1", "Early intervention"),
    ]
    load(store, episodes[0] | {"id": "d", "managingOrganization": to("Organization/1")}, delta=True, allow=["ids"])
    assert store.select("team from raw.referrals where id = 'd'") == ["CareTeam-1"]
    with pytest.raises(Refusal, match="names an Organization by an identifier"):
        load(store, episode("e", "active", managingOrganization=north), delta=True)

    load(store.empty(), PATIENT, CRISIS, *resources)
    assert store.select("id, team, referred_at from raw.referrals") == [("CareTeam/own", "1", "2023-05-01")]


def test_conditions_and_documents(store):
    def condition(key, code, **elements):
        return resource(
            "Condition", key, subject=to("Patient/p"), code=code, **{"recordedDate": "2024-01-05"} | elements
        )

    both = {
        "coding": [
            *coded("58214004", "http://snomed.info/sct")["coding"],
            *coded("F20.0", "http://hl7.org/fhir/sid/icd-10")["coding"],
        ]
    }
    said = load(
        store,
        PATIENT,
        CRISIS,
        condition("1", both, onsetDateTime="2001"),
        condition(
            "2", coded("35489007", "http://snomed.info/sct"), recordedDate="2023-04", clinicalStatus=coded("resolved")
        ),
        condition("3", both, verificationStatus=coded("refuted")),
        condition("4", both, verificationStatus=coded("entered-in-error")),
        document("html", ("text/html; charset=windows-1252", "<p>Café</p>".encode("cp1252")), ("text/plain", b"Again")),
        document(
            "pages",
            ("application/pdf", b"%PDF"),
            ("text/plain", b"One"),
            ("text/plain", b"Two"),
            securityLabel=[coded("R")],
        ),
        document("draft", ("text/plain", b"Wrong patient"), status="superseded"),
        document(
            "scan",
            ("application/pdf", b"%PDF"),
            relatesTo=[{"code": "replaces", "target": to("DocumentReference/draft")}],
        ),
        document("broken", ("text/plain", b"\xff\xfe\xfd")),
    )
    assert store.select("code, system, diagnosed_at, ended_at from raw.diagnoses order by id") == [
        ("F200", "icd10", "2024-01-05", None),
        ("35489007", "snomed", "2023-04-01", "2023-04-01"),
    ]
    assert store.select("id, text, restricted from raw.notes order by 1") == [
        ("html", "Café", False),
        ("pages", "One\nTwo", True),
        ("scan", None, False),
    ]
    assert "Condition (refuted) 1" in said
    assert "line 11: the attachment is not base64 of text" in said


def test_drugs_observations_and_questionnaires_become_events(store):
    def named(code, display):
        return {"coding": [{"code": code, "display": display}]}

    def event(kind, key, **elements):
        days = dict.fromkeys(("authoredOn", "effectiveDateTime", "authored"), "2024-01-20")
        return resource(kind, key, subject=to("Patient/p"), **{"status": "final"} | days | elements)

    housing = {
        "code": named("71802-3", "Housing status"),
        "valueCodeableConcept": named("LA30190-5", "I do not have housing"),
    }
    answers = [
        {"linkId": "total", "text": "PHQ-9 total", "answer": [{"valueInteger": 18}]},
        {"linkId": "why", "answer": [{"valueString": "Canary"}]},
    ]
    said = load(
        store,
        PATIENT,
        CRISIS,
        resource("Medication", "m", code=named("36437", "sertraline")),
        event("MedicationRequest", "1", medicationReference=to("Medication/m")),
        event("MedicationRequest", "2", status="cancelled", medicationReference=to("Medication/m")),
        event(
            "MedicationStatement",
            "1",
            medicationReference=to("#c"),
            contained=[{"id": "c", "code": {"text": "lithium"}}],
        ),
        event("Observation", "1", code=named("93025-5", "PRAPARE"), component=[housing]),
        event("Observation", "2", code=named("29463-7", "Weight"), valueQuantity={"value": 70.5}),
        event(
            "QuestionnaireResponse",
            "1",
            questionnaire="https://ehr.example/Questionnaire/phq9|2",
            item=[{"item": answers}],
        ),
    )
    assert store.select("id, code, name, value from raw.events left join raw.event_codes using (code) order by 1") == [
        ("MedicationRequest/1", "drug:36437", "sertraline", None),
        ("MedicationStatement/1", "drug:lithium", "lithium", None),
        ("Observation/1", "observation:93025-5", "PRAPARE", None),
        ("Observation/1/1", "observation:71802-3=LA30190-5", "Housing status: I do not have housing", None),
        ("Observation/2", "observation:29463-7", "Weight", 70.5),
        ("QuestionnaireResponse/1/1", "questionnaire:phq9/total", "PHQ-9 total", 18),
    ]
    assert "(cancelled) 1" in said
    load(store, deletions("Observation/1", "QuestionnaireResponse/1", "MedicationStatement/1"), delta=True)
    assert store.select("id from raw.events order by 1") == ["MedicationRequest/1", "Observation/2"]
    with pytest.raises(Refusal, match="names a Medication, and does not hold it"):
        load(store, event("MedicationRequest", "3", medicationReference=to("Medication/m")), delta=True)


def test_last_updated_is_the_stamp_and_hides_no_stay_while_it_ran(store):
    resources = (
        PATIENT,
        encounter("late", "EMER", "2024-01-02", updated="2024-01-20"),
        encounter("stay", "IMP", "2024-01-02", "2024-02-20", "2024-02-21"),
    )
    load(store, *resources)
    assert store.select("recorded_at from raw.crisis_events") == ["2024-01-20 12:00:00"]
    assert store.select("recorded_at, end_recorded_at from raw.admissions") == [(None, "2024-02-21 12:00:00")]
    before = store.everything()
    load(store, *resources, as_of=date(2025, 3, 10))
    assert store.everything() == before


def test_a_later_export_withdraws_what_is_deleted_in_error_or_of_another_class(store):
    crises = [
        encounter(key, "EMER", "2024-01-02", updated="2024-01-02") for key in ("gone", "error", "admitted", "kept")
    ]
    group = appointment("g", "booked", "2025-03-04T10:00:00Z", "Patient/p", "Patient/q")
    load(
        store,
        PATIENT,
        resource("Patient", "q"),
        *crises,
        group,
        appointment("a", "booked", "2025-03-04T10:00:00Z"),
        document("n", ("text/plain", b"Canary")),
    )
    manifest = {
        "transactionTime": "2025-03-10T02:00:00Z",
        "request": "https://ehr.example/$export",
        "output": [{"type": "Encounter", "count": 3}],
        "deleted": [{"type": "Bundle"}],
    }
    files = {
        "manifest.json": json.dumps(manifest),
        "Encounter.ndjson": ndjson(
            encounter("error", "EMER", "2024-01-02", updated="2025-03-05", status="entered-in-error"),
            encounter("admitted", "IMP", "2024-01-02", "2024-01-09", "2025-03-05"),
            encounter("seen", "AMB", "2025-03-04", appointment=[to("Appointment/a")]),
        ),
        "deleted/1.ndjson": ndjson(
            deletions("Encounter/gone", "DocumentReference/n", "Appointment/g", "Encounter/unknown")
        ),
    }
    report = store.ingest(files, as_of=None)
    assert (report.as_of, report.is_delta) == (date(2025, 3, 10), True)
    ids = [store.select(f"id from raw.{table}") for table in ("crisis_events", "admissions", "contacts", "notes")]
    assert ids == [["kept"], ["admitted"], ["seen"], []]
    assert "Canary" not in str(store.everything(["versions.notes"]))
    with pytest.raises(Refusal, match="lists 3 Encounters or more, and the files have 0"):
        store.ingest(files | {"Encounter.ndjson": ""})
    with pytest.raises(Refusal, match="lists 1 Bundle or more"):
        store.ingest(files | {"deleted/1.ndjson": ""})
    with pytest.raises(Refusal, match="lists 1 OperationOutcome or more"):
        store.ingest(files | {"manifest.json": json.dumps(manifest | {"error": [{"type": "OperationOutcome"}]})})
    since = manifest | {"request": "https://ehr.example/$export?_since=2025-03-03", "deleted": []}
    assert store.ingest(files | {"manifest.json": json.dumps(since)}, as_of=None).is_delta


def test_of_a_resources_versions_an_error_withdraws_the_earlier_ones(store):
    def versions(key, *statuses):
        return [
            encounter(key, "EMER", "2024-01-02", updated=f"2024-01-0{day}", status=status)
            for day, status in enumerate(statuses, 2)
        ][::-1]

    load(
        store,
        PATIENT,
        *versions("gone", "finished", "entered-in-error"),
        *versions("back", "entered-in-error", "finished"),
    )
    assert store.select("id from raw.crisis_events") == ["back"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"resourceType": "Patient", "id": "Canary', "line 3: this is not JSON, or is cut short"),
        ('{"name": "Canary"}', "line 3: this is not a FHIR resource"),
        (
            '{"resourceType": "Encounter", "id": "e", "class": [{"text": "Canary"}]}',
            "Encounter.class is not as FHIR R4",
        ),
        ('{"resourceType": "encounter"}', "not spelt as FHIR spells one"),
        ('{"resourceType": "Patient"}', "the Patient has no id"),
        ('{"resourceType": "Patient", "id": "p", "meta": {"tag": [{"code": "SUBSETTED"}]}}', "lacks elements"),
        ('{"resourceType": "Condition", "id": "c", "modifierExtension": [{}]}', "may change its meaning"),
        ('{"resourceType": "OperationOutcome", "issue": [{"severity": "error"}]}', "may be incomplete"),
        ('{"resourceType": "Patient", "x": ' + "[" * 1_000_000, "nested more than 100 deep"),
        ('{"resourceType": "Patient", "x": "' + "x" * 40_000_000 + '"}', "longer than 16 MB"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_faulty_export_is_refused_with_its_place(store, line, cause):
    with pytest.raises(Refusal, match=cause) as refused:
        store.ingest({"export.ndjson": ndjson(PATIENT, CRISIS) + line}, format="fhir")
    assert "Canary" not in str(refused.value)


def test_a_bundle_past_the_limit_is_refused(store, monkeypatch):
    monkeypatch.setattr(limits, "JSON_BYTES", limits.MB)
    bundle = {"resourceType": "Bundle", "entry": [{"resource": PATIENT}] * 10_000}
    with pytest.raises(Refusal, match="larger than 1 MB, the limit for a Bundle"):
        store.ingest({"bundle.json": json.dumps(bundle, indent=1)}, format="fhir")


def test_brackets_in_text_are_no_nesting(store):
    load(store, PATIENT | {"text": {"div": '\\"' + "[{" * 500}}, CRISIS)
    assert store.select("patient_id from raw.patients") == ["p"]


def test_the_synthea_export_loads_whole(store, shared):
    report = ingest(store.warehouse, shared / "data" / "fhir-synthea", LoadOptions(format="fhir"))
    assert {table.table: table.changes.added for table in report.tables} == {
        **{"patients": 4, "crisis_events": 9, "admissions": 48, "contacts": 219, "diagnoses": 178, "notes": 276},
        **{"events": 610, "event_codes": 19},
    }
    assert not any(table.rejected for table in report.tables)
