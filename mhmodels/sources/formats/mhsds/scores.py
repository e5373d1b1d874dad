"""The scores of assessments, and the observations made at contacts."""

from collections.abc import Iterable, Iterator

import polars as pl

from mhmodels.sources.formats.adapter import left_join
from mhmodels.sources.formats.mhsds.referrals import Referrals
from mhmodels.sources.formats.mhsds.submissions import Submissions, latest

# The SNOMED CT ids of the twelve items of HoNOS for working-age adults.
_HONOS = (
    *("979641000000103", "979651000000100", "979661000000102", "979671000000109", "979681000000106", "979691000000108"),
    *("979701000000108", "979711000000105", "979721000000104", "979731000000102", "979741000000106", "979751000000109"),
)


def read_scores(read: Submissions, referrals: Referrals) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The scores and the observations, each with its `Patient` and `AssessmentDate`."""

    def among(batches: Iterable[pl.DataFrame], key: str, keys: pl.Series) -> Iterator[pl.DataFrame]:
        return (batch.filter(pl.col(key).is_in(keys.implode())) for batch in batches)

    of_activities = latest(read.rows("607"), "Activity", "CodedAssToolType")
    is_wanted = pl.col("Activity").is_in(of_activities["Activity"].implode()) | pl.col("Observation").is_not_null()
    activities = latest((batch.filter(is_wanted) for batch in read.rows("202")), "Activity")
    contacts = pl.concat(among(referrals.contacts, "Contact", activities["Contact"]))
    activities = left_join(activities, contacts.select("Contact", "Patient", AssessmentDate="CareContDate"), "Contact")
    places = (
        (latest(read.rows("606"), "Referral", "AssessmentDate", "CodedAssToolType"), referrals.patients, "Referral"),
        (of_activities, activities.select("Activity", "Patient", "AssessmentDate"), "Activity"),
        (
            latest(read.rows("802"), "Cluster", "CodedAssToolType"),
            latest(read.rows("801"), "Cluster").select("Cluster", "Patient", "AssessmentDate"),
            "Cluster",
        ),
    )
    kept = ("line", "Patient", read.adapter.days("AssessmentDate"))
    scores = pl.concat(
        left_join(rows, other, key).select(*kept, "CodedAssToolType", "PersScore") for rows, other, key in places
    )
    return scores, activities.drop_nulls("Observation").select(*kept, "Observation", "Value")


def honos(scores: pl.DataFrame) -> pl.DataFrame:
    """Pivot HoNOS from a row for each item to a row for each patient and day."""
    return (
        scores.filter(is_honos())
        .group_by("Patient", "AssessmentDate", maintain_order=True)
        .agg(
            pl.col("line").last(),
            **{
                f"honos_{item}": pl.col("PersScore").filter(pl.col("CodedAssToolType") == code).last()
                for item, code in enumerate(_HONOS, 1)
            },
        )
    )


def is_honos() -> pl.Expr:
    return pl.col("CodedAssToolType").is_in(_HONOS).fill_null(False)
