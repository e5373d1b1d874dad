"""What all charts share. They are black and grey, and tell series apart by marker and dash."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib import pyplot
from matplotlib.figure import Figure

matplotlib.use("svg")

_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "legend.frameon": False,
    "text.parse_math": False,
    "svg.hashsalt": "mhmodels",
}
_MARKERS, _DASHES, _GREYS = "osD^vPX*<>h", ("-", "--", ":", "-."), ("0", "0.35", "0.55")


@dataclass
class Chart:
    """A figure and its image as a data URL, `source`, which is set when drawing ends."""

    figure: Figure
    source: str = ""


@contextmanager
def drawing(width: float, height: float) -> Iterator[Chart]:
    with matplotlib.rc_context(_STYLE):
        chart = Chart(pyplot.figure(figsize=(width, height), layout="constrained"))  # shap draws on pyplot's figure
        try:
            yield chart
        finally:
            pyplot.close(chart.figure)
        image = io.BytesIO()
        chart.figure.savefig(image, format="svg", dpi=150, metadata={"Date": None})
    chart.source = f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"


def series(number: int) -> dict[str, Any]:
    return {
        "marker": _MARKERS[number % len(_MARKERS)],
        "linestyle": _DASHES[number % len(_DASHES)],
        "color": _GREYS[number % len(_GREYS)],
        "markersize": 4,
        "linewidth": 1.1,
    }
