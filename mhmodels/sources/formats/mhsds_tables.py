"""The tables of MHSDS submissions, read under one set of names and in the order in which they were submitted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mhmodels.core import Refusal
from mhmodels.sources.mapping.columns import source_column, text_of
from mhmodels.sources.mapping.files import Files, numbered_from
from mhmodels.sources.readers import limits
from mhmodels.sources.readers.formats import is_readable
from mhmodels.sources.readers.table import LINES_PER_FILE, refusal

# Each key's names in a provider's own files, and in a national extract.
_KEYS = {
    "Patient": ("LocalPatientId", "Person_ID"),
    "Referral": ("ServiceRequestId", "UniqServReqID"),
    "Contact": ("CareContactId", "UniqCareContID"),
    "Activity": ("CareActId", "UniqCareActID"),
    "Spell": ("HospProvSpellID/HospProvSpellNum", "UniqHospProvSpellID/UniqHospProvSpellNum"),
    "Period": ("MHActLegalStatusClassPeriodId", "UniqMHActEpisodeID"),
    "Cluster": ("ClustId", "UniqClustID"),
}
_TEAM = "Team=OtherCareProfTeamLocalID/CareProfTeamLocalID"
_DIAGNOSIS = "Referral! DiagSchemeInUse! DiagnosisDate=CodedDiagTimestamp/DiagDate/CodedProvDiagTimestamp/ProvDiagDate!"
_SCORE = "CodedAssToolType! PersScore!"
# NAME=ONE/OTHER reads either column as NAME. A table must have those marked with !.
_COLUMNS = {
    "001": "Patient! PersonBirthDate AgeRepPeriodEnd Gender GenderIDCode EthnicCategory MaritalStatus PersDeathDate",
    "006": "Patient! CareProfLocalId StartDateAssCareCoord EndDateAssCareCoord",
    "008": "Patient! CarePlanID CarePlanTypeMH! PlanDate=CarePlanLastUpdateDate/CarePlanCreatDate!",
    "101": "Referral! Patient! ReferralRequestReceivedDate! ReferralRequestReceivedTime SourceOfReferralMH "
    f"ClinRespPriorityType Closed=ServDischDate/ReferRejectionDate {_TEAM} TeamType=ServTeamType",
    "102": f"Referral! {_TEAM} TeamType=ServTeamTypeRefToMH TeamClosed=ReferClosureDate/ReferRejectionDate",
    "902": f"{_TEAM}! TeamType=ServTeamTypeMH!",
    "201": "Contact! Referral! CareContDate! CareContTime AttendStatus/AttendOrDNACode ConsMechanismMH/ConsMediumUsed "
    f"PlannedCareContIndicator CareContCancelDate {_TEAM}",
    "202": "Activity! Contact!",
    "401": "Period! Patient! StartDateMHActLegalStatusClass! EndDateMHActLegalStatusClass "
    "LegalStatusCode/NHSDLegalStatus",
    "501": "Spell! Referral! StartDateHospProvSpell! DischDateHospProvSpell "
    "MethAdmMHHospProvSpell/AdmMethCodeHospProvSpell",
    "502": "Spell! StartDateWardStay MHAdmittedPatientClass/HospitalBedTypeMH",
    "603": f"{_DIAGNOSIS} Diagnosis=ProvDiag!",
    "604": f"{_DIAGNOSIS} Diagnosis=PrimDiag!",
    "605": f"{_DIAGNOSIS} Diagnosis=SecDiag!",
    "606": f"Referral! {_SCORE} AssessmentDate=AssToolCompTimestamp/AssToolCompDate!",
    "607": f"Activity! {_SCORE}",
    "801": "Cluster! Patient! AssessmentDate=AssToolCompDate!",
    "802": f"Cluster! {_SCORE}",
}
_SUBMISSION = "Month=UniqMonthID Submission=UniqSubmissionID Provider=OrgIDProv"
_DATED_NAME = re.compile(r"20\d\d[-_ ]?(0[1-9]|1[0-2])")


@dataclass(frozen=True)
class Submissions:
    files: tuple[str, ...]
    tables: dict[str, pl.DataFrame]  # by number. One with no file is empty
    present: set[str]


def read_submissions(folder: Path, files: Files) -> Submissions:
    """Read the files that have a table's number in their name, such as MHS001, in the folder or its subfolders."""
    paths = sorted(path for path in folder.rglob("[!.~]*") if is_readable(path) and _number(path) in _COLUMNS)
    names = tuple(str(path.relative_to(folder)) for path in paths)
    present = set(map(_number, paths))
    if missing := sorted({"001", "101"} - present):
        raise Refusal(f"{folder} has no file for MHS{missing[0]}. Each file's name must hold its table's number.")
    files.used.update(paths)
    tables = {}
    for number, spec in _COLUMNS.items():
        columns, mine = (
            dict(_columns(f"{spec} {_SUBMISSION}")),
            [at for at, path in enumerate(paths) if _number(path) == number],
        )
        frames = [batch.with_columns(numbered_from(at)) for at in mine for batch in _read(paths[at], spec, files)]
        empty = pl.DataFrame(schema={"line": pl.Int64(), **dict.fromkeys(columns, pl.String())})
        table = pl.concat([empty, *frames]).with_columns(pl.col("Month", "Submission").cast(pl.Int64, strict=False))
        if len(mine) > 1 and table["Month"].has_nulls() and not all(_DATED_NAME.search(names[at]) for at in mine):
            raise Refusal(
                f"The order of the files for MHS{number} cannot be told: they have no UniqMonthID. "
                "Put the year and month, such as 2024-04, in each file's name or folder."
            )
        dates = pl.Series([re.sub(r"\D", "", (_DATED_NAME.search(name) or [""])[0]) for name in names])
        tables[number] = table.sort(
            "Month", "Submission", pl.lit(dates).gather(pl.col("line") // LINES_PER_FILE), "line"
        )
    return Submissions(names, _with_one_set_of_keys(_latest_submissions(tables)), present)


def _number(path: Path) -> str:
    found = re.search(r"MHS[ _]?(\d{3})(?!\d)", path.name, re.IGNORECASE)
    return found[1] if found else ""


def _columns(spec: str) -> Iterator[tuple[str, list[str]]]:
    for term in spec.replace("!", "").split():
        if term in _KEYS:
            yield from zip((term, f"national {term}"), (names.split("/") for names in _KEYS[term]), strict=True)
        else:
            yield re.split("[=/]", term)[0], term.split("=")[-1].split("/")


def _read(path: Path, spec: str, files: Files) -> Iterator[pl.DataFrame]:
    columns = dict(_columns(f"{spec} {_SUBMISSION}"))
    limits.check_file(path)
    with files.open(
        path, [source_column(name) for names in columns.values() for name in names], lambda _: None
    ) as sheet:
        for required in (term for term in spec.split() if term.endswith("!")):
            names = [name for _, names in _columns(required) for name in names]
            if sheet.header.found.keys().isdisjoint(map(source_column, names)):
                raise refusal(path, sheet.header.line, f"the header has no column {' or '.join(names)}.")
        for cells in sheet.batches:
            for line, parse_error in cells.select("line", "parse_error").drop_nulls().iter_rows():
                raise refusal(path, line, f"{parse_error}.")
            yield cells.select(
                "line",
                **{
                    column: pl.coalesce(
                        *(text_of(cells, name) for name in names if source_column(name) in cells.columns),
                        pl.lit(None, pl.String),
                    )
                    for column, names in columns.items()
                },
            )


def _latest_submissions(tables: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """Keep each month's latest submission. It replaces the month whole, so a row that it no longer has is gone."""
    month = [pl.col("Month"), pl.col("Provider").fill_null("")]
    latest = pl.concat(table.select(*month, "Submission").unique() for table in tables.values())
    latest = latest.group_by("Month", "Provider").agg(latest=pl.col("Submission").max())
    return {
        number: table.with_columns(month)
        .join(latest, on=["Month", "Provider"], how="left", maintain_order="left")
        .filter((pl.col("Submission") == pl.col("latest")).fill_null(True))
        .drop("latest", "Submission")
        for number, table in tables.items()
    }


def _with_one_set_of_keys(tables: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """Use the provider's own keys, as its other data does, unless a table lacks them or there are several providers."""
    has_one_provider = tables["001"]["Provider"].n_unique() <= 1
    for key in _KEYS:
        using = {number: table for number, table in tables.items() if key in table.columns}
        local, national = (
            all(table[name].count() for table in using.values() if table.height) for name in (key, f"national {key}")
        )
        if not local and not national:
            raise Refusal(
                f"Some MHSDS tables have only {_KEYS[key][0]} and others only {_KEYS[key][1]}, and so cannot join."
            )
        chosen = key if local and (has_one_provider or not national) else f"national {key}"
        tables |= {
            number: table.with_columns(pl.col(chosen).alias(key)).drop(f"national {key}")
            for number, table in using.items()
        }
    return {number: table.drop("Provider") for number, table in tables.items()}
