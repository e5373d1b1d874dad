"""Detects drift in the published lists' calibration and yield.

Listed and unlisted patients are tested apart: teams act on the listed, and a prevented crisis looks like a false alarm.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from scipy import stats

from mhmodels.models.metrics.gate import CALIBRATED

RECENT_WEEKS, EARLIER_WEEKS = 13, 52
_WEEKS_PER_CRISIS = 4  # lists that one crisis can follow, so their counts are not independent
_ALPHA = 0.01
_PREVENTION = "Care that prevents crises would look the same, so ask the teams before you change the model."


@dataclass(frozen=True)
class ListTotals:
    """Patients, observed crises and expected crises, summed over some weeks' lists."""

    patients: int
    crises: int
    expected: float


def drift_warnings(listed: ListTotals, unlisted: ListTotals, listed_earlier: ListTotals) -> Iterator[str]:
    for who, totals in ("not listed", unlisted), ("listed", listed):
        seen, expected = totals.crises / _WEEKS_PER_CRISIS, totals.expected / _WEEKS_PER_CRISIS
        too_few = stats.poisson.cdf(round(seen), CALIBRATED[0] * expected) < _ALPHA
        too_many = stats.poisson.sf(round(seen) - 1, CALIBRATED[1] * expected) < _ALPHA
        if totals.patients and (too_few or too_many):
            advice = _PREVENTION if too_few and totals is listed else "Check the extract, and run `mhmodels train`."
            yield (
                f"calibration has drifted among patients who were {who}: on recent lists they had "
                f"{totals.crises / totals.expected:.2f} times the crises predicted. {advice}"
            )
    now, then = (round(totals.crises / _WEEKS_PER_CRISIS) for totals in (listed, listed_earlier))
    if listed.patients and then:
        share = listed.patients / (listed.patients + listed_earlier.patients)
        if stats.binomtest(now, now + then, share, alternative="less").pvalue < _ALPHA:
            yield (
                f"the lists' yield has fallen: {listed.crises / listed.patients:.1%} of recently listed patients had "
                f"a crisis, against {listed_earlier.crises / listed_earlier.patients:.1%} before. {_PREVENTION}"
            )
