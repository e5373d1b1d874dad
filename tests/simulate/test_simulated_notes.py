import polars as pl
import pytest

from mhmodels.simulate import simulate
from mhmodels.simulate.groups import GROUP


@pytest.fixture(scope="module")
def by_mode():
    return {mode: simulate(600, seed=3, notes=mode, cohort="relapse") for mode in ("informative", "noise", "none")}


def lift(notes, words, among):
    """How many times as often the words occur in the chosen notes as in the rest."""
    uses = notes["text"].str.contains(words)
    return uses.filter(among).mean() / uses.filter(~among).mean()


def test_the_choice_of_notes_changes_nothing_else(by_mode):
    informative, noise, none = (each.tables for each in by_mode.values())
    for table in informative.keys() - {"notes"}:
        assert informative[table].equals(noise[table])
        assert informative[table].equals(none[table])
    assert informative["notes"].drop("text").equals(noise["notes"].drop("text"))
    assert none["notes"].equals(informative["notes"].clear())


@pytest.mark.parametrize(("mode", "low", "high"), [("informative", 2, float("inf")), ("noise", 0.75, 1.3)])
def test_wording_follows_the_illness_unless_it_is_noise(by_mode, mode, low, high):
    trust = by_mode[mode]
    next_week = pl.col("written_at").dt.truncate("1w").dt.date() + pl.duration(weeks=1)
    notes = trust.tables["notes"].filter(pl.col("kind") == "progress").with_columns(week=next_week)
    notes = notes.join(trust.true_risk(), on=["patient_id", "week"])
    assert (
        low < lift(notes, "(?i)deteriorating|very worried|not coping|barely|unkempt", notes["true_risk"] > 0.08) < high
    )

    patients = trust.tables["patients"]["patient_id"].filter(trust._course.cohort.group == GROUP["psychotic"])
    coded = trust.tables["diagnoses"]["patient_id"]
    uncoded = trust.tables["notes"].filter(~pl.col("patient_id").is_in(coded.implode()))
    assert low < lift(uncoded, "(?i)voices|unseen stimuli", uncoded["patient_id"].is_in(patients.implode())) < high


def test_notes_vary_as_real_ones_do(trust):
    texts = trust.tables["notes"]["text"].gather_every(5)
    assert texts.n_unique() > 0.85 * len(texts)
    assert (texts == texts.str.strip_chars()).all()
    assert texts.str.len_chars().min() > 0
    assert not texts.str.contains(r"[\[\]<>|@]").any()
    for habit in "(?i)denies", "(?i)no evidence of", "(?i)family history", r"\bpt\b", "\n", '"', ",", "Previous note":
        assert 0.005 < texts.str.contains(habit).mean() < 0.99, habit
    assert texts.str.contains("é").any()
    spellings = texts.str.extract_all(r"\bm[a-z]{6,9}on\b").explode().drop_nulls().unique()
    assert sum(sorted(word) == sorted("medication") for word in spellings) > 2
