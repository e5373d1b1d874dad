"""The note classifiers' pages: their comparison, and a network's highlighted notes."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from mhmodels.models.classifiers.comparison import ClassifierResult
from mhmodels.models.classifiers.corpus import Splits
from mhmodels.models.classifiers.key_words import KINDS, STATUSES, ExplainedNote
from mhmodels.models.classifiers.metrics import SAMPLES
from mhmodels.reports.charts import drawing
from mhmodels.reports.pages import write_page
from mhmodels.reports.small_counts import publishable_count

_MARKED = 0.25  # of the largest attribution in the note


def write_comparison(
    file: Path,
    source: str,
    is_simulated: bool,
    splits: Splits,
    results: Sequence[ClassifierResult],
    remarks: Sequence[str],
) -> None:
    test = splits.test
    counts = [publishable_count(int(own.sum()), len(set(test.patients[own]))) for own in test.labels.T]
    write_page(
        file,
        "classifiers.html",
        source=source,
        is_simulated=is_simulated,
        sizes={name: publishable_count(len(part)) for name, part in vars(splits).items()},
        classes=list(zip(test.names, counts, strict=True)),
        results=results,
        remarks=remarks,
        samples=SAMPLES,
        chart=_chart(results),
    )


def write_explanations(
    file: Path,
    source: str,
    is_simulated: bool,
    model: str,
    label: str,
    cases: Sequence[ExplainedNote],
    counts: Mapping[tuple[str, str | None], int],
    remarks: Sequence[str],
) -> None:
    write_page(
        file,
        "explained.html",
        source=source,
        is_simulated=is_simulated,
        model=model,
        label=label,
        cases=[(case, list(_pieces(case))) for case in sorted(cases, key=lambda case: -case.strength)],
        counts=counts,
        remarks=remarks,
        kinds=KINDS,
        statuses=STATUSES,
    )


def _pieces(case: ExplainedNote) -> Iterator[tuple[str, str]]:
    """The note's text in order, each piece with how it is marked."""
    done, floor = 0, _MARKED * np.abs(case.attributions).max(initial=0)
    for token, share in zip(case.tokens, case.attributions, strict=True):
        is_key = case.key is not None and token == case.key.token
        if is_key or abs(share) > floor:
            yield case.text[done : token.start], ""
            yield case.text[token.start : token.end], "key" if is_key else "raises" if share > 0 else "lowers"
            done = token.end
    yield case.text[done:], ""


def _chart(results: Sequence[ClassifierResult]) -> str:
    places = np.arange(len(results))
    with drawing(9, 1.2 + 0.28 * len(results)) as chart:
        for axes, name in zip(chart.figure.subplots(1, 2, sharey=True, sharex=True), ("f1", "f2"), strict=True):
            estimates, lows, highs = np.array([result.tuned[name][:, 0] for result in results]).T
            axes.hlines(places, lows, highs, "k", linewidth=1)
            axes.plot(estimates, places, "ko", markersize=4, label="tuned threshold, with 95% interval")
            fixed = [result.fixed[name][0, 0] for result in results]
            axes.plot(fixed, places, "x", color="0.45", label="the paper's fixed threshold")
            axes.set_yticks(places, [result.name for result in results])
            axes.set(xlabel=f"Micro {name.upper()}", ylim=(len(results) - 0.5, -0.5))
        chart.figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return chart.source
