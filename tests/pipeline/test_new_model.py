"""A model that exists only here needs nothing but its class and one entry in the catalogue."""

import json
from dataclasses import dataclass

import numpy as np

from mhmodels.models.catalogue import CRISIS_MODELS, ModelSpec
from mhmodels.models.crisis.model import Model
from mhmodels.models.training.champion import promote
from mhmodels.models.training.train import train
from mhmodels.operations.weekly import score
from mhmodels.reports.patient.explain import explain
from mhmodels.reports.study.report import write_report
from mhmodels.reports.study.run import StudyOptions, run_study
from tests.conftest import table


@dataclass
class Correlations(Model):
    weights: list[float]
    features = ("crisis_episodes_24w", "contacts_dna_24w", "contacts_unplanned_4w")

    @classmethod
    def fit(cls, context, params):
        assert [type(each).__name__ for each in context.base_models] == ["LogReg5"]
        return cls([np.corrcoef(each, context.train.labels)[0, 1] for each in context.train.columns(cls.features).T])

    def contributions(self, rows):
        return rows.columns(self.features) * np.array(self.weights)

    def margin(self, rows):
        return self.contributions(rows).sum(axis=1)

    def save(self, folder):
        (folder / "weights.json").write_text(json.dumps(self.weights))

    @classmethod
    def load(cls, folder):
        return cls(json.loads((folder / "weights.json").read_text()))


def test_a_new_model_is_trained_scored_explained_and_evaluated(last_week_published, copy_of, monkeypatch):
    monkeypatch.setitem(CRISIS_MODELS, "correlations", ModelSpec(f"{__name__}:Correlations", builds_on=("logreg5",)))
    warehouse = copy_of(last_week_published)
    trained = train(warehouse, ["correlations"], trials=0).trained
    assert [each.model for each in trained] == ["logreg5", "correlations"]

    promote(warehouse, "correlations", "test")
    score(warehouse, republish="a new model")
    assert table(warehouse, "select distinct model from risk.scores where is_champion") == [("correlations",)]
    assert {row.feature for row in table(warehouse, "table risk.reasons")} == set(Correlations.features)

    first = table(warehouse, "select * from risk.crisis_list order by probability desc")[0]
    patient = explain(warehouse, first.patient_id).patient
    assert np.isclose(patient.probability, first.probability)
    assert patient.reasons

    run_study(warehouse, StudyOptions(["correlations"]))
    evaluation = write_report(warehouse)
    assert evaluation.accuracy.filter(model="correlations")["auroc"].item() > 0.55
    assert "correlations" in evaluation.page.read_text()
    assert table(warehouse, "select count(correlations) from study.predictions")[0][0] > 10_000
