"""Who is in the study: the flow, and the table of patients and their crises."""

import polars as pl

from mhmodels.core.weeks import WEEK, week_number
from mhmodels.models.crisis.split import Split
from mhmodels.models.metrics.subgroups import AUDITED, each_subgroup
from mhmodels.reports.small_counts import is_small, patients_in, publishable_count
from mhmodels.reports.study.accuracy import TableRows
from mhmodels.store import Connection


def cohort_tables(connection: Connection, split: Split, predictions: pl.DataFrame) -> dict[str, TableRows]:
    assert split.test is not None
    patients = connection.read_frame(
        f"""
        select patient_key as patient, opted_out, coalesce(first_crisis_week <= %(number)s, false) as had_crisis,
            scored && int4range(null, %(number)s + 1) as was_scored, subgroups.marital_status,
            {", ".join(f"subgroups.{name}" for name in AUDITED)}
        from derived.cohort join derived.subgroups using (patient_key) where week = %(week)s
        """,
        {"week": split.test.last, "number": week_number(split.test.last)},
    )
    onsets = connection.read_frame(
        "select patient_key as patient, onset, onset >= %s as in_test from derived.onsets where onset < %s",
        [split.test.first, split.test.last + WEEK],
    )
    studied = patients.filter(~pl.col("opted_out"), "was_scored")
    crises = onsets.join(patients.filter(~pl.col("opted_out")), on="patient", how="semi").filter("in_test")
    return {"cohort_flow": _flow(patients, split, predictions, crises), "cohort": _cohort(studied, onsets)}


def _flow(patients: pl.DataFrame, split: Split, predictions: pl.DataFrame, crises: pl.DataFrame) -> TableRows:
    willing, positive = patients.filter(~pl.col("opted_out")), predictions.filter("crisis")
    foreseeable = positive.select(patient="patient_key", onset="onset")
    steps = {
        "Patients, after merging records": patients.height,
        "Left out: opted out": patients.height - willing.height,
        "Left out: no crisis before the last test week": willing.filter(~pl.col("had_crisis")).height,
        "Left out: never scored, as too new, in crisis, away or dead": willing.filter(
            "had_crisis", ~pl.col("was_scored")
        ).height,
        "Patients in the study": willing.filter("was_scored").height,
        "Patient-weeks to fit on, before sampling": split.train.positives + split.train.negatives,
        "Of those to fit on, followed by a crisis": split.train.positives,
        "Patient-weeks to tune and calibrate on": split.validation.positives + split.validation.negatives,
        "Of those to tune on, followed by a crisis": split.validation.positives,
        "Patient-weeks to test on": predictions.height,
        "Of those to test on, followed by a crisis": positive.height,
        "Patients tested in a week followed by death and no crisis (kept, as no crisis)": predictions.filter(
            "died_within_28d", ~pl.col("crisis")
        )["patient_key"].n_unique(),
        "Crisis episodes that began in the test weeks": crises.height,
        "Of those, with no score beforehand, such as a first crisis": crises.join(
            foreseeable, on=["patient", "onset"], how="anti"
        ).height,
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
