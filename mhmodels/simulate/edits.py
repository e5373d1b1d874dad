"""Edits that staff make after the event. Each gives a row a later version, under the same id."""

import numpy as np
import polars as pl

from mhmodels.simulate.course import IllnessCourse
from mhmodels.simulate.draws import Rng
from mhmodels.simulate.timeline import DAY, HOUR, WEEK, office_time

_MARKED_LATE = 0.2  # of missed appointments
_REVISED = 0.25  # of crises, whose last risk form is revised if it is under 26 weeks old
_RAISED = 0.15  # of crises, whose last referral is made urgent if it is open and routine


def edit(rng: Rng, table: str, rows: pl.DataFrame, course: IllnessCourse) -> pl.DataFrame:
    """Add the edits made before the cut-off to a table's entered rows."""
    if table not in _EDITS:
        return rows
    versions = _EDITS[table](rng, rows, course).filter(pl.col("recorded_at") < course.timeline.cut_off)
    return versions.sort("recorded_at", maintain_order=True)


def _mark_missed(rng: Rng, contacts: pl.DataFrame, course: IllnessCourse) -> pl.DataFrame:
    """Some missed appointments have no outcome until the diary is tidied, days or weeks later."""
    is_late = contacts["attendance"].eq_missing("dna") & pl.Series(rng.random(len(contacts)) < _MARKED_LATE)
    marked = contacts.filter(is_late)
    day = marked["recorded_at"].to_numpy() // DAY + 1 + rng.lognormal(2.2, 0.8, len(marked)).astype(np.int64)
    marked = marked.with_columns(recorded_at=office_time(rng, course.timeline.working_day_from(day)))
    return pl.concat([contacts.with_columns(attendance=pl.when(~is_late).then("attendance")), marked])


def _revise_risks(rng: Rng, forms: pl.DataFrame, course: IllnessCourse) -> pl.DataFrame:
    """After a crisis, staff may tick a risk on the last form instead of filling in a new one."""
    revised = _last_before_crisis(rng, forms, course, _REVISED).filter(pl.col("edited_at") - pl.col("at") < 26 * WEEK)
    risks = ["suicide", "self_harm", "self_neglect"]
    chosen = pl.Series(rng.choice(risks, len(revised)), dtype=pl.String)
    ticked = (pl.when(chosen == risk).then(True).otherwise(risk).alias(risk) for risk in risks)
    return pl.concat([forms, revised.with_columns(*ticked, recorded_at="edited_at").drop("edited_at")])


def _raise_priorities(rng: Rng, referrals: pl.DataFrame, course: IllnessCourse) -> pl.DataFrame:
    """After a crisis, a routine referral may be made urgent. It is still so when it is closed."""
    closed = referrals.filter(pl.col("until").is_not_null()).select("id", closed_at="recorded_at")
    opened = referrals.filter(pl.col("until").is_null(), priority="routine")
    raised = _last_before_crisis(rng, opened, course, _RAISED).join(closed, on="id", how="left", maintain_order="left")
    raised = raised.filter(pl.col("closed_at").is_null() | (pl.col("edited_at") < pl.col("closed_at")))
    is_raised = pl.col("id").is_in(raised["id"].implode()) & pl.col("until").is_not_null()
    return pl.concat(
        [
            referrals.with_columns(priority=pl.when(is_raised).then(pl.lit("urgent")).otherwise("priority")),
            raised.with_columns(priority=pl.lit("urgent"), recorded_at="edited_at").select(referrals.columns),
        ]
    )


def _last_before_crisis(rng: Rng, rows: pl.DataFrame, course: IllnessCourse, share: float) -> pl.DataFrame:
    """For a share of crises, the patient's last row before it, with an `edited_at` in the three days after."""
    crises = course.episodes.filter(rng.random(len(course.episodes)) < share).select("patient", onset="at")
    crises = crises.with_columns(edited_at=pl.col("onset") + rng.integers(HOUR, 3 * DAY, len(crises)))
    found = crises.cast({"patient": rows["patient"].dtype}).sort("onset", maintain_order=True)
    found = found.join_asof(rows, left_on="onset", right_on="recorded_at", by="patient", check_sortedness=False)
    found = found.filter(pl.col("edited_at") < pl.col("died_at")).unique("id", keep="first", maintain_order=True)
    return found.select(*rows.columns, "edited_at")


_EDITS = {"contacts": _mark_missed, "risk_assessments": _revise_risks, "referrals": _raise_priorities}
