"""Each statistic against scikit-learn, SciPy or its definition worked out the slow way."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score

from mhmodels.models.metrics.bootstrap import Resamples, interval
from mhmodels.models.metrics.comparisons import delong_test, net_reclassification, paired_t_test, percentile_categories
from mhmodels.models.metrics.monitoring import ListTotals, drift_warnings
from mhmodels.models.metrics.ranking import Ranking
from mhmodels.reports.study.accuracy import net_benefit

ROWS = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6), st.booleans()), max_size=30)
SOME_OF_EACH = [(3, 1, True), (5, 6, True), (2, 2, False), (4, 0, False)]


@given(ROWS)
def test_ranking_measures_equal_scikit_learns_with_ties_and_in_each_resample(drawn):
    scores, patients, labels = np.array([*drawn, *SOME_OF_EACH], dtype=float).T
    ranking, resamples = Ranking(scores, labels), Resamples(patients, count=2)
    assert ranking.auprc() == pytest.approx(average_precision_score(labels, scores))
    assert ranking.auroc() == pytest.approx(roc_auc_score(labels, scores))
    found = zip(ranking.auprcs(resamples), ranking.aurocs(resamples), strict=True)
    for weights, (auprc, auroc) in zip(resamples.draws[resamples.patient_of_row].T, found, strict=True):
        if 0 < weights @ labels < weights.sum():
            assert auprc == pytest.approx(average_precision_score(labels, scores, sample_weight=weights))
            assert auroc == pytest.approx(roc_auc_score(labels, scores, sample_weight=weights))
        else:
            assert np.isnan(auroc)


@given(ROWS)
def test_delongs_test_equals_its_definition_over_all_pairs(drawn):
    first, second, labels = np.array([*drawn, *SOME_OF_EACH], dtype=float).T
    wins = np.array([(np.sign(own[labels == 1, None] - own[labels == 0]) + 1) / 2 for own in (first, second)])
    covariance = np.cov(wins.mean(axis=2)) / labels.sum() + np.cov(wins.mean(axis=1)) / (1 - labels).sum()
    variance = np.array([1, -1]) @ covariance @ np.array([1, -1])
    if variance > 1e-12:
        wanted = stats.chi2.sf((wins[0].mean() - wins[1].mean()) ** 2 / variance, 1)
        assert delong_test(Ranking(first, labels), Ranking(second, labels)) == pytest.approx(wanted, abs=1e-6)


def test_the_paired_t_test_equals_scipys_and_skips_empty_weeks():
    first, second = np.random.default_rng(0).random((2, 52))
    first[3] = np.nan
    assert paired_t_test(first, second) == pytest.approx(stats.ttest_rel(first, second, nan_policy="omit").pvalue)
    assert np.isnan(paired_t_test(second, second))


def test_net_reclassification_from_a_table_of_moves():
    moves = np.repeat([1, -1, 0, 1, -1, 0], [29, 7, 147, 173, 174, 2734])
    labels = np.arange(len(moves)) < 183
    assert net_reclassification(moves, 0 * moves, labels) == pytest.approx(0.121, abs=5e-4)
    assert np.bincount(percentile_categories(np.arange(5000)).astype(int)).tolist() == [0, *[5] * 1000]


def test_net_benefit_from_a_two_by_two_table():
    flagged, labels = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [65, 225, 22, 590], axis=0).astype(bool).T
    assert net_benefit(flagged, labels, 0.1) == pytest.approx(0.0443, abs=5e-5)


def test_an_interval_is_as_wide_as_the_patients_make_it_however_many_weeks_each_has():
    values = np.random.default_rng(0).random(400)
    resampled = Resamples(np.repeat(np.arange(400), 20), count=2000).ratios(np.repeat(values, 20), np.ones(8000))
    wanted = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    assert interval(resampled) == pytest.approx(tuple(wanted), abs=0.003)


def test_drift_is_judged_apart_for_the_listed_and_the_unlisted():
    steady, earlier, unlisted = (
        ListTotals(13_000, 1300, 1300),
        ListTotals(52_000, 5200, 5200),
        ListTotals(700_000, 7000, 7000),
    )
    assert not list(drift_warnings(steady, unlisted, earlier))
    assert not list(drift_warnings(ListTotals(0, 0, 0), ListTotals(0, 0, 0), ListTotals(0, 0, 0)))
    calibration, fallen = drift_warnings(ListTotals(13_000, 700, 1300), unlisted, earlier)
    assert "who were listed" in calibration
    assert "prevents crises" in calibration
    assert "5.4% of recently listed patients had a crisis, against 10.0%" in fallen
    (missed,) = drift_warnings(steady, ListTotals(700_000, 10_500, 7000), earlier)
    assert "not listed: on recent lists they had 1.50 times" in missed
    assert "prevents" not in missed
