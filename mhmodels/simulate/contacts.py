"""Community contacts: planned appointments, unplanned calls, and follow-up after a ward."""

import numpy as np
import polars as pl

from mhmodels.simulate.caseload import Caseload
from mhmodels.simulate.course import IllnessCourse
from mhmodels.simulate.draws import EMPTY, Flags, Ints, Rng, Shares, happens, pick, pick_by, sometimes_empty
from mhmodels.simulate.timeline import DAY, WEEK, crisis_time, office_time

_PLANNED = {"face_to_face": 58, "telephone": 17, "video": 5, "group": 5, "carer": 2, "review": 10, "other": 2, EMPTY: 1}
_UNPLANNED = {"telephone": 62, "face_to_face": 19, "carer": 13, "other": 5, EMPTY: 1}
_UNPLANNED_BY_WITHDRAWN: list[Shares] = [_UNPLANNED, _UNPLANNED | {"carer": 45}]


def draw_contacts(
    rng: Rng, course: IllnessCourse, caseload: Caseload, spells: pl.DataFrame, admissions: pl.DataFrame
) -> pl.DataFrame:
    contacts = pl.concat([_planned(rng, course, caseload), _unplanned(rng, course, caseload), _follow_ups(rng, spells)])
    contacts = contacts.filter(~_on_ward(contacts, admissions), pl.col("at") < course.timeline.weeks * WEEK)
    return contacts.with_columns(planned=sometimes_empty(rng, contacts["planned"], 0.02))


def _frame(patient: Ints, at: Ints, kind: pl.Series, outcome: Ints, *, planned: bool) -> pl.DataFrame:
    attendance = pl.Series(["attended", "dna", "cancelled"]).gather(outcome)
    columns = {"patient": patient, "at": at, "kind": kind, "attendance": attendance}
    return pl.DataFrame(columns | {"planned": np.full(len(at), planned)})


def _planned(rng: Rng, course: IllnessCourse, caseload: Caseload) -> pl.DataFrame:
    cohort, timeline = course.cohort, course.timeline
    week, patient = np.nonzero(caseload.under_care)
    # Teams step up their visits a fortnight behind the illness.
    noticed = np.minimum(course.severity(np.maximum(week - 2, 0), patient), 2.2)
    # Most patients have the standard package of care, and a few are seen every week.
    visits_a_week = 0.165 * np.exp(2.4 * np.clip(cohort.need[patient] - 0.55, 0, 0.8) + 0.3 * noticed)
    counts = rng.poisson(visits_a_week * timeline.routine_by_week[week])
    week, patient = np.repeat(week, counts), np.repeat(patient, counts)

    withdrawal = cohort.withdrawal[patient]
    odds = np.exp(-3.2 + 1.2 * withdrawal + (0.1 + 1.1 * withdrawal) * np.minimum(course.severity(week, patient), 2.4))
    outcome = np.where(rng.random(len(week)) < 0.08, 2, happens(rng, odds / (1 + odds)))
    return _frame(patient, timeline.routine_time(rng, week), pick(rng, len(week), _PLANNED), outcome, planned=True)


def _unplanned(rng: Rng, course: IllnessCourse, caseload: Caseload) -> pl.DataFrame:
    """Draw unplanned contacts. Patients ring more as they worsen, and for those who disengage a carer often rings."""
    cohort, timeline = course.cohort, course.timeline
    everyone = np.arange(len(cohort))
    readiness = (1.2 - cohort.withdrawal) * np.exp(0.4 * cohort.need)
    callers = []
    for now in range(timeline.weeks):
        access = np.where(caseload.under_care[now], 1, 0.12 * (now > cohort.join_week))
        rate = 0.019 * access * readiness * np.exp(1.15 * np.minimum(course.severity(now, everyone), 2.4))
        callers.append(np.repeat(everyone, rng.poisson(rate * (0.5 + 0.5 * timeline.routine_by_week[now]))))
    patient = np.concatenate(callers)
    week = np.repeat(np.arange(timeline.weeks), [len(each) for each in callers])

    any_hour = crisis_time(rng, 7 * week + rng.integers(0, 7, len(week)))
    at = np.where(rng.random(len(week)) < 0.25, any_hour, timeline.routine_time(rng, week))
    kind = pick_by(rng, cohort.withdrawal[patient] > 0.5, _UNPLANNED_BY_WITHDRAWN)
    return _frame(patient, at, kind, np.zeros_like(week), planned=False)


def _follow_ups(rng: Rng, spells: pl.DataFrame) -> pl.DataFrame:
    """Draw follow-ups. Most patients are seen within three days of leaving a ward. Half of the rest miss one."""
    seen, size = spells["followed_up"].to_numpy(), len(spells)
    days = rng.choice(np.arange(1, 8), size, p=[0.3, 0.34, 0.22, 0.05, 0.04, 0.03, 0.02])
    at = office_time(rng, spells["until"].to_numpy() // DAY + days)
    kind = pick(rng, size, {"face_to_face": 78, "telephone": 22})
    follow_ups = _frame(spells["patient"].to_numpy(), at, kind, np.where(seen, 0, 1), planned=True)
    return follow_ups.filter(seen | (rng.random(size) < 0.5))


def _on_ward(contacts: pl.DataFrame, admissions: pl.DataFrame) -> Flags:
    def key(frame: pl.DataFrame, time: str) -> Ints:
        return np.asarray(frame["patient"].to_numpy() * 2**40 + frame[time].to_numpy())

    when = key(contacts, "at")
    begun, ended = (np.searchsorted(np.sort(key(admissions, time)), when, side="right") for time in ("at", "until"))
    return np.asarray(begun > ended)
