"""Who is in the study: the flow, and the table of patients and their crises."""

import polars as pl

from mhmodels.core.weeks import WEEK, week_number
from mhmodels.features.tasks.definition import SCORED_WEEKS, Task
from mhmodels.features.tasks.views import TaskViews
from mhmodels.models.crisis.split import Split
from mhmodels.models.metrics.subgroups import AUDITED, each_subgroup
from mhmodels.reports.small_counts import is_small, patients_in, publishable_count
from mhmodels.reports.study.accuracy import TableRows
from mhmodels.store import Connection


def cohort_tables(
    connection: Connection, task: Task, views: TaskViews, split: Split, predictions: pl.DataFrame
) -> dict[str, TableRows]:
    assert split.test is not None
    was_scored = f"{SCORED_WEEKS[task.rules.cohort]} && int4range(null, %(number)s + 1)"
    if task.rules.cohort_where:
        was_scored = f"patient_key in (select distinct patient_key from {views.labels} where week <= %(week)s)"
    patients = connection.read_frame(
        f"""
        select patient_key as patient, opted_out, {was_scored} as was_scored,
            coalesce(first_crisis_week <= %(number)s, false) as had_crisis, subgroups.marital_status,
            {", ".join(f"subgroups.{name}" for name in AUDITED)}
        from derived.cohort join derived.subgroups using (patient_key) where week = %(week)s
        """,
        {"week": split.test.last, "number": week_number(split.test.last)},
    )
    onsets = connection.read_frame(
        f"select patient_key as patient, onset, onset >= %s as in_test from {views.onsets} where onset < %s",
        [split.test.first, split.test.last + WEEK],
    )
    studied = patients.filter(~pl.col("opted_out"), "was_scored")
    crises = onsets.join(patients.filter(~pl.col("opted_out")), on="patient", how="semi").filter("in_test")
    return {"cohort_flow": _flow(task, patients, split, predictions, crises), "cohort": _cohort(studied, onsets)}


def _flow(
    task: Task, patients: pl.DataFrame, split: Split, predictions: pl.DataFrame, crises: pl.DataFrame
) -> TableRows:
    willing, positive = patients.filter(~pl.col("opted_out")), predictions.filter("crisis")
    foreseeable = positive.select(patient="patient_key", onset="onset")
    eligible = willing.filter("had_crisis") if (is_relapse := task.rules.cohort == "relapse") else willing
    one, many = ("a crisis", "Crisis episodes") if task.rules.outcome == "crisis" else ("the outcome", "Outcomes")
    steps = {
        "Patients, after merging records": patients.height,
        "Left out: opted out": patients.height - willing.height,
        **({"Left out: no crisis before the last test week": willing.height - eligible.height} if is_relapse else {}),
        "Left out: never in the task's cohort": eligible.filter(~pl.col("was_scored")).height,
        "Patients in the study": willing.filter("was_scored").height,
        "Patient-weeks to fit on, before sampling": split.train.positives + split.train.negatives,
        f"Of those to fit on, followed by {one}": split.train.positives,
        "Patient-weeks to tune and calibrate on": split.validation.positives + split.validation.negatives,
        f"Of those to tune on, followed by {one}": split.validation.positives,
        "Patient-weeks to test on": predictions.height,
        f"Of those to test on, followed by {one}": positive.height,
        f"Patients tested in a week followed by death without {one} (kept, with label 0)": predictions.filter(
            "died_in_horizon", ~pl.col("crisis")
        )["patient_key"].n_unique(),
        f"{many} that began in the test weeks": crises.height,
        "Of those, with no score beforehand": crises.join(foreseeable, on=["patient", "onset"], how="anti").height,
    }
    return (
        {"position": at, "step": step, "count": publishable_count(count)}
        for at, (step, count) in enumerate(steps.items(), 1)
    )


def _cohort(patients: pl.DataFrame, onsets: pl.DataFrame) -> TableRows:
    everyone = publishable_count(patients.height)
    for named, group in each_subgroup(patients, ("age", "sex", "ethnicity", "marital_status", "diagnosis")):
        figures: dict[str, object] = {**named}
        if not is_small(group.height):
            count, own = publishable_count(group.height), onsets.join(group, on="patient", how="semi")
            figures |= {"patients": count, "share": count / everyone if count and everyone else None}
            for name, in_test in ("crises_before_test", False), ("crises_in_test", True):
                crises = own.filter(in_test=in_test)
                figures[name] = publishable_count(crises.height, patients_in(crises))
        yield figures
