"""The coding audit as a workbook."""

from pathlib import Path

import polars as pl

from mhmodels.reports.coding.audit import LIKELY_MISSING, NO_SUPPORT
from mhmodels.reports.pages import day
from mhmodels.reports.workbooks import PATIENT_ID, WorkbookColumn, add_sheet, workbook
from mhmodels.store import Build

_COLUMNS = {
    "record_number": WorkbookColumn("Record number"),
    "diagnosis_group": WorkbookColumn("Group", 22),
    "probability": WorkbookColumn("Probability", 11, "0%"),
    "codes": WorkbookColumn("Current codes", 18),
    "notes_read": WorkbookColumn("Notes read", 8),
    "first_note": WorkbookColumn("From"),
    "last_note": WorkbookColumn("To"),
    "written_on": WorkbookColumn("Strongest note"),
    "sentence": WorkbookColumn("Its strongest sentence", 50),
    "patient_id": PATIENT_ID,
}
CAUTION = "This is a reason to read the record, and no diagnosis. Only a clinician adds or removes one."
FINDINGS = {
    LIKELY_MISSING: (
        "Likely missing",
        "The notes read like those of patients with a code in this group, and there is none.",
    ),
    NO_SUPPORT: ("No support", "A code in this group is current, and none of the notes read points to it."),
}


def write_audit_workbook(file: Path, found: pl.DataFrame, build: Build, model_version: str) -> None:
    source = f"Data up to {day(build.cutoff)}, read by {model_version}." + " Simulated patients." * build.is_simulated
    with workbook(file) as book:
        for finding, (name, meaning) in FINDINGS.items():
            rows = found.filter(finding=finding).select(list(_COLUMNS)).rows()
            add_sheet(book, name, [f"{name}. {meaning}", CAUTION, source], list(_COLUMNS.values()), rows)
