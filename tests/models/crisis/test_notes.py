import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from mhmodels.models.crisis.notes import Notes
from mhmodels.models.crisis.words import bags_of_words

a_note = st.tuples(st.integers(1, 3), st.integers(100, 112), st.sampled_from([0, 0, 0, 1, 5]), st.booleans())


@given(st.lists(a_note, max_size=25))
def test_a_week_reads_the_mean_of_the_latest_encoded_notes_that_were_known(drawn):
    drawn = sorted(drawn)
    patients, own, late, encoded = np.array(drawn, dtype=np.int32).reshape(-1, 4).T
    vectors = np.random.default_rng(0).normal(size=(len(drawn), 3)).astype(np.float16)
    notes = Notes(patients, own, own + late, late < 0, np.where(encoded, np.arange(len(drawn)), -1), vectors)
    asked = np.array([(patient, week) for patient in range(5) for week in range(98, 120)], dtype=np.int32).T

    weights, ages = notes.latest_week(*asked)
    for patient, week, age, mean, waiting in zip(
        *asked, ages, notes.mean_vectors(weights), notes.is_waiting(*asked), strict=True
    ):
        known = (patients == patient) & (own + late <= week)
        readable = known & (encoded == 1)
        latest = readable & (own == own[readable].max(initial=0))
        assert age == (week - own[latest][0] if latest.any() else -1)
        assert np.allclose(mean, vectors[latest].astype(np.float32).mean(axis=0) if latest.any() else 0, atol=1e-5)
        assert waiting == (known & (own == own[known].max(initial=0)) & (encoded == 0)).any()


def words(*texts):
    bags = bags_of_words(pl.Series(texts))
    return [set(bags[[row]].indices) for row in range(len(texts))]


def test_negation_changes_a_word_until_its_clause_ends():
    plain, denied, later = words("hopeless", "Denies feeling HOPELESS", "No pain, but hopeless.")
    assert not plain & denied
    assert plain < later


def test_a_notes_words_do_not_depend_on_its_neighbours():
    assert words("sleeping badly")[0] == words("not", "sleeping badly", "", "12 34")[1]
    assert [len(bag) for bag in words("sleeping badly", "", "12 34")] == [3, 0, 0]
