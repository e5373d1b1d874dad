"""Whether a challenger may replace the champion, judged on weeks that neither has seen."""

from dataclasses import dataclass

import numpy as np

from mhmodels.models.metrics.bootstrap import Resamples, interval
from mhmodels.models.metrics.ranking import Ranking

NO_WORSE = 0.1  # the share of the champion's AUPRC that a refreshed model may fall short by, at worst
CALIBRATED = (0.8, 1.25)  # crises observed over crises predicted
_TOP = 0.05  # lists are made from the top scores, so these must be calibrated by themselves


@dataclass(frozen=True)
class Outcomes:
    labels: np.ndarray
    patients: np.ndarray


@dataclass(frozen=True)
class Decision:
    passed: bool
    reason: str


def evaluate_gate(challenger: np.ndarray, champion: np.ndarray, outcomes: Outcomes, *, same_model: bool) -> Decision:
    """Decide whether the challenger passes, from both models' probabilities on the same resamples of patients."""
    ours, theirs = Ranking(challenger, outcomes.labels), Ranking(champion, outcomes.labels)
    resamples = Resamples(outcomes.patients)
    low, high = interval(ours.auprcs(resamples) - theirs.auprcs(resamples))
    if np.isnan(low):
        return Decision(False, "no crisis in the weeks that neither model has seen")
    compared = f"AUPRC {ours.auprc():.3f} against {theirs.auprc():.3f}, difference {low:+.3f} to {high:+.3f}"
    if same_model and low < -NO_WORSE * theirs.auprc():
        return Decision(False, f"may be worse: {compared}")
    if not same_model and low <= 0:
        return Decision(False, f"not shown to be better: {compared}")
    if fault := miscalibration(challenger, outcomes):
        return Decision(False, fault)
    return Decision(True, f"{'no worse' if same_model else 'better'}, and calibrated: {compared}")


def miscalibration(probabilities: np.ndarray, outcomes: Outcomes) -> str | None:
    """Describe the fault, if the whole 95% interval of observed over predicted is outside the allowed range."""
    top = probabilities >= np.quantile(probabilities, 1 - _TOP)
    for who, chosen in (("all patients", np.ones_like(top)), ("the highest scores", top)):
        labels, predicted = outcomes.labels[chosen], probabilities[chosen]
        low, high = interval(Resamples(outcomes.patients[chosen]).ratios(labels, predicted))
        if high < CALIBRATED[0] or low > CALIBRATED[1]:
            return (
                f"not calibrated for {who}: {labels.sum():,} positive weeks where it predicted {predicted.sum():,.0f}"
            )
    return None
