"""The study's predictions for its test weeks, which are read a shard at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from mhmodels.core import progress
from mhmodels.features.catalogue import features
from mhmodels.features.computed_weeks import stream_computed
from mhmodels.features.read import RowFilter, read_chosen
from mhmodels.features.tasks.views import TaskViews
from mhmodels.lists import team_lists
from mhmodels.lists.places import ListRules, fill_lists
from mhmodels.models.crisis.calibration import CalibratedModel
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.notes import Notes
from mhmodels.models.crisis.split import Period
from mhmodels.models.encode import known_encoder
from mhmodels.models.metrics.subgroups import AUDITED
from mhmodels.models.training.inputs import input_names, read_model_notes, to_rows
from mhmodels.reports.study.groups import NOTE_COHORTS, cohort_models, note_cohorts
from mhmodels.reports.study.note_cohorts import trained_in_cohort
from mhmodels.reports.study.shap_values import choose_rows, has_shap_plots, shap_tables
from mhmodels.store import Build, Connection, Warehouse


@dataclass(frozen=True)
class StudyModels:
    main: Mapping[str, CalibratedModel]
    in_cohorts: Mapping[tuple[int, str], CalibratedModel]


@dataclass(frozen=True)
class TestWeeks:
    """Scores, lists and explains the test weeks. The caller is inside `current_build`."""

    warehouse: Warehouse
    connection: Connection
    build: Build
    views: TaskViews
    period: Period
    models: StudyModels

    def predictions(self) -> pl.DataFrame:
        weeks = ", ".join(f"'{week}'" for week in self.period.weeks)
        selection = RowFilter(
            self.views,
            self.period.first,
            self.period.last,
            f"not opted_out and label is not null and week in ({weeks})",
        )
        shards = stream_computed(
            self.warehouse,
            self.build,
            selection,
            ["patient_id", "label", "died_in_horizon", *self._names],
            "Scoring the test weeks",
        )
        scored = pl.concat(self._scored(shard) for shard in shards if shard.height)
        groups = self.connection.read_frame(
            f"select patient_key, week, {', '.join(AUDITED)} from derived.subgroups where week in ({weeks})"
        )
        onsets = self.connection.read_frame(f"select patient_key, onset from {self.views.onsets} order by onset")
        return (
            scored.join(groups, on=["patient_key", "week"])
            .sort("week", "patient_key")
            .join_asof(
                onsets, left_on="week", right_on="onset", by="patient_key", strategy="forward", check_sortedness=False
            )
            .with_columns(onset=pl.when("crisis").then("onset"))
        )

    def listed(self, predictions: pl.DataFrame, rules: ListRules) -> pl.DataFrame:
        """Each model's team lists, made as the weekly job makes them."""
        caseloads = self.connection.read_frame(
            "select week, team, gets_list, list_size, patient_id from derived.caseloads where week = any(%s)",
            [list(self.period.weeks)],
        )
        listed = []
        for (week,), own in predictions.select("week", "patient_id", *self.models.main).group_by("week"):
            teams = caseloads.filter(week=week)
            for model in self.models.main:
                ranked = team_lists.ranked(own["patient_id"], own[model])
                top = fill_lists(ranked, teams, rules)
                listed.append(top.select(pl.col("patient_id").unique(), model=pl.lit(model), week=week))
        return pl.concat(listed) if listed else pl.DataFrame()

    def not_scored(self, predictions: pl.DataFrame) -> pl.DataFrame:
        """The crises in the test weeks that no scored week led up to, such as those of patients new to the trust."""
        everyones = self.connection.read_frame(
            f"""
            select patient_key, patient_id, onset, {", ".join(f"groups.{name}" for name in AUDITED)}
            from {self.views.onsets} as onsets join derived.cohort using (patient_key)
            join derived.subgroups as groups using (patient_key)
            where week = any(%s) and onset - week between 0 and 6 and not opted_out
            """,
            [list(self.period.weeks)],
        )
        return everyones.join(predictions, on=["patient_key", "onset"], how="anti").drop("patient_key")

    def shap_values(self, predictions: pl.DataFrame, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
        explained = [name for name in self.models.main if has_shap_plots(name)]
        chosen = choose_rows(predictions, explained, seed)
        if not explained or chosen.is_empty():
            return pl.DataFrame(), pl.DataFrame()
        with progress.bar("Computing SHAP values"):
            frame = read_chosen(self.connection, chosen, ["patient_id", *self._names])
            chosen = chosen.join(frame.select("patient_key", "week").with_row_index(), on=["patient_key", "week"])
            rows = self._rows(frame)
            tables = [
                shap_tables(features(self.build.declared), name, self.models.main[name], rows, chosen)
                for name in explained
            ]
        return pl.concat(table for table, _ in tables), pl.concat(table for _, table in tables)

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return input_names(self.warehouse.settings, self.build)

    @cached_property
    def _notes(self) -> Notes:
        models = [each.model for each in self.models.main.values()]
        encoder = known_encoder(self.warehouse) if any(model.reads_vectors for model in models) else None
        with_text = any(model.reads_text for model in models)
        return read_model_notes(self.connection, encoder, self.period.last, with_text=with_text)

    def _rows(self, frame: pl.DataFrame) -> Dataset:
        return replace(to_rows(frame, self._names), notes=self._notes)

    def _scored(self, shard: pl.DataFrame) -> pl.DataFrame:
        rows = self._rows(shard)
        cohorts = note_cohorts(rows)
        scores = {name: model.probabilities(rows) for name, model in self.models.main.items()}
        scores |= {trained_in_cohort(name): np.full(len(rows), np.nan) for name in cohort_models(self.models.main)}
        for (number, name), model in self.models.in_cohorts.items():
            if (own := cohorts == number).any():
                scores[trained_in_cohort(name)][own] = model.probabilities(rows.take(own))
        return shard.select(
            "patient_id",
            "patient_key",
            "week",
            "died_in_horizon",
            *(pl.Series(name, own, pl.Float32).fill_nan(None) for name, own in scores.items()),
            crisis=pl.col("label") == 1,
            note_cohort=pl.Series(NOTE_COHORTS).gather(cohorts),
        )
