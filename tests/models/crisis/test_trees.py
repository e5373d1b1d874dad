import numpy as np
from sklearn.metrics import roc_auc_score

from mhmodels.models.crisis import trees
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.model import FitContext


def test_bins_from_a_sample_fit_as_well_as_bins_from_every_row(monkeypatch):
    rng, size = np.random.default_rng(0), 20_000
    values = rng.normal(size=(size, 10)).astype(np.float32)
    labels = (rng.logistic(size=size) < 2 * values[:, 0] - 2).astype(np.int8)
    rows = Dataset(tuple("abcdefghij"), values, np.arange(size), np.zeros(size, int), labels)
    train, test = rows.take(slice(10_000)), rows.take(slice(10_000, None))

    def margins():
        context = FitContext(train, test)
        return trees.Trees.fit(context, trees.Trees.defaults(context)).margin(test)

    whole = margins()
    monkeypatch.setattr(trees, "_ROWS_TO_BIN", 1000)
    sampled = margins()
    assert not np.array_equal(sampled, whole)
    assert roc_auc_score(test.labels, sampled) > roc_auc_score(test.labels, whole) - 0.003
