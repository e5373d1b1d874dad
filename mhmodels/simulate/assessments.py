"""Risk assessments, HoNOS scores and crisis plans. Staff complete them when they see a patient."""

import numpy as np
import polars as pl

from mhmodels.simulate.course import BRIEF, IllnessCourse
from mhmodels.simulate.draws import Floats, Ints, Rng, happens, sometimes_empty
from mhmodels.simulate.groups import GROUPS, by_group
from mhmodels.simulate.timeline import WEEK, office_time

# risk: (log odds of "yes" when well, rise for each step of severity)
RISKS = {
    "suicide": (-2.9, 0.85),
    "self_harm": (-2.8, 0.7),
    "self_neglect": (-2.8, 0.6),
    "substance_misuse": (-2.4, 0.3),
    "violence": (-3.3, 0.5),
    "forensic": (-3.4, 0.1),
    "to_children": (-4.0, 0.25),
    "absconding": (-4.8, 0.6),
    "physical_health": (-1.9, 0.15),
    "accident": (-3.3, 0.25),
    "from_others": (-2.7, 0.25),
}
# factor: (highest score, log odds of each point when well, rise for each step of severity)
FACTORS = {
    "emotional": (12, -1.7, 0.55),
    "personal": (16, -2.3, 0.25),
    "social": (16, -2.0, 0.3),
    "severe_disturbance": (8, -2.9, 0.65),
}


def _chance(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-log_odds))


def _occasions(
    rng: Rng, course: IllnessCourse, contacts: pl.DataFrame, *, at_onset: float, at_end: float, at_contact: float
) -> tuple[Ints, Ints, Floats]:
    """Draw assessments' patients, times and perceived severity. The arguments are the chances at each occasion."""
    seen = contacts.filter(
        pl.col("attendance") == "attended", pl.col("kind").is_in(["face_to_face", "review", "video"])
    )
    severity = course.severity(seen["at"].to_numpy() // WEEK, seen["patient"].to_numpy())
    prompted = np.where(seen["kind"].to_numpy() == "review", 3, 1) * np.exp(0.3 * severity)
    treated = course.episodes.filter(pl.col("pathway") != BRIEF)
    treated = treated.with_columns(
        at=np.maximum(office_time(rng, treated["end_day"].to_numpy()), treated["at"].to_numpy())
    )
    parts = [
        course.episodes.filter(rng.random(len(course.episodes)) < at_onset).with_columns(recovery=0.0),
        treated.filter(rng.random(len(treated)) < at_end).with_columns(recovery=1.5),
        seen.filter(happens(rng, at_contact * prompted)).with_columns(recovery=0.0),
    ]
    chosen = pl.concat(part.select("patient", "at", "recovery") for part in parts)
    chosen = chosen.filter(pl.col("at") < course.timeline.weeks * WEEK)
    patient, at, recovery = (column.to_numpy() for column in chosen)
    seems = course.severity(at // WEEK, patient) - recovery + course.cohort.rater_bias[patient]
    return patient, at, seems + rng.normal(0, 0.5, len(at))


def draw_risk_assessments(rng: Rng, course: IllnessCourse, contacts: pl.DataFrame) -> pl.DataFrame:
    cohort = course.cohort
    patient, at, severity = _occasions(rng, course, contacts, at_onset=0.75, at_end=0.5, at_contact=0.08)
    answers = {}
    for risk, (when_well, rise) in RISKS.items():
        from_group = np.array([group.risks.get(risk, 0) for group in GROUPS])
        lasting = np.maximum(from_group[cohort.group], 0.8 * from_group[cohort.second_group])
        lasting += rng.normal(0, 1.1, len(cohort))
        yes = happens(rng, _chance(when_well + lasting[patient] + rise * severity))
        answers[risk] = sometimes_empty(rng, yes, 0.05)
    return pl.DataFrame({"patient": patient, "at": at} | answers)


def draw_wellbeing_assessments(rng: Rng, course: IllnessCourse, contacts: pl.DataFrame) -> pl.DataFrame:
    cohort = course.cohort
    patient, at, severity = _occasions(rng, course, contacts, at_onset=0.4, at_end=0.45, at_contact=0.065)
    lasting = by_group(lambda g: g.honos)[cohort.group] + rng.normal(0, 0.45, (len(cohort), len(FACTORS)))
    scores = {
        factor: sometimes_empty(
            rng, rng.binomial(top, _chance(when_well + lasting[patient, n] + rise * severity)), 0.02
        )
        for n, (factor, (top, when_well, rise)) in enumerate(FACTORS.items())
    }
    return pl.DataFrame({"patient": patient, "at": at} | scores)


def draw_crisis_plans(rng: Rng, course: IllnessCourse, contacts: pl.DataFrame) -> pl.DataFrame:
    patient, at, _ = _occasions(rng, course, contacts, at_onset=0.08, at_end=0.55, at_contact=0.022)
    return pl.DataFrame({"patient": patient, "at": at})
