import numpy as np
import pytest
from scipy.special import expit

from mhmodels.models.crisis.calibration import Sigmoid
from mhmodels.models.metrics.gate import Outcomes, evaluate_gate


@pytest.fixture(scope="module")
def world():
    random = np.random.default_rng(0)
    strong, weak = random.normal(size=(2, 40_000))
    odds = 1.2 * strong + 0.8 * weak - 4
    outcomes = Outcomes((random.random(40_000) < expit(odds)).astype(np.int8), np.arange(40_000) // 4)
    partial = Sigmoid.fit(strong, outcomes.labels)(strong)
    return odds, partial, outcomes


def test_calibration_recovers_the_true_line(world):
    odds, _, outcomes = world
    sigmoid = Sigmoid.fit(3 * odds + 5, outcomes.labels)
    assert sigmoid.slope == pytest.approx(1 / 3, rel=0.05)
    assert sigmoid(3 * odds + 5).sum() == pytest.approx(outcomes.labels.sum(), rel=1e-3)


def test_calibration_never_reverses_a_ranking(world):
    odds, _, outcomes = world
    assert Sigmoid.fit(-odds, outcomes.labels).slope > 0


def test_another_family_must_be_better_and_a_refresh_only_no_worse(world):
    odds, partial, outcomes = world
    assert evaluate_gate(expit(odds), partial, outcomes, same_model=False).passed
    assert not evaluate_gate(partial, partial, outcomes, same_model=False).passed
    assert evaluate_gate(partial, partial, outcomes, same_model=True).passed
    assert "may be worse" in evaluate_gate(partial, expit(odds), outcomes, same_model=True).reason


def test_a_better_ranking_that_is_not_calibrated_is_refused(world):
    odds, partial, outcomes = world
    decision = evaluate_gate(expit(odds + 1), partial, outcomes, same_model=False)
    assert not decision.passed
    assert "not calibrated" in decision.reason
