"""What each report found, in a few lines, and where it is."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mhmodels.cli.messages.dispatch import describes

if TYPE_CHECKING:
    from mhmodels.reports.classifiers.compare import Comparison
    from mhmodels.reports.classifiers.explain import ExplainedNotes
    from mhmodels.reports.classifiers.review import Review
    from mhmodels.reports.coding.score import CodingRun
    from mhmodels.reports.patient.explain import Explanation
    from mhmodels.reports.study.report import Evaluation


@describes
def _explanation(found: Explanation) -> Iterator[str]:
    if found.patient.probability is None:
        lines = [f"Week {found.week}: no score, as they were in crisis. That does not mean that they are safe."]
    else:
        lines = [f"Week {found.week}: {found.patient.probability:.1%} chance of a crisis within 28 days."]
    lines += [f"  {reason.description}" for reason in found.patient.reasons]
    lines += [f'  {quote.written_on}: "{quote.sentence}"' for quote in found.patient.quotes]
    yield from ("".join(filter(str.isprintable, line)) for line in lines)
    yield str(found.page)


@describes
def _evaluation(found: Evaluation) -> Iterator[str]:
    card, study_id = found.study.card, found.study.study_id
    if found.accuracy.height:
        yield "Study {} of {}: {weeks} test weeks pooled, {first} to {last}.".format(
            study_id, card["task"]["name"], **card["split"]["test"]
        )
        yield f"  {'model':<16} {'AUPRC':>6} {'AUROC':>6}" + "   on simulated patients" * card["is_simulated"]
        yield from map("  {model:<16} {auprc:>6.3f} {auroc:>6.3f}".format_map, found.accuracy.to_dicts())
    else:
        yield f"Study {study_id}: too few patients had the outcome to judge any model."
    yield from (*card["remarks"], "Its tables are in schema `study`. The report:", str(found.page))


@describes
def _comparison(found: Comparison) -> Iterator[str]:
    yield f"{'model':<12}{'micro F1':<25}{'micro F2':<25}seconds" + "   on simulated patients" * found.is_simulated
    for result in found.results:
        f1, f2 = ("{:.3f} ({:.3f} to {:.3f})".format(*result.tuned[name][:, 0]) for name in ("f1", "f2"))
        yield f"{result.name:<12}{f1:<25}{f2:<25}{result.seconds:7.0f}"
    yield from (*found.remarks, str(found.page))


@describes
def _explained_notes(found: ExplainedNotes) -> Iterator[str]:
    yield f"{found.model} on {found.label}. Key words' contexts:"
    for title, cells in (
        ("", next(iter(found.contexts.values()))),
        *((kind, own.values()) for kind, own in found.contexts.items()),
    ):
        yield f"{title:<16}" + "".join(f"{cell:>10}" for cell in cells)
    yield from found.remarks
    review = f"{found.review_items} errors are in reviewer-1.xlsx and reviewer-2.xlsx."
    yield from (review if found.review_items else "No error has a key word to review.", str(found.page))


@describes
def _review(review: Review) -> Iterator[str]:
    def share(count: int, among: int) -> str:
        return f"{count} of {among}" + (f" ({count / among:.1%})" if among else "")

    positives, negatives = review.miscoded.values()
    agreed, kappa = [*positives, *negatives], "undefined" if review.kappa is None else f"{review.kappa:.2f}"
    yield f"Notes: {review.notes}. At least one reviewer was not sure of {review.notes - review.sure}."
    yield f"Agreement on the rest: {share(len(agreed), review.sure)}. Cohen's kappa: {kappa}."
    yield f"Judged miscoded, of those agreed on: {share(sum(agreed), len(agreed))}."
    yield f"  False positives whose code is missing: {share(sum(positives), len(positives))}."
    yield f"  False negatives whose code has no support: {share(sum(negatives), len(negatives))}."


@describes
def _coding(run: CodingRun) -> Iterator[str]:
    yield (
        f"Scored {run.notes_scored:,} new notes with {run.model_version}. {run.patients:,} patients have suggestions: "
        f"{run.likely_missing:,} codes are likely missing, and {run.no_support:,} have no support in the notes."
    )
    if run.patients_waiting:
        yield f"{run.patients_waiting:,} patients still have notes waiting. Run `mhmodels notes score` again."
    yield str(run.workbook)
