"""Quoted sentences, in a made-up world where a few of a note's sentences hold the risk."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.feature_extraction.text import HashingVectorizer

from mhmodels.models.catalogue import model_class
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.evidence import needs_encoder, strongest_sentences
from mhmodels.models.crisis.model import FitContext
from mhmodels.models.crisis.notes import Notes
from mhmodels.models.text.sentences import sentences

WARNINGS = ["Feels hopeless.", "Has stopped the tablets.", "Hearing voices at night."]
PLAIN = [f"Talked about the {thing}." for thing in ("garden", "football", "weather", "rent", "bus", "dog", "college")]


def encode(texts):
    return HashingVectorizer(n_features=64, norm="l1").transform(texts).toarray().astype(np.float16)


def with_texts(rows, texts):
    patients, weeks = rows.patients, rows.weeks
    notes = Notes(
        patients, weeks, weeks, np.zeros(len(rows), bool), np.arange(len(rows)), encode(texts), pl.Series(texts)
    )
    return replace(rows, notes=notes)


@pytest.fixture(scope="module")
def world():
    random = np.random.default_rng(0)
    patients, weeks = np.repeat(np.arange(250), 40), np.tile(np.arange(1000, 1040), 250)
    unwell, values = random.random(len(weeks)) < 0.25, random.poisson(2, (len(weeks), 2)).astype(np.float32)
    labels = random.random(len(weeks)) < expit(0.3 * values[:, 0] + 2.5 * unwell - 4)
    texts = [
        " ".join(random.permutation([*random.choice(PLAIN, 5), *random.choice(WARNINGS, int(own))])) for own in unwell
    ]
    return with_texts(Dataset(("one", "two"), values, patients, weeks, labels.astype(np.int8)), texts), unwell


@pytest.mark.parametrize("name", ["fusion", "hybrid_dnn"])
def test_removing_the_quoted_sentences_lowers_the_score_more_than_removing_as_many_at_random(world, name):
    (rows, unwell), random = world, np.random.default_rng(1)
    context = FitContext(rows.take(rows.weeks < 1028), rows.take((rows.weeks >= 1028) & (rows.weeks < 1039)))
    model, chosen = model_class(name).fit(context, model_class(name).defaults(context)), (rows.weeks == 1039) & unwell
    quotable = rows.patients % 5 != 0
    found = list(strongest_sentences(model, rows.take(chosen), quotable, encode if needs_encoder(model) else None))
    assert all(quotable[each.note] and each.sentence in rows.notes.texts[each.note] for each in found)
    strongest = {each.row: each.sentence for each in reversed(found)}
    assert len(strongest) > 0.7 * chosen.sum()
    assert np.isin(list(strongest.values()), WARNINGS).mean() > 0.9

    def fall(pick):
        texts = rows.notes.texts.to_list()
        for each in found:
            texts[each.note] = texts[each.note].replace(pick(each, texts[each.note]), "")
        return (model.margin(rows.take(chosen)) - model.margin(with_texts(rows, texts).take(chosen))).mean()

    at_random = fall(lambda _, text: random.choice(sentences(text) or [""]))
    assert fall(lambda each, _: each.sentence) > 2 * max(at_random, 0.1)
