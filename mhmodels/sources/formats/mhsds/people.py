"""One row for each patient's record, and which records are one person."""

import numpy as np
import polars as pl

from mhmodels.sources.contract import PATIENTS
from mhmodels.sources.formats.adapter import left_join
from mhmodels.sources.formats.mhsds.submissions import Submissions, first_day, latest

_LINKS = ("LocalId", "Person", "Der_Person_ID", "NHSNumber")


def read_people(read: Submissions) -> pl.DataFrame:
    """People's latest rows, keeping any death. A national extract has only an age, which is taken as its middle."""
    born = first_day(pl.col("Month") - 6 - 12 * pl.col("AgeRepPeriodEnd").cast(pl.Int64, strict=False))
    records = latest(read.rows("001"), "Patient", *_LINKS, keeping=["PersDeathDate"])
    people = latest([records], "Patient", keeping=["PersDeathDate"])
    people = people.with_columns(pl.col("PersonBirthDate").fill_null(born.dt.to_string("%Y-%m-28")))
    stored = read.adapter.stored(PATIENTS, "merged_into is not null").select(
        Patient="patient_id", MergedInto="merged_into"
    )
    people = left_join(left_join(people, stored, "Patient"), _persons(read, records), "Patient")
    survivors = people.filter(pl.col("MergedInto").is_null(), pl.col("person").is_not_null()).sort("Month", "Patient")
    people = left_join(people, survivors.group_by("person").agg(survivor=pl.last("Patient")), "person")
    other = pl.when(pl.col("survivor") != pl.col("Patient")).then("survivor")
    return people.with_columns(pl.col("MergedInto").fill_null(other)).drop("person", "survivor", *_LINKS)


def _persons(read: Submissions, records: pl.DataFrame) -> pl.DataFrame:
    """Numbers the records that share a provider's id, a national id, or an NHS number and a birth date."""
    number = pl.col("NHSNumber").str.replace_all(r"[ -]", "")
    is_real = number.str.contains(r"^\d{10}$") & (number.str.strip_chars(number.str.head(1)) != "")
    links = (
        records.with_columns(NHSNumber=pl.when(is_real).then(number + read.adapter.days("PersonBirthDate")))
        .unpivot(_LINKS, index="Patient")
        .drop_nulls()
        .unique()
        .filter(pl.len().over("variable", "value") > 1)
    )
    if links.is_empty():
        return links.select("Patient", person=pl.lit(0, pl.Int32)).clear()
    from scipy.sparse import coo_array, csgraph  # slow to import, and most loads have no use for it

    nodes = links.select("Patient", "variable", "value", own=pl.col("Patient").rank("dense"))
    own, first = nodes.select("own", first=pl.col("own").min().over("variable", "value")).to_numpy().T
    _, persons = csgraph.connected_components(coo_array((np.ones(len(own)), (own, first)), shape=(own.max() + 1,) * 2))
    return nodes.select("Patient", person=persons[own]).unique()
