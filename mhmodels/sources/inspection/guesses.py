"""Guesses from the names that trusts' systems use. They only ever go into a starter mapping, for a person to check."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mhmodels.core import Refusal
from mhmodels.sources.contract import ADMISSIONS, CRISES, EVENTS, TABLES, Category, ColumnKind, Table, normalise_name
from mhmodels.sources.formats.fhir.export import json_files
from mhmodels.sources.formats.mhsds.submissions import table_number
from mhmodels.sources.mapping.files import Files
from mhmodels.sources.readers import limits
from mhmodels.sources.readers.text import open_text

# In the order of trying: "crisis plans" is not "crisis", and "patient contacts" is not "patients".
_TABLES = {
    "crisis_plans": "plan",
    "notes": "note|letter",
    "crisis_events": "crisis|crises|urgent|liaison|emergency|^ed(stay|visit|attend)|^aande",
    "admissions": "admission|admit|inpatient|spell|ward|stay",
    "contacts": "contact|appointment|appt|activity",
    "referrals": "referral",
    "risk_assessments": "risk",
    "wellbeing_assessments": "honos|wellbeing",
    "diagnoses": "diag",
    "legal_statuses": "legal|mha|section|detention",
    "events": "medic|drug|prescri|questionnaire|measurement|observation|housing|accommodation|employment",
    "teams": "team",
    "patients": "patient|client|person|people|demograph|mpi|serviceuser",
}
_WHO, _WHEN = "(patient|client|person|subject|serviceuser|pat)", "(date|datetime|dttm|dt|time|timestamp|on|at)"
_COLUMNS = {
    "patient_id": rf"(local|pseudo)?{_WHO}(id|no|num|number|key|ref)?|pseudonym|pseudoid|mrn",
    "birth_date": r"dob|(person)?birthdate|dateofbirth",
    "died_at": r"dod|(pers)?deathdate|dateofdeath",
    "registered_at": rf"regist\w*{_WHEN}",
    "opted_out": r"\w*optout\w*",
    "sex": r"(gender|sex)\w*",
    "ethnicity": r"ethnic\w*|race",
    "marital_status": r"marital\w*",
    "recorded_at": rf"(created?|entered|entry|recorded){_WHEN}|date(created|entered|recorded)",
    "discharged_at": rf"(disch|end|clos)\w*{_WHEN}|date(of)?(discharge|closure)d?|discharged",
    "ended_at": rf"(end|expiry|resolved)\w*{_WHEN}",
    "team": r"team(code|id|name)?",
    "care_coordinator": r"\w*coordinator\w*|keyworker",
    "attendance": r"attend\w*|outcome\w*",
    "kind": r"\w*(type|kind|medium)",
    "source": r"\w*source\w*",
    "priority": r"\w*(priority|urgency)\w*",
    "ward": r"(ward|bed)type",
    "code": r"\w*(icd|diag)\w*code|icd\d*|diagnosis",
    "system": r"icdversion|codesystem",
    "status": r"\w*status|section",
    "text": r"\w*(text|body|narrative)|note",
    "name": r"teamname",
    "value": r"\w*(value|score|result|dose)",
}
_ADMITTED = rf"adm(it|ission|itted)?{_WHEN}|date(of)?adm(ission|itted)|admitted"
_NO_STAYS = "|".join(pattern for name, pattern in _TABLES.items() if name not in ("admissions", "patients"))
_JSON_FILES_READ = 3
_VALUES = {
    "female": "f|woman",
    "male": "m|man",
    "dna": "didnotattend|noshow",
    "attended": "seen|att",
    "cancelled": r"cancel\w*",
    "face_to_face": "f2f|inperson",
    "telephone": "phone|tel",
    "home_treatment": "htt|crht",
    "icd9": "9",
    "icd10": "10",
}


def guess_format(folder: Path, paths: Sequence[Path]) -> str | None:
    if {table.lower() for table in Files(folder, paths).tables} >= {"person", "visit_occurrence"}:
        return "omop"
    if {table_number(path.relative_to(folder)) for path in paths} >= {"001", "101"}:
        return "mhsds"
    if {folder / "metadata" / "dataset.json", folder / "metadata" / "codes.parquet"} & set(paths):
        return "meds"
    for path in json_files(paths)[:_JSON_FILES_READ]:
        with suppress(Refusal), open_text(path, lambda _: None, None) as text:
            if '"resourceType"' in text.read(limits.JSON_BYTES // 4):
                return "fhir"
    return None


def guess_table(file_name: str, columns: Sequence[str]) -> Table | None:
    """By the file's name or, for stays, by a column of admission dates."""
    if any(re.fullmatch(_ADMITTED, normalise_name(name)) for name in columns) and not re.search(
        _NO_STAYS, normalise_name(file_name)
    ):
        return ADMISSIONS
    by_name = {normalise_name(table.name): table for table in TABLES}
    guesses = (
        normalise_name(name) for name, pattern in _TABLES.items() if re.search(pattern, normalise_name(file_name))
    )
    return by_name.get(normalise_name(file_name)) or by_name.get(next(guesses, ""))


def guess_columns(table: Table, names: Sequence[str]) -> dict[str, str]:
    """Map our columns to the file's. The table's date is the first dated column that no other guess took."""
    found = {
        column: name for column in table.columns for name in names if normalise_name(name) == normalise_name(column)
    }
    patterns = {column: pattern for column, pattern in _COLUMNS.items() if column in table.columns}
    if table.date:
        nouns = "|adm|visit|encounter|episode" * (table is ADMISSIONS) + "|stay" * (table in CRISES)
        patterns["id"] = rf"\w*({_TABLES[table.name]}|activity|event|row|record{nouns})\w*(id|key)"
        patterns[table.date] = r"(?!\w*(birth|death|modif|chang))\w*(date|dttm|timestamp|admittime)\w*|intime|admitted"
    if table is EVENTS:
        patterns["code"] = r"\w*code|(drug|medication|medicine|test|item|questionnaire|scale)(name)?|\w*status"
    if table is ADMISSIONS and (named := [name for name in names if re.fullmatch(_ADMITTED, normalise_name(name))]):
        found.setdefault("admitted_at", named[0])
    for column, pattern in patterns.items():
        spare = (name for name in names if name not in found.values() and re.fullmatch(pattern, normalise_name(name)))
        if column not in found and (name := next(spare, None)):
            found[column] = name
    return found


def guess_time(table: Table, column: str, name: str, names: Sequence[str]) -> str | None:
    wanted = normalise_name(name).replace("date", "time")
    is_dated = table.columns[column] in (ColumnKind.TIME, ColumnKind.RECORDED_AT)
    return next((other for other in names if is_dated and other != name and normalise_name(other) == wanted), None)


def guess_value(category: Category, given: str) -> str | None:
    for ours in category.values.split():
        is_named = ours != "other" and re.match(rf"{ours}\b", given.lower())  # as in "White - British"
        if is_named or re.fullmatch(_VALUES.get(ours, "$^"), normalise_name(given)):
            return ours
    return None
