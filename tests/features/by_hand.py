"""Patients written by hand, each for a fault that other projects have had."""

from datetime import date, timedelta

from tests.features import categories
from tests.features.extracts import Record, Row, midnight
from tests.features.generated import WEEKS
from tests.features.reference import code_lists

_RANGES = code_lists.seed("diagnosis_groups")


def _patient(patient_id, *rows, **details):
    """One early crisis has the patient scored from the spring of 2020."""
    return Record(patient_id, [Row("crisis_events", "2020-01-08 12:00:00"), *rows], details)


def _contacts(*times):
    return [Row("contacts", at) for at in times]


def _stay(admitted_at, discharged_at, ward):
    return Row("admissions", admitted_at, {"ward": ward}, end=discharged_at)


def _diagnosis(code):
    return Row("diagnoses", "2020-02-03", {"system": "icd9", "code": code})


PATIENTS = [
    _patient("007", *_contacts("2020-06-01")),
    _patient("7", *_contacts("2020-06-01", "2020-06-02")),
    _patient("NA", *_contacts("2020-06-01", "2020-06-02", "2020-06-03")),
    _patient("code-008", _diagnosis("008.45")),
    _patient("code-845", _diagnosis("845.00")),
    _patient("sunday", *_contacts("2020-06-07 23:59:59.9999999")),
    _patient("monday", *_contacts("2020-06-08 00:00:00")),
    _patient("entered-sunday", Row("contacts", "2020-06-02", recorded_at="2020-06-07 23:59:59.9999999")),
    _patient("entered-monday", Row("contacts", "2020-06-02", recorded_at="2020-06-08 00:00:00")),
    _patient("week-53", *_contacts("2020-12-28 00:00:00", "2020-12-31 23:59:59", "2021-01-01", "2021-01-03 23:59:59")),
    _patient("new-year", Row("crisis_events", "2020-12-27"), _stay("2020-12-31", "2021-01-04", "acute")),
    # The clocks went forward on 28 March 2021, and back on 31 October.
    _patient("spring", *_contacts("2021-03-28 01:30:00", "2021-03-28T22:59:59Z", "2021-03-28T23:00:00Z")),
    _patient("autumn", *_contacts("2021-10-31 01:30:00", "2021-10-31T23:59:59Z", "2021-11-01T00:00:00Z")),
    _patient("short-night", _stay("2021-03-27 23:30:00", "2021-03-29 00:15:00", "acute")),
    _patient("leap-day", birth_date=date(2000, 2, 29)),
    _patient(
        "overlaps",
        _stay("2020-06-01 09:00:00", "2020-06-05 09:00:00", "acute"),
        _stay("2020-06-01 09:00:00", "2020-06-05 09:00:00", "acute"),
        _stay("2020-06-02 09:00:00", "2020-06-03 09:00:00", "picu"),
        _stay("2020-06-05 10:00:00", "2020-06-07 09:00:00", None),
    ),
    _patient(
        "placeholders",
        Row("referrals", "2020-02-03", end="9999-12-31"),
        Row("referrals", "2020-02-04", end="1900-01-01"),
        birth_date="1900-01-01",
        registered_at="1900-01-01",
        died_at="1900-01-01",
    ),
    _patient("never-discharged", _stay("2020-06-03", "9999-12-31", "acute"), died_at="9999-12-31"),
]


def _of_every_kind(number, at):
    def pick(values):
        return values[number % len(values)]

    referral = {
        "source": pick(categories.SOURCES),
        "service": pick(categories.SERVICES),
        "priority": pick(categories.PRIORITIES),
        "discharge_reason": pick(categories.DISCHARGE_REASONS),
    }
    contact = {"kind": pick(categories.CONTACT_KINDS), "attendance": pick(categories.ATTENDANCES), "planned": False}
    stay = {"ward": pick(categories.WARDS), "observation_level": pick([1, 2, 3, 4]), "planned": number % 5 == 0}
    code = pick(_RANGES)
    entered = at + timedelta(days=pick([0] * 10 + [3, 40, 400]))
    rows = [
        Row("contacts", at, contact, entered),
        Row("referrals", at, referral, entered, at + timedelta(days=pick(range(17)))),
        Row("risk_assessments", at, dict.fromkeys(categories.RISKS, number % 3 == 0), entered),
        Row("wellbeing_assessments", at, dict.fromkeys(categories.FACTORS, number % 13), entered),
        Row("diagnoses", at, {"system": code["system"], "code": code["first_code"]}, entered),
        Row("legal_statuses", at, {"status": pick(categories.STATUSES)}, entered, at + timedelta(days=28)),
        Row("crisis_plans", at, {}, entered),
        Row("notes", at, {"text": "Seen."}, entered),
    ]
    # Crises keep to every fourth week, which leaves weeks in which to be scored.
    in_crisis = midnight(WEEKS[(at.date() - WEEKS[0]).days // 28 * 4]) + timedelta(days=pick(range(7)))
    return [
        *rows,
        Row("crisis_events", in_crisis, {"kind": pick(categories.CRISIS_KINDS)}, entered),
        Row("admissions", in_crisis, stay, entered, in_crisis),
    ]


def busiest():
    """50,000 events, of every kind that there is, so that no feature is empty and no history is short."""
    start, step = midnight(WEEKS[0]), (WEEKS[-1] - WEEKS[0]) // 5_000
    times = [(start + number * step).replace(microsecond=0) for number in range(5_000)]
    rows = [row for number, at in enumerate(times) for row in _of_every_kind(number, at)]
    return Record("busiest", rows, {"birth_date": date(1970, 5, 5)})
