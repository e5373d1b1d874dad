"""Coded diagnoses. Most patients never get one, whatever their hidden group."""

import numpy as np
import polars as pl

from mhmodels.simulate.course import IllnessCourse
from mhmodels.simulate.draws import EMPTY, Rng, happens, pick_by
from mhmodels.simulate.groups import GROUPS, by_group, code_shares
from mhmodels.simulate.timeline import DAY, NEVER, WEEK, office_time

_SELF_HARM = "X60:9 X61:9 X62:3 X63 X64:4 X65:2 X66 X67 X68 X69 X70:2 X71 X76 X78:9 X79 X80 X81 X82 X83 X84:2"
_PHYSICAL = "I10:6 E11.9:5 E66.9:4 J45.9:4 E78.0:3 E03.9:2 J44.9:2 G40.9:2 K70.3 I25.9 M79.7 B18.2 G20 N18.3"
_UNSPECIFIED = "F99:3 Z03.2:2 Z91.5:2 Z59.0 R45.8"
_CODED_AFTER = np.array([0.4, 0.75, 0.95])  # by the episode's pathway


def draw_diagnoses(rng: Rng, course: IllnessCourse, referrals: pl.DataFrame, contacts: pl.DataFrame) -> pl.DataFrame:
    cohort, timeline = course.cohort, course.timeline
    taken_on = referrals.filter("coordinated")
    reviews = contacts.filter(pl.col("kind") == "review", pl.col("attendance") == "attended")
    occasions = pl.concat(
        [
            course.episodes.select(
                "patient", day="end_day", chance=_CODED_AFTER[course.episodes["pathway"].to_numpy()]
            ),
            taken_on.select("patient", day=pl.col("at") // DAY + rng.integers(7, 60, len(taken_on)), chance=0.4),
            reviews.select("patient", day=pl.col("at") // DAY, chance=0.08),
        ]
    )
    ever_coded = happens(rng, by_group(lambda g: g.coded)[cohort.group])
    occasions = occasions.filter(
        happens(rng, occasions["chance"].to_numpy()) & ever_coded[occasions["patient"].to_numpy()]
    )
    occasions = occasions.sort("patient", "day", maintain_order=True)
    patient, day = occasions["patient"].to_numpy(), timeline.working_day_from(occasions["day"].to_numpy() + 1)
    size, others = len(patient), len(GROUPS)

    # A code is for the main group, the second, a mistaken one, self-harm, a physical illness or nothing specific.
    first = occasions["patient"].is_first_distinct().to_numpy()
    about = np.where(
        first,
        rng.choice(6, size, p=[0.93, 0.03, 0.025, 0, 0, 0.015]),
        rng.choice(6, size, p=[0.42, 0.3, 0.03, 0.1, 0.13, 0.02]),
    )
    mistaken = rng.choice(cohort.group, size)
    listing = np.choose(
        about, [cohort.group[patient], cohort.second_group[patient], mistaken, others, others + 1, others + 2]
    )
    listings = [*(group.icd10 for group in GROUPS), _SELF_HARM, _PHYSICAL, _UNSPECIFIED]
    icd10 = pick_by(rng, listing, [code_shares(each) for each in listings])
    icd9 = pick_by(rng, np.minimum(listing, others - 1), [code_shares(group.icd9) for group in GROUPS])
    old = (listing < others) & happens(rng, np.where(day * DAY < timeline.cut_off // 5, 0.08, 0.002))
    code = icd9.zip_with(pl.Series(old), icd10)
    code = code.str.replace(".", "", literal=True).zip_with(pl.Series(rng.random(size) < 0.35), code)

    ends = happens(rng, np.choose(about, [0.12, 0.2, 0.8, 0.7, 0.05, 0.7]))
    ended_day = timeline.working_day_from(day + 1 + rng.lognormal(5.5, 0.9, size).astype(np.int64))
    return pl.DataFrame(
        {
            "patient": patient,
            "at": office_time(rng, day),
            "until": np.where(ends, office_time(rng, ended_day), NEVER * WEEK),
            "code": code,
            "system": pick_by(rng, old, [{"icd10": 85, EMPTY: 15}, {"icd9": 1}]),
        }
    )
