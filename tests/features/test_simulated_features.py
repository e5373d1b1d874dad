"""On a simulated trust, no feature is constant and none is a copy of another."""

import re
from datetime import date

import pytest

from mhmodels.features.build import build
from mhmodels.features.catalogue import CRISIS_LABEL, features
from mhmodels.features.read import sampled
from mhmodels.simulate import simulate
from mhmodels.sources.ingest import ingest
from tests.features.comparing import KEYS, constant_columns, identical_columns, read_rows


@pytest.fixture(scope="module")
def doubtful(new_warehouse, tmp_path_factory):
    """A sample clears most features. Those that it leaves in doubt are read in every row."""
    warehouse, folder = new_warehouse(), tmp_path_factory.mktemp("simulated")
    trust = simulate(3_000, seed=1, cohort="relapse")
    trust.write(folder, file_format="parquet")
    ingest(warehouse, folder)
    build(warehouse)
    weeks = {"first": date(2000, 1, 3), "last": trust.as_of}
    sample = read_rows(warehouse, sampled(0.05, seed=0), **weeks)
    assert sample.columns == [*KEYS, CRISIS_LABEL, *features()]
    names = {CRISIS_LABEL, *constant_columns(sample), *(name for alike in identical_columns(sample) for name in alike)}
    return read_rows(warehouse, columns=sorted(names), **weeks)


def test_every_feature_and_the_label_vary(doubtful):
    assert constant_columns(doubtful) == []


def test_no_two_features_are_identical(doubtful):
    """So few patients may hold no ended diagnosis of a rare group. The generated trusts tell those pairs apart."""
    alike = [" ".join(sorted(names)) for names in identical_columns(doubtful)]
    assert [names for names in alike if not re.fullmatch(r"dx_(\w+)_current dx_\1_ever", names)] == []
    assert len(alike) <= 15, alike
