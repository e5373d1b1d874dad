"""Which encounters get a note, and what its author could see."""

import numpy as np
import polars as pl

from mhmodels.simulate.course import IllnessCourse
from mhmodels.simulate.draws import Rng, happens, sometimes_empty
from mhmodels.simulate.timeline import DAY, HOUR, WEEK, office_time
from mhmodels.simulate.wording.compose import compose
from mhmodels.simulate.wording.phrasebook import STYLES

_KIND_BY_OCCASION = {
    "face_to_face": "progress",
    "video": "progress",
    "group": "progress",
    "telephone": "telephone",
    "carer": "carer",
    "review": "review",
    "dna": "admin",
    "admin": "admin",
    "crisis_assessment": "assessment",
    "home_treatment": "crisis",
    "ward": "ward",
}


def draw_notes(
    rng: Rng, course: IllnessCourse, contacts: pl.DataFrame, crisis_events: pl.DataFrame, referrals: pl.DataFrame
) -> pl.DataFrame:
    """Notes without their text, in order of patient and time."""
    kind, timeline = pl.col("kind"), course.timeline
    from_contacts = contacts.filter(pl.col("attendance") != "cancelled").select(
        "patient",
        "at",
        occasion=pl.when(pl.col("attendance") == "dna")
        .then(pl.lit("dna"))
        .otherwise(kind.fill_null("other").replace("other", "admin")),
        chance=pl.when(kind == "review").then(0.85).otherwise(0.53),
    )
    from_crises = crisis_events.select(
        "patient",
        "at",
        occasion=pl.when("opening")
        .then(pl.lit("crisis_assessment"))
        .when("on_ward")
        .then(pl.lit("ward"))
        .otherwise(pl.lit("home_treatment")),
        chance=pl.when("opening").then(0.9).otherwise(0.07),
    )
    letter_day = timeline.working_day_from(referrals["at"].to_numpy() // DAY + 1)
    letters = referrals.select("patient", at=office_time(rng, letter_day), occasion=pl.lit("admin"), chance=0.2)

    notes = pl.concat([from_contacts, from_crises, letters])
    notes = notes.filter(happens(rng, notes["chance"].to_numpy()))
    notes = notes.with_columns(
        week=pl.col("at") // WEEK, at=pl.col("at") + rng.integers(5 * 60, 2 * HOUR, len(notes))
    ).filter(pl.col("week") >= 0, pl.col("at") < timeline.cut_off)
    return notes.with_columns(
        kind=sometimes_empty(rng, notes["occasion"].replace_strict(_KIND_BY_OCCASION, return_dtype=pl.String), 0.02),
        restricted=sometimes_empty(rng, rng.random(len(notes)) < 0.015, 0.03),
    ).sort("patient", "at", maintain_order=True)


def write_texts(rng: Rng, course: IllnessCourse, notes: pl.DataFrame, *, informative: bool) -> pl.Series:
    cohort, size = course.cohort, len(notes)
    patient, occasion = notes["patient"].to_numpy(), notes["occasion"]
    severity = course.severity(notes["week"].to_numpy(), patient)
    settling = 0.8 * occasion.is_in(["ward", "home_treatment"]).to_numpy()
    # Most of a patient's notes are by the same author, who changes about once a year.
    usual_style = rng.integers(0, len(STYLES), (len(cohort), 8))[patient, notes["week"].to_numpy() // 60 % 8]
    texts = compose(
        rng,
        pl.DataFrame(
            {
                "patient": patient,
                "occasion": occasion,
                "sex": cohort.demographics["sex"].gather(patient),
                "group": cohort.group[patient],
                "second_group": cohort.second_group[patient],
                "severity": severity - settling + cohort.rater_bias[patient] + rng.normal(0, 0.5, size),
                "style": np.where(rng.random(size) < 0.6, usual_style, rng.integers(0, len(STYLES), size)),
            }
        ),
    )
    # Shuffled, the texts stay realistic and carry no signal about the patient or the week.
    return texts if informative else texts.gather(rng.permutation(size))
