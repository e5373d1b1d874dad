"""The tables and columns of an extract."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto

_APPLY_TO_ALL_WEEKS = ("merged_into", "opted_out", "died_at", "display_id", "display_name", "restricted")


class ColumnKind(Enum):
    KEY = auto()  # an id or a team's code, kept exactly as written
    TEXT = auto()
    LABEL = auto()  # a category of the trust's own, stored in lower case like the others
    NOTE = auto()
    DIAGNOSIS = auto()
    TIME = auto()
    RECORDED_AT = auto()  # a time that also puts versions in order
    BIRTH_DATE = auto()
    SCORE = auto()
    NUMBER = auto()
    YES_NO = auto()
    STRICT_YES_NO = auto()  # a yes or no that must not fall back to unknown, which would act as no


@dataclass(frozen=True)
class Category:
    values: str  # separated by spaces

    def has_one_starting(self, cell: str) -> bool:
        return any(normalise_name(value).startswith(normalise_name(cell)) for value in self.values.split())


@dataclass(frozen=True)
class IntRange:
    lowest: int
    highest: int
    unknown: int | None = None


Column = ColumnKind | Category | IntRange


@dataclass(frozen=True)
class Table:
    name: str
    key: str
    values: Mapping[str, Column]  # all but the key, recorded_at and deleted
    date: str | None = None  # none in a register, such as patients, which has one row for each key
    ending: tuple[str, ...] = ()  # the end's date, then what becomes known with it
    link: str | None = None  # names another row of the same register
    also_required: tuple[str, ...] = ()

    @property
    def columns(self) -> dict[str, Column]:
        """Every column that a file may have."""
        recorded_at = {"recorded_at": ColumnKind.RECORDED_AT} if self.date else {}
        return {self.key: ColumnKind.KEY, **self.values, **recorded_at, "deleted": ColumnKind.STRICT_YES_NO}

    @property
    def versioned(self) -> list[str]:
        """The columns in which an edit makes a new version. The others hold the end, or apply to all weeks at once."""
        return [name for name in self.values if name not in (*self.ending, *_APPLY_TO_ALL_WEEKS)]

    @property
    def required(self) -> tuple[str, ...]:
        """The columns that every stored row must have."""
        return ("patient_id", self.date, *self.also_required) if self.date else (self.key,)


def normalise_name(name: str) -> str:
    """The form in which names and categories are compared: `PatientId`, `Patient ID` and `patient_id` are one."""
    return re.sub(r"[\W_]", "", name.lower())


def _dated(name: str, date: str, ending: tuple[str, ...] = (), /, **values: Column) -> Table:
    end = dict.fromkeys(ending[:1], ColumnKind.TIME)
    return Table(name, "id", {"patient_id": ColumnKind.KEY, date: ColumnKind.TIME, **end, **values}, date, ending)


_RISKS = (
    "suicide self_harm self_neglect substance_misuse violence forensic to_children absconding physical_health "
    "accident from_others"
)

PATIENTS = Table(
    "patients",
    "patient_id",
    {
        "birth_date": ColumnKind.BIRTH_DATE,
        "registered_at": ColumnKind.TIME,
        "died_at": ColumnKind.TIME,
        "left_at": ColumnKind.TIME,
        "opted_out": ColumnKind.STRICT_YES_NO,
        "display_id": ColumnKind.KEY,
        "display_name": ColumnKind.TEXT,
        "merged_into": ColumnKind.KEY,
        "sex": Category("female male other"),
        "ethnicity": Category("white black asian mixed other"),
        "marital_status": Category("single married cohabiting divorced separated widowed"),
    },
    link="merged_into",
)
TEAMS = Table(
    "teams",
    "team",
    {
        "name": ColumnKind.TEXT,
        "gets_list": ColumnKind.YES_NO,
        "list_size": IntRange(1, 100_000),
        "successor": ColumnKind.KEY,
    },
    link="successor",
)
CRISES = (
    _dated(
        "crisis_events",
        "occurred_at",
        kind=Category(
            "triage home_treatment bed_management inpatient out_of_area street_triage decision_unit place_of_safety "
            "liaison other"
        ),
        severity=IntRange(1, 3),
    ),
    _dated(
        "admissions",
        "admitted_at",
        ("discharged_at",),
        planned=ColumnKind.YES_NO,
        ward=Category("acute picu high_dependency rehab secure continuing_care other"),
        observation_level=IntRange(1, 4),
    ),
)
EVENT_CODES = Table("event_codes", "code", {"name": ColumnKind.TEXT})
EVENTS = replace(
    _dated("events", "occurred_at", ("ended_at",), code=ColumnKind.KEY, value=ColumnKind.NUMBER),
    also_required=("code",),
)
DATED_TABLES = (
    *CRISES,
    _dated(
        "contacts",
        "occurred_at",
        kind=Category("face_to_face telephone video group carer review other"),
        attendance=Category("attended dna cancelled"),
        planned=ColumnKind.YES_NO,
    ),
    _dated(
        "referrals",
        "referred_at",
        ("discharged_at", "discharge_reason"),
        team=ColumnKind.KEY,
        care_coordinator=ColumnKind.TEXT,
        source=Category(
            "gp primary_care acute ambulance carer community internal local_authority mental_health self other"
        ),
        service=Category(
            "community early_intervention outreach psychology substance_misuse older_adult forensic crisis other"
        ),
        priority=Category("routine urgent emergency"),
        discharge_reason=Category("complete dna declined internal no_need not_suitable security other"),
    ),
    _dated("risk_assessments", "assessed_at", **dict.fromkeys(_RISKS.split(), ColumnKind.YES_NO)),
    _dated(
        "wellbeing_assessments",
        "assessed_at",
        **dict.fromkeys(("emotional", "personal", "social", "severe_disturbance"), ColumnKind.SCORE),
        **{f"honos_{item}": IntRange(0, 4, unknown=9) for item in range(1, 13)},
    ),
    _dated("diagnoses", "diagnosed_at", ("ended_at",), code=ColumnKind.DIAGNOSIS, system=Category("icd10 icd9 snomed")),
    _dated(
        "legal_statuses",
        "started_at",
        ("ended_at",),
        status=Category("informal detained community_order recalled conditional_discharge"),
    ),
    _dated("crisis_plans", "updated_at"),
    _dated("notes", "written_at", kind=ColumnKind.LABEL, restricted=ColumnKind.STRICT_YES_NO, text=ColumnKind.NOTE),
    EVENTS,
)

# They hold no patient's data, so they keep no versions, and cannot be out of date.
REFERENCE_TABLES = (TEAMS, EVENT_CODES)
# In the order of loading: dated rows name patients, and a team's successor may be known only from referrals.
TABLES = (PATIENTS, *DATED_TABLES, *REFERENCE_TABLES)
PATIENT_TABLE_NAMES = [table.name for table in (PATIENTS, *DATED_TABLES)]
ADMISSIONS, CONTACTS, REFERRALS, DIAGNOSES, LEGAL_STATUSES = (
    next(table for table in TABLES if table.name == name)
    for name in ("admissions", "contacts", "referrals", "diagnoses", "legal_statuses")
)
