"""Gathers the study report's tables and charts."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import polars as pl

from mhmodels.models.catalogue import (
    CRISIS_MODELS,
    REFERENCE_MODEL,
    Input,
    baselines,
    reads,
)
from mhmodels.models.metrics.subgroups import ALL
from mhmodels.reports.pages import render
from mhmodels.reports.study import charts, shap_charts
from mhmodels.reports.study.groups import NOTE_COHORTS, cohort_models
from mhmodels.reports.study.note_cohorts import OWN, where_notes_help
from mhmodels.reports.study.store import Study
from mhmodels.reports.study.subgroups import by_crises_caught


def study_body(
    study: Study, tables: Mapping[str, pl.DataFrame], contributions: pl.DataFrame, champion: str | None
) -> str:
    """The report's HTML, for a file and for the web app."""
    rows = {name: sorted(table.to_dicts(), key=_order) for name, table in tables.items()}
    tables = {name: pl.DataFrame(rows[name], table.schema) for name, table in tables.items()}
    models = tables["accuracy"]["model"].to_list()
    best = study.card["best"] if models else None
    focus = champion if champion in models else best
    compared = [model for model in models if model in (focus, best, REFERENCE_MODEL, baselines()[-1])]
    explained = [model for model in models if model in contributions["model"]]
    joint = [model for model in explained if reads(model, Input.NOTES)]
    helps = [*((model, OWN) for model in cohort_models(joint)), *((model, ALL) for model in joint)]
    return render(
        "study.html",
        study=study,
        card=study.card,
        version=version("mhmodels"),
        **rows,
        best=best,
        **by_crises_caught([row for row in rows["subgroups"] if row["model"] == focus]),
        reference=REFERENCE_MODEL,
        focus=focus,
        is_champion=focus == champion,
        notes_help=[(model, on, where_notes_help(tables["note_cohorts"], model, on)) for model, on in helps],
        charts={
            "weekly": charts.weekly(tables["weekly"], models),
            "note_cohorts": charts.note_cohorts(tables["note_cohorts"]),
            "calibration": charts.calibration(tables["calibration"], compared),
            "decision_curves": charts.decision_curves(tables["decision_curves"], compared),
        }
        if models
        else {},
        shap={
            model: shap_charts.all_charts(
                tables["importance"].filter(model=model),
                contributions.filter(model=model),
            )
            for model in explained
        },
    )


def _order(own: Mapping[str, Any]) -> tuple[Any, ...]:
    """A sort key for a table's rows, since SQL keeps no order."""
    cohort, model = own.get("note_cohort", ALL), own.get("against", own.get("model"))
    return (
        own.get("characteristic", ALL) != ALL,
        own.get("characteristic", ""),
        own.get("subgroup") == "not recorded",
        own.get("subgroup", ""),
        (ALL, *NOTE_COHORTS).index(cohort),
        own.get("trained_on", ""),
        [*CRISIS_MODELS, "everyone", None].index(model),
        *(own.get(name, 0) for name in ("position", "week", "band", "threshold")),
    )
