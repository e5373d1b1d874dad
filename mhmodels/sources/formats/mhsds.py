"""Joins MHSDS tables into those that mhsds.yml maps: the latest version of each row, with its patient and team."""

from pathlib import Path

import polars as pl

from mhmodels.sources.formats.mhsds_tables import read_submissions
from mhmodels.sources.mapping.files import Files, JoinedTable
from mhmodels.sources.parsing import times

# The SNOMED CT ids of the twelve items of HoNOS for working-age adults.
_HONOS = (
    *("979641000000103", "979651000000100", "979661000000102", "979671000000109", "979681000000106", "979691000000108"),
    *("979701000000108", "979711000000105", "979721000000104", "979731000000102", "979741000000106", "979751000000109"),
)
Tables = dict[str, pl.DataFrame]


def prepare_mhsds(folder: Path, files: Files) -> dict[str, JoinedTable]:
    read = read_submissions(folder, files)
    tables = read.tables
    patients, referrals = _latest(tables["101"], "Referral").select("Referral", "Patient"), _referrals(tables)
    contacts = _join(_contacts(tables, referrals), patients, "Referral")
    wards = _earliest_first(tables["502"], "StartDateWardStay").unique("Spell", keep="first")
    spells = _join(_latest(tables["501"], "Spell"), wards.select("Spell", "MHAdmittedPatientClass"), "Spell")
    diagnoses = pl.concat(tables[number] for number in ("603", "604", "605")).with_columns(_day("DiagnosisDate"))
    plans = tables["008"].with_columns(_day("PlanDate"))
    made = {
        "MHS001 people": ("001", _people(tables["001"])),
        "MHS101 referrals": ("101", referrals),
        "MHS201 contacts": ("101", contacts),
        "MHS501 spells": ("501", _join(spells, patients, "Referral")),
        "MHS60x diagnoses": (
            "603 604 605",
            _join(_latest(diagnoses, "Referral", "Diagnosis", "DiagnosisDate"), patients, "Referral"),
        ),
        "MHS401 periods": ("401", _latest(tables["401"], "Period")),
        "MHS008 plans": ("008", _latest(plans, "Patient", "CarePlanID", "PlanDate")),
        "HoNOS assessments": ("606 607 802", _honos(tables, patients, contacts)),
    }
    return {
        name: JoinedTable(name, rows, read.files)
        for name, (numbers, rows) in made.items()
        if not read.present.isdisjoint(numbers.split())
    }


def _latest(table: pl.DataFrame, *key: str) -> pl.DataFrame:
    """Keep each key's last row, as open referrals and spells recur each month. Rows with no key stay, as rejects."""
    return table.filter(pl.struct(key).is_last_distinct() | pl.col(key[0]).is_null())


def _join(rows: pl.DataFrame, other: pl.DataFrame, *key: str) -> pl.DataFrame:
    return rows.join(other, on=key, how="left", maintain_order="left")


def _day(name: str) -> pl.Expr:
    """A column as ISO dates, so that two spellings make one key. A timestamp's date is taken as written."""

    def iso(cells: pl.Series) -> pl.Series:
        days = times.read_times(cells.str.replace(r"[T ]\d\d?:\d\d.*$", ""), "UTC", 2099)
        return days.dt.to_string("%Y-%m-%d").fill_null(cells)

    return pl.col(name).map_batches(iso, pl.String)


def _earliest_first(table: pl.DataFrame, name: str) -> pl.DataFrame:
    return table.reverse().sort(_day(name), nulls_last=True, maintain_order=True)


def _people(rows: pl.DataFrame) -> pl.DataFrame:
    """People's latest rows, keeping any death. A national extract has only an age, and its month 1 is April 1900."""
    month = pl.col("Month") + 2 - 6 - 12 * pl.col("AgeRepPeriodEnd").cast(pl.Int64, strict=False)
    born = pl.format("{}-{}-28", 1900 + month // 12, month % 12 + 1)
    rows = rows.with_columns(
        pl.col("PersonBirthDate").fill_null(born), pl.col("PersDeathDate").forward_fill().over("Patient")
    )
    return _latest(rows, "Patient")


def _referrals(tables: Tables) -> pl.DataFrame:
    """A row for each referral and team. In v5 every team is in MHS102. In v6 the main one is on the referral."""
    referrals, named = _latest(tables["101"], "Referral"), pl.any_horizontal(pl.col("Team", "TeamType").is_not_null())
    teams = pl.concat([referrals.filter(named), tables["102"]], how="diagonal").select(
        "Referral", "Team", "TeamType", "TeamClosed"
    )
    teams = _with_team_types(teams, tables).with_columns(pl.col("Team").fill_null(pl.col("TeamType")))
    teams = teams.group_by("Referral", "Team", maintain_order=True).agg(
        pl.col("TeamType").drop_nulls().last(), pl.col("TeamClosed").last()
    )
    assigned = _latest(tables["006"], "Patient", "CareProfLocalId", "StartDateAssCareCoord")
    coordinators = _latest(assigned.filter(pl.col("EndDateAssCareCoord").is_null()), "Patient")
    rows = _join(referrals.drop("Team", "TeamType"), teams, "Referral")
    rows = _join(rows, coordinators.select("Patient", "CareProfLocalId"), "Patient")
    return rows.with_columns(EndDate=pl.min_horizontal(_day("TeamClosed"), _day("Closed")))


def _with_team_types(rows: pl.DataFrame, tables: Tables) -> pl.DataFrame:
    known = _latest(tables["902"], "Team").select("Team", known="TeamType")
    return _join(rows, known, "Team").with_columns(pl.coalesce("TeamType", "known")).drop("known")


def _contacts(tables: Tables, referrals: pl.DataFrame) -> pl.DataFrame:
    """Contacts with their team type: that of the team named, or else of the referral's main or first team."""
    rows = _join(
        _latest(tables["201"], "Contact"), referrals.select("Referral", "Team", "TeamType"), "Referral", "Team"
    )
    main = referrals.unique("Referral", keep="first").select("Referral", main="TeamType")
    return _join(_with_team_types(rows, tables), main, "Referral").with_columns(pl.coalesce("TeamType", "main"))


def _honos(tables: Tables, patients: pl.DataFrame, contacts: pl.DataFrame) -> pl.DataFrame:
    """Pivot HoNOS from a row for each item to a row for each patient and day."""
    activities = _join(_latest(tables["202"], "Activity"), contacts, "Contact")
    places = (
        (tables["606"], patients, "Referral"),
        (tables["607"], activities.select("Activity", "Patient", AssessmentDate="CareContDate"), "Activity"),
        (tables["802"], _latest(tables["801"], "Cluster").select("Cluster", "Patient", "AssessmentDate"), "Cluster"),
    )
    kept = ("line", "Patient", _day("AssessmentDate"), "CodedAssToolType", "PersScore")
    items = pl.concat(
        _join(rows.filter(pl.col("CodedAssToolType").is_in(_HONOS)), other, key).select(kept)
        for rows, other, key in places
    )
    score = pl.col("PersScore").replace(["888", "999"], None)
    return items.group_by("Patient", "AssessmentDate", maintain_order=True).agg(
        pl.col("line").last(),
        **{
            f"honos_{item}": score.filter(pl.col("CodedAssToolType") == code).last()
            for item, code in enumerate(_HONOS, 1)
        },
    )
