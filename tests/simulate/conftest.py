import pytest

from mhmodels.simulate import simulate


@pytest.fixture(scope="package")
def trust():
    return simulate(3000, seed=11, cohort="relapse")


@pytest.fixture(scope="package")
def small_trust():
    return simulate(200, seed=5, years=3, cohort="relapse")
