"""The models in each cohort by share of weeks with a note, and from what share the notes help."""

from collections.abc import Sequence

import polars as pl

from mhmodels.models.catalogue import (
    REFERENCE_MODEL,
    Input,
    reads,
)
from mhmodels.models.metrics.subgroups import ALL
from mhmodels.reports.small_counts import has_enough_crises, sizes
from mhmodels.reports.study.accuracy import TableRows
from mhmodels.reports.study.groups import NOTE_COHORTS, cohort_models
from mhmodels.reports.study.metrics import TestSample

OWN = "cohort"


def trained_in_cohort(model: str) -> str:
    return f"cohort_{model}"


def note_cohort_table(rows: pl.DataFrame, models: Sequence[str]) -> TableRows:
    for cohort in NOTE_COHORTS:
        group = rows.filter(note_cohort=cohort)
        sample, counts = TestSample(group) if has_enough_crises(group) else None, sizes(group)
        own = {model: trained_in_cohort(model) for model in cohort_models(models)}
        everywhere = {model: model for model in models if model == REFERENCE_MODEL or reads(model, Input.NOTES)}
        for trained_on, columns in (OWN, own), (ALL, everywhere):
            scores_by_model = {
                model: sample.of(name) for model, name in columns.items() if sample and not group[name].has_nulls()
            }
            for model in columns:
                figures: dict[str, object] = {"note_cohort": cohort, "trained_on": trained_on, "model": model, **counts}
                if model in scores_by_model:
                    figures |= scores_by_model[model].over_weeks()
                    if model != REFERENCE_MODEL and REFERENCE_MODEL in scores_by_model:
                        figures |= scores_by_model[model].against(scores_by_model[REFERENCE_MODEL])
                yield figures


def where_notes_help(table: pl.DataFrame, model: str, trained_on: str) -> str:
    """Say in which cohorts notes help: those where the whole interval of the gain over the trees is above 0."""
    own = dict(table.filter(model=model, trained_on=trained_on).select("note_cohort", "auprc_gain_low").rows())
    evaluated = [cohort for cohort in NOTE_COHORTS if own.get(cohort) is not None]
    helped = [cohort for cohort in evaluated if own[cohort] > 0]
    if not evaluated:
        return "there is too little data to say whether notes help."
    scope = "" if len(evaluated) == len(NOTE_COHORTS) else f" ({len(evaluated)} of the six cohorts could be judged)"
    if not helped:
        return f"notes are not shown to help in any cohort{scope}."
    if helped == evaluated[-len(helped) :]:
        return f"notes help from {10 * NOTE_COHORTS.index(helped[0])}% of weeks with a note{scope}."
    return f"notes help at {' and '.join(helped)} of weeks with a note, but not in every higher cohort{scope}."
