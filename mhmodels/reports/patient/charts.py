"""One patient's waterfall chart."""

import textwrap
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from mhmodels.reports.charts import drawing
from mhmodels.reports.pages import chance

_BARS = 9
_TICKS = np.array([0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9])


def waterfall(parts: Sequence[tuple[str, float]], log_odds: float, rest: float = 0) -> str:
    """Draw a waterfall chart. `parts` are labelled contributions, and `rest` the sum of any others, in log-odds."""
    ordered = sorted(parts, key=lambda part: -abs(part[1]))
    shown = sorted(ordered[:_BARS], key=lambda part: -part[1])
    if rest := rest + sum(size for _, size in ordered[_BARS:]):
        shown.append(("Everything else", rest))
    sizes = np.array([size for _, size in shown])
    ends = log_odds - sizes.sum() + np.concatenate([[0], sizes.cumsum()])
    with drawing(8.5, 1.3 + 0.33 * len(shown)) as chart:
        axes = chart.figure.subplots()
        for place, (start, size) in enumerate(zip(ends, sizes, strict=False)):
            raises = size > 0
            axes.barh(place, size, 0.6, start, color="0.25" if raises else "white", edgecolor="0.25")
            label = "raises" if raises else "lowers"
            axes.annotate(label, (max(start, start + size), place), (4, 0), textcoords="offset points", va="center")
        for end, place, name in (ends[0], -1, "Typical"), (ends[-1], len(shown), "This patient"):
            axes.axvline(end, color="0.5", linewidth=0.8, linestyle=":")
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            axes.text(end, place, f"{name}: {chance(expit(end))}", ha="center", va="center", weight="bold", bbox=box)
        margin = 0.2 * np.ptp(ends) + 0.2
        axes.set_xticks(logit(_TICKS), [f"{100 * tick:g}%" for tick in _TICKS])
        axes.set_yticks(range(len(shown)), [textwrap.fill(words, 60) for words, _ in shown])
        axes.set(xlim=(ends.min() - margin, ends.max() + margin), ylim=(len(shown) + 0.6, -1.6))
        axes.set_xlabel("Chance of a crisis within 28 days")
    return chart.source
