"""The tables of MHSDS submissions, under one set of names and keys, with each month's last submission alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from pathlib import Path

import polars as pl

from mhmodels.core import Refusal
from mhmodels.sources.formats.adapter import Adapter, as_date, left_join
from mhmodels.sources.mapping.files import ROWS_PER_BATCH
from mhmodels.sources.mapping.reading import read_columns
from mhmodels.sources.readers.formats import is_readable
from mhmodels.sources.readers.table import LINES_PER_FILE, Origin, refusal

# Each key's names in a provider's own files, and in a national extract.
_KEYS = {
    "Patient": ("LocalPatientId", "Person_ID"),
    "Referral": ("ServiceRequestId", "UniqServReqID"),
    "Team": (
        "OtherCareProfTeamLocalID/CareProfTeamLocalID",
        "UniqOtherCareProfTeamLocalID/UniqCareProfTeamLocalID/UniqCareProfTeamID",
    ),
    "Contact": ("CareContactId", "UniqCareContID"),
    "Activity": ("CareActId", "UniqCareActID"),
    "Spell": ("HospProvSpellID/HospProvSpellNum", "UniqHospProvSpellID/UniqHospProvSpellNum"),
    "Period": ("MHActLegalStatusClassPeriodId", "UniqMHActEpisodeID"),
    "Cluster": ("ClustId", "UniqClustID"),
}
_DIAGNOSIS = "Referral! DiagSchemeInUse! DiagnosisDate=CodedDiagTimestamp/DiagDate/CodedProvDiagTimestamp/ProvDiagDate!"
_SCORE = "CodedAssToolType#! PersScore!"
_COLUMNS = {
    "001": "Patient! NHSNumber Der_Person_ID PersonBirthDate AgeRepPeriodEnd# Gender GenderIDCode EthnicCategory "
    "MaritalStatus PersDeathDate",
    "003": "Patient! Status=AccommodationType/AccommodationStatusCode Settled=SettledAccommodationInd "
    "Date=AccommodationTypeDate/AccommodationStatusDate/AccommodationTypeStartDate!",
    "004": "Patient! Status=EmployStatus! Date=EmployStatusRecDate/EmployStatusStartDate!",
    "006": "Patient! CareProfLocalId StartDateAssCareCoord EndDateAssCareCoord",
    "008": "Patient! CarePlanID CarePlanTypeMH! PlanDate=CarePlanLastUpdateDate/CarePlanCreatDate!",
    "101": "Referral! Patient! ReferralRequestReceivedDate! ReferralRequestReceivedTime SourceOfReferralMH "
    "ClinRespPriorityType Closed=ServDischDate/ReferRejectionDate Team TeamType=ServTeamType",
    "102": "Referral! Team TeamType=ServTeamTypeRefToMH TeamClosed=ReferClosureDate/ReferRejectionDate",
    "902": "Team! TeamType=ServTeamTypeMH!",
    "201": "Contact! Referral! CareContDate! CareContTime AttendStatus/AttendOrDNACode ConsMechanismMH/ConsMediumUsed "
    "PlannedCareContIndicator CareContCancelDate Team",
    "202": "Activity! Contact! Observation=CodeObs/Observation Value=ObsValue",
    "401": "Period! Patient! StartDateMHActLegalStatusClass! EndDateMHActLegalStatusClass "
    "LegalStatusCode/NHSDLegalStatus",
    "403": "Period! StartDate=StartDateMHCondDisch! EndDate=EndDateMHCondDisch EndReason=CondDischEndReason",
    "404": "Period! StartDate=StartDateCommTreatOrd! EndDate=EndDateCommTreatOrd EndReason=CommTreatOrdEndReason",
    "405": "Period! StartDate=StartDateCommTreatOrdRecall! EndDate=EndDateCommTreatOrdRecall EndReason",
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
_SUBMISSION = "Month=UniqMonthID# Submission=UniqSubmissionID# Provider=OrgIDProv"
_HEADER = "Provider=OrgIDProvider/OrgIDProv Start=ReportingPeriodStartDate"
_EXACT = [*_KEYS, *(f"national_{key}" for key in _KEYS), "CodedAssToolType", "Diagnosis"]
_DATED_NAME = re.compile(r"(20\d\d)[-_ ]?(0[1-9]|1[0-2])")


def first_day(month: str | pl.Expr) -> pl.Expr:
    """UniqMonthID counts from April 1900, which is 1. We use 0 for a month that is not stated."""
    number = pl.col(month) if isinstance(month, str) else month
    return pl.when(number > 0).then(pl.date(1900 + (number + 2) // 12, (number + 2) % 12 + 1, 1))


def last_day(month: str | pl.Expr) -> pl.Expr:
    return first_day(month).dt.month_end()


def table_number(path: Path) -> str:
    """From the file's name or, for a shard, its folder's."""
    found = re.findall(r"MHS[ _]?(\d{3})(?!\d)", f"{path.parent.name}/{path.name}", re.IGNORECASE)
    return found[-1] if found else ""


def latest(batches: Iterable[pl.DataFrame], *key: str, keeping: Sequence[str] = ()) -> pl.DataFrame:
    """Each key's last row and its `FirstMonth`, as open rows recur each month. Rows with no key stay, as rejects.

    A later row does not empty the columns that it is `keeping`.
    """

    def folded(frames: list[pl.DataFrame]) -> pl.DataFrame:
        rows = pl.concat(frames).sort("Month", "line")
        rows = rows.with_columns(
            pl.col("FirstMonth").min().over(key), *(pl.col(name).forward_fill().over(key) for name in keeping)
        )
        return rows.filter(pl.struct(key).is_last_distinct() | pl.col(key[0]).is_null())

    held = list[pl.DataFrame]()
    for batch in batches:
        held.append(batch.with_columns(FirstMonth="Month"))
        if sum(map(len, held)) > 3 * held[0].height + 3 * ROWS_PER_BATCH:
            held = [folded(held)]
    return folded(held)


class Submissions:
    def __init__(self, adapter: Adapter) -> None:
        """Read the files that have a table's number in their name, such as MHS001, in the folder or its subfolders."""
        self.adapter, files = adapter, adapter.files
        numbered = {path: table_number(path.relative_to(files.folder)) for path in files.paths if is_readable(path)}
        self._paths = {
            path: number for path, number in sorted(numbered.items(), key=itemgetter(1)) if number in _COLUMNS
        }
        self.files, self.present = tuple(map(files.name_of, files.take([*self._paths]))), set(self._paths.values())
        if missing := sorted({"001", "101"} - self.present):
            raise Refusal(
                f"{files.folder} has no file for MHS{missing[0]}. Each file's name must hold its table's number."
            )
        self._headers = self._read_headers(files.take([path for path, number in numbered.items() if number == "000"]))
        self._seen = list[pl.DataFrame]()  # the submissions in each batch
        self._keys = {number: set[str]() for number in _COLUMNS}  # those that each table fills
        self._spools = {number: adapter.spool(self._read(number)) for number in _COLUMNS}
        seen = pl.concat(self._seen)
        adapter.providers = seen["Provider"].drop_nulls().unique().sort().to_list()
        self.has_several_providers = self._has_several_providers(seen)
        self._provider = pl.col("Provider").fill_null(next(iter(adapter.providers), ""))
        self.months = seen.group_by(self._provider, "Month").agg(LastSubmission=pl.col("Submission").max())
        self._chosen = {key: self._choose(key) for key in _KEYS}

    def rows(self, number: str) -> Iterator[pl.DataFrame]:
        """A month's latest submission replaces it whole, so a row that it no longer has is gone."""
        months = self.months.with_columns(LastMonth=pl.col("Month").max().over("Provider"))
        for batch in self._spools[number]:
            batch = left_join(batch.with_columns(self._provider), months, "Provider", "Month")
            batch = batch.filter((pl.col("Submission") == pl.col("LastSubmission")).fill_null(True))
            if number == "001":
                batch = batch.with_columns(
                    LocalId=pl.col("Provider") + " " + pl.col("Patient"), Person="national_Patient"
                )
            keys = (chosen.alias(key) for key, chosen in self._chosen.items() if key in batch)
            yield batch.with_columns(keys).drop("^national_.*$", "LastSubmission", "Submission", "Provider")

    def ended(self, rows: pl.DataFrame, end: str, noun: str) -> pl.DataFrame:
        """A row that its provider has stopped submitting ends with the last month in which it came."""
        rows = rows.with_columns(self.adapter.days(end))
        stopped = pl.when(pl.col("Month") < pl.col("LastMonth"), pl.col(end).is_null()).then(last_day("Month"))
        self.adapter.remarks[stopped_remark(noun)] += rows.select(stopped.count()).item()
        return rows.with_columns(pl.col(end).fill_null(stopped.cast(pl.String)))

    def _read_headers(self, paths: Sequence[Path]) -> dict[Path, tuple[str | None, int | None]]:
        """The provider and month of each folder that holds one submission, from its MHS000."""
        found = dict[Path, set[tuple[str | None, int | None]]]()
        for path in paths:
            start = as_date(self.adapter.days("Start"))
            rows = pl.concat(read_columns(self.adapter.files, [path], _HEADER))
            found.setdefault(path.parent, set()).update(
                rows.select("Provider", _month(start.dt.year(), start.dt.month())).rows()
            )
        return {folder: headers.pop() for folder, headers in found.items() if len(headers) == 1}

    def _read(self, number: str) -> Iterator[pl.DataFrame]:
        spec = " ".join([*map(_with_both_keys, _COLUMNS[number].split()), _SUBMISSION])
        paths, first = (
            [path for path, table in self._paths.items() if table == number],
            sum(table < number for table in self._paths.values()),
        )
        stated = pl.DataFrame(list(map(self._stated, paths)), {"Provider": pl.String, "Month": pl.Int64}, orient="row")
        for batch in read_columns(self.adapter.files, paths, spec, first=first, exact=_EXACT):
            for line in batch.filter(~pl.col("Month").str.contains("^1[0-9]{3}$"))["line"]:
                raise refusal(Origin(self.files), line, "UniqMonthID is not a month's number, such as 1489.")
            batch = batch.with_columns(pl.col("Month", "Submission").cast(pl.Int64, strict=False))
            batch = batch.with_columns(
                pl.col(own.name).fill_null(own) for own in stated[batch["line"] // LINES_PER_FILE - first]
            )
            if len(paths) > 1 and batch["Month"].has_nulls():
                raise Refusal(
                    f"The order of the files for MHS{number} cannot be told: they have no UniqMonthID. "
                    "Put the year and month, such as 2024-04, in each file's name or folder."
                )
            batch = batch.with_columns(pl.col("Month").fill_null(0))
            self._keys[number] |= {name for name in _EXACT if name in batch and batch[name].count()}
            self._seen.append(
                batch.select("Provider", "Month", "Submission").unique().with_columns(table=pl.lit(number))
            )
            yield batch.drop("^either_.*$")

    def _stated(self, path: Path) -> tuple[str | None, int | None]:
        provider, month = self._headers.get(path.parent, (None, None))
        named = _DATED_NAME.search(re.sub(r"part-\d+-[-\da-f]+", "", self.adapter.files.name_of(path)))
        return provider, month or (named and _month(int(named[1]), int(named[2])))

    def _has_several_providers(self, seen: pl.DataFrame) -> bool:
        adapter = self.adapter
        query = "select array(select jsonb_array_elements_text(report::jsonb -> 'providers') from ops.loads)"
        earlier = set(adapter.connection.value(query) if adapter.manifest.delta else ())
        several = len(earlier | set(adapter.providers)) > 1
        if several and len(earlier) == 1:
            raise Refusal(
                "This delta brings a second provider, whose local ids could clash with the stored ones. "
                "Load all the months of all providers together, with --restate."
            )
        for number in seen.filter(pl.col("Provider").is_null())["table"] if several else ():
            raise Refusal(f"There are several providers, and some rows of MHS{number} name none. Add OrgIDProv.")
        return several

    def _choose(self, key: str) -> pl.Expr:
        """A provider's own keys, as its other data has, unless a table lacks them or there are several providers."""
        both = key, f"national_{key}"
        local, national = (all(name in filled for filled in self._keys.values() if filled & {*both}) for name in both)
        if not local and not national:
            raise Refusal(
                f"Some MHSDS tables have only {_KEYS[key][0]} and others only {_KEYS[key][1]}, and so cannot join."
            )
        if local and not self.has_several_providers:
            return pl.col(key)
        return pl.col(both[1]) if national else pl.col("Provider") + pl.col(key)  # which is how national keys are made


def stopped_remark(noun: str) -> str:
    return f"{noun} that are no longer submitted, ended with their last month"


def _month[T: (int, pl.Expr)](year: T, month: T) -> T:
    return (year - 1900) * 12 + month - 3


def _with_both_keys(term: str) -> str:
    if (key := term.rstrip("!")) not in _KEYS:
        return term
    local, national = _KEYS[key]
    return f"{key}={local} national_{key}={national}" + f" either_{key}={local}/{national}!" * term.endswith("!")
