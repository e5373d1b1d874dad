"""Measures a simulated trust by the contract's definitions, from its tables alone.

Run it for the figures in docs/simulator.md: python tests/simulate/simulated_shape.py PATIENTS SEED
"""

import sys

import numpy as np
import polars as pl

from mhmodels.simulate import Trust, simulate

MONDAY = 4  # 1970-01-05, in days since the epoch


def day(column):
    return pl.col(column).dt.date().cast(pl.Int64) - MONDAY


def latest_versions(rows):
    return rows.with_columns(first_recorded=pl.col("recorded_at").min().over("id")).unique("id", keep="last")


def crisis_weeks(trust):
    """patient_id, week, and known: the first week whose Monday knows of a crisis day in it."""
    events = trust.tables["crisis_events"].select(
        "patient_id", week=day("occurred_at") // 7, known=day("recorded_at") // 7 + 1
    )
    today = pl.select(pl.lit(trust.as_of).cast(pl.Int64) - MONDAY).item()
    stays = (
        latest_versions(trust.tables["admissions"])
        .filter(pl.col("planned").ne_missing(True))
        .select(
            "patient_id",
            week=pl.int_ranges(day("admitted_at") // 7, day("discharged_at").fill_null(today - 1) // 7 + 1),
            known=day("first_recorded") // 7 + 1,
        )
        .explode("week")
    )
    weeks = pl.concat([events, stays]).group_by("patient_id", "week").agg(pl.col("known").min())
    return weeks.with_columns(known=pl.max_horizontal("known", pl.col("week") + 1))


def onsets(trust):
    weeks = crisis_weeks(trust)
    return weeks.join(weeks.with_columns(pl.col("week") + 1), on=["patient_id", "week"], how="anti")


def labelled_weeks(trust):
    """Scored patient-weeks whose label is complete. A discharge entered late is taken as known."""
    weeks, keys = crisis_weeks(trust), ["patient_id", "week"]
    last = pl.select((pl.lit(trust.as_of).cast(pl.Int64) - MONDAY - 28) // 7).item()
    scored = (
        trust.tables["patients"]
        .join(weeks.group_by("patient_id").agg(pl.col("known").min()), on="patient_id")
        .select(
            "patient_id",
            week=pl.int_ranges(
                pl.max_horizontal("known", (day("registered_at") + 91 + 6) // 7),
                pl.min_horizontal(day("died_at") // 7, last) + 1,
            ),
        )
        .explode("week")
        .drop_nulls()
        .join(weeks.with_columns(pl.col("week") + 1).filter(pl.col("known") <= pl.col("week")), on=keys, how="anti")
    )
    positive = onsets(trust).select("patient_id", week=pl.int_ranges(pl.col("week") - 3, pl.col("week") + 1))
    positive = positive.explode("week").unique().with_columns(label=1)
    return scored.join(positive, on=keys, how="left").select(
        "patient_id", week=(pl.col("week") * 7 + MONDAY).cast(pl.Date), label=pl.col("label").fill_null(0)
    )


def note_coverage(trust):
    """Each patient's weeks on the record, notes, and share of weeks with a note."""
    start = trust.tables["crisis_events"].select(day("occurred_at").min() // 7).item()
    end = pl.select((pl.lit(trust.as_of).cast(pl.Int64) - MONDAY - 1) // 7).item()
    notes = trust.tables["notes"].group_by("patient_id").agg(notes=pl.len(), noted=(day("written_at") // 7).n_unique())
    weeks = pl.min_horizontal(day("died_at") // 7, end) - pl.max_horizontal(day("registered_at") // 7, start) + 1
    joined = trust.tables["patients"].join(notes, on="patient_id", how="left")
    return joined.select(weeks=weeks, notes=pl.col("notes").fill_null(0), share=pl.col("noted").fill_null(0) / weeks)


def measure(trust: Trust):
    patients, episodes, labels = len(trust.tables["patients"]), len(onsets(trust)), labelled_weeks(trust)
    coverage = note_coverage(trust)
    words = trust.tables["notes"]["text"].gather_every(10).str.count_matches(r"\S+")
    return {
        "rows": sum(len(rows) for rows in trust.tables.values()),
        "scored_weeks": len(labels),
        "prevalence": labels["label"].mean(),
        "episodes_a_patient": episodes / patients,
        "events_an_episode": len(trust.tables["crisis_events"]) / episodes,
        "notes_a_patient": coverage["notes"].mean(),
        "weeks_a_note": coverage["weeks"].sum() / coverage["notes"].sum(),
        "with_a_note": (coverage["notes"] > 0).mean(),
        "notes_in_under_a_tenth": (coverage["share"] < 0.1).mean(),
        "notes_in_half": (coverage["share"] >= 0.5).mean(),
        "words_a_note": words.mean(),
        "over_512_words": (words > 512).mean(),
        "undiagnosed": 1 - trust.tables["diagnoses"]["patient_id"].n_unique() / patients,
    }


def ceiling(trust):
    """The true risk's mean, AUROC and AUPRC against the label."""
    rows = labelled_weeks(trust).join(trust.true_risk(), on=["patient_id", "week"]).sort("true_risk", descending=True)
    label = rows["label"].to_numpy() == 1
    return {
        "mean_true_risk": rows["true_risk"].mean(),
        "true_risk_auroc": 1 - np.cumsum(~label)[label].mean() / (~label).sum(),
        "true_risk_auprc": (np.cumsum(label)[label] / (np.flatnonzero(label) + 1)).mean(),
    }


if __name__ == "__main__":
    simulated = simulate(int(sys.argv[1]), int(sys.argv[2]), cohort="relapse")
    counts = {name: len(rows) for name, rows in simulated.tables.items()}
    for name, value in (counts | measure(simulated) | ceiling(simulated)).items():
        print(f"{name:24} {value:,}" if isinstance(value, int) else f"{name:24} {value:.4g}")
