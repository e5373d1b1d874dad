import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from sklearn.metrics import f1_score, precision_recall_fscore_support

from mhmodels.models.classifiers.corpus import SPLIT_SHARES, split_by_patient, stable_split
from mhmodels.models.classifiers.metrics import best_threshold, confusion_counts, measures, resampled
from tests.models.classifiers.conftest import made_up_notes

FLAGS = arrays(bool, (12, 3))


@hypothesis_settings(max_examples=15)
@given(FLAGS, FLAGS)
def test_the_measures_equal_scikit_learns(predicted, labels):
    labels[0] = True
    found = measures(confusion_counts(predicted, labels).sum(axis=0))
    for name, beta in ("f1", 1), ("f2", 2):
        wanted = np.column_stack(
            [
                precision_recall_fscore_support(labels, predicted, beta=beta, average=average, zero_division=0)[:3]
                for average in ("micro", "macro", None)
            ]
        )
        assert np.allclose([found["precision"], found["recall"], found[name]], wanted)


@given(arrays(np.float32, (12, 3), elements=st.sampled_from([0, 0.25, 0.5, 1])), FLAGS)
def test_no_threshold_beats_the_one_chosen(scores, labels):
    def f2(threshold):
        return measures(confusion_counts(scores >= threshold, labels).sum(axis=0))["f2"][0]

    threshold, best = best_threshold(scores, labels, 2)
    assert f2(threshold) == pytest.approx(best) == max(map(f2, np.unique(scores)))


def test_the_interval_equals_scipys():
    predicted, labels = np.random.default_rng(0).random((2, 300, 1)) < 0.4
    drawn = measures(resampled(confusion_counts(predicted, labels), np.arange(300)))["f1"][:, 0]

    def f1(first, second, axis):
        return 2 * (first & second).sum(axis) / (first.sum(axis) + second.sum(axis))

    assert f1(labels[:, 0], predicted[:, 0], 0) == pytest.approx(f1_score(labels, predicted))
    wanted = stats.bootstrap([labels[:, 0], predicted[:, 0]], f1, paired=True, method="percentile", rng=0)
    assert len(drawn) == 10_000
    assert np.quantile(drawn, [0.025, 0.975]) == pytest.approx(tuple(wanted.confidence_interval), abs=0.005)


def test_the_split_is_by_patient_and_the_sample_keeps_each_labels_share():
    corpus = made_up_notes(2000)
    splits = split_by_patient(corpus)
    parts = [set(part.patients) for part in vars(splits).values()]
    assert list(map(len, parts)) == [650, 150, 200]
    assert len(set.union(*parts)) == 1000
    sample = corpus.stratified_sample()
    assert len(sample) == 200
    assert np.abs(sample.labels.mean(axis=0) - corpus.labels.mean(axis=0)).max() <= 0.01
    given = split_by_patient(corpus, np.where(np.arange(2000) < 1600, "train", "test"))
    assert list(map(len, vars(given).values())) == [1300, 300, 400]


def test_no_patient_changes_split_as_notes_arrive():
    corpus = made_up_notes(2000)
    early, late = stable_split(corpus.take(np.arange(0, 2000, 7))), stable_split(corpus)
    for name, share in SPLIT_SHARES.items():
        assert set(getattr(early, name).patients) < set(getattr(late, name).patients)
        assert len(getattr(late, name)) / 2000 == pytest.approx(share, abs=0.04)
