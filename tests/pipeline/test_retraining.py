from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from mhmodels.api import Home
from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.core.weeks import WEEK
from mhmodels.features import read
from mhmodels.features.build import choose_week, current_build
from mhmodels.features.export import export_features
from mhmodels.features.tasks.definition import open_task
from mhmodels.models.catalogue import CRISIS_MODELS
from mhmodels.models.encode import encode
from mhmodels.models.training import inputs
from mhmodels.models.training.champion import promote, roll_back
from mhmodels.models.training.data import read_training_data
from mhmodels.models.training.train import train
from mhmodels.operations.demo import SMALL_ENCODER
from mhmodels.operations.weekly import run, score
from mhmodels.reports.patient.explain import explain
from tests.conftest import change, table
from tests.reading import read_page


def champion(warehouse):
    return table(warehouse, "select model_version from ops.promotions order by promotion_id desc limit 1")[0][0]


@pytest.fixture(scope="module")
def all_trained(last_week_published, copy_of):
    warehouse = copy_of(last_week_published, encoder=SMALL_ENCODER)
    change(warehouse, "update raw.notes set text = left(text, 40)")  # to keep encoding short
    with pytest.raises(Refusal, match="mhmodels encode"):
        train(warehouse, ["hybrid_dnn"], trials=0)
    encode(warehouse)
    train(warehouse, trials=0, minutes=0.7)
    return warehouse


def test_every_model_scores_and_any_can_be_champion_with_reasons(all_trained, copy_of):
    warehouse = copy_of(all_trained, encoder=SMALL_ENCODER)
    for name in "unstruct_dnn", "ensemble_dnn", "fusion":
        promote(warehouse, name, "test")
        score(warehouse, republish="new champion")
        assert dict(table(warehouse, "select distinct model, is_champion from risk.scores")) == {
            each: each == name for each in CRISIS_MODELS
        }
        assert not table(warehouse, "select patient_id from risk.scores except select patient_id from risk.reasons")
        raised = table(
            warehouse, "select description from risk.reasons where feature = 'note_wording' and contribution > 0"
        )
        if name != "fusion":  # which may find nothing in notes so short. The next test is its own
            assert ("The wording of their clinical notes",) in raised


def test_fusion_gives_the_notes_as_a_reason_when_they_help(last_week_published, copy_of):
    warehouse = copy_of(last_week_published, quote_notes=True)
    change(
        warehouse,
        """
        update raw.notes set text = 'Settled.';
        update raw.notes set text = 'Feels hopeless.' from raw.crisis_events as crises
        where crises.patient_id = notes.patient_id and occurred_at::date - written_at::date between 7 and 35
        """,
    )
    train(warehouse, ["fusion"], trials=0)
    promote(warehouse, "fusion", "test")
    score(warehouse, models=["fusion"], republish="new champion")
    assert table(warehouse, "select from risk.reasons where feature = 'note_wording' and contribution > 0.1")
    unlisted = "select sentence from care.quotes where patient_id not in (select patient_id from risk.crisis_list)"
    assert ("Feels hopeless.",) in table(warehouse, unlisted)


def test_quotes_come_from_the_patients_own_open_notes_and_go_with_them(all_trained, copy_of, trust):
    warehouse = copy_of(all_trained, encoder=SMALL_ENCODER, quote_notes=True)
    change(warehouse, "update raw.notes set restricted = hashtext(id) % 2 = 0")
    promote(warehouse, "unstruct_dnn", "test")
    score(warehouse, models=["unstruct_dnn"], republish="with quotes")
    sources = table(
        warehouse,
        """
        select bool_and(not restricted) as is_open, count(notes.id) > 0 as is_found from care.quotes left join raw.notes
            on (notes.patient_id, written_at::date) = (quotes.patient_id, written_on) and strpos(text, sentence) > 0
                and notes.text_hash = quotes.text_hash::uuid
        group by quotes.patient_id, position
        """,
    )
    assert len(sources) > 10
    assert set(sources) == {(True, True)}
    (quote,) = table(
        warehouse, "select patient_id, team, sentence from care.quotes join risk.crisis_list using (patient_id) limit 1"
    )
    page = read_page(warehouse.settings.home / "teams" / quote.team / str(trust.as_of - WEEK) / "list.html")
    assert quote.sentence in "".join(page.itertext())
    assert quote.sentence in "".join(read_page(explain(warehouse, quote.patient_id).page).itertext())
    change(warehouse, "update raw.notes set restricted = true where patient_id = %s", quote.patient_id)
    assert quote.sentence not in "".join(read_page(explain(warehouse, quote.patient_id).page).itertext())
    score(warehouse, models=["unstruct_dnn"])
    quoted = {row.patient_id for row in table(warehouse, "select patient_id from care.quotes")}
    assert quoted
    assert quote.patient_id not in quoted


def test_python_gets_every_models_published_scores_from_an_export(all_trained, copy_of, tmp_path):
    warehouse = copy_of(all_trained, encoder=SMALL_ENCODER)
    week = score(warehouse, republish="every model").week
    export_features(warehouse, week - WEEK, week, tmp_path / "features.csv")
    frame = pl.read_csv(tmp_path / "features.csv", infer_schema_length=None)
    for name in CRISIS_MODELS:
        published = table(warehouse, "select probability from risk.scores where model = %s order by patient_id", name)
        predicted = Home(warehouse).model(name).predict(frame).filter(frame["week"] == str(week))
        assert predicted.to_list() == pytest.approx([row.probability for row in published], abs=1e-6), name


def test_a_card_says_how_its_model_was_made(all_trained):
    ((card,),) = table(all_trained, "select card from ops.models where model = 'hybrid_dnn'")
    assert (card["data_cutoff"], card["encoder"]["name"], card["seed"]) == ("2026-02-23", SMALL_ENCODER, 0)
    assert len(card["features"]) > 450
    assert card["settings"]["dropout"] == 0.5
    assert 0 < card["metrics"]["auprc"] < 1


def test_another_encoder_is_refused_and_does_not_hold_up_the_list(all_trained, copy_of, tmp_path):
    warehouse = copy_of(all_trained, encoder="another/encoder", list_size=5)
    promote(warehouse, "struct_xgb", "test")
    with pytest.raises(Refusal, match="trained with the encoder"):
        score(warehouse, models=["hybrid_dnn"], republish="test")
    with pytest.raises(Refusal, match="trained with the encoder"):
        promote(warehouse, "hybrid_dnn", "test")
    score(warehouse, republish="test")
    scored = {row.model for row in table(warehouse, "select distinct model from risk.scores")}
    assert "struct_dnn" in scored
    assert "hybrid_dnn" not in scored


def test_patients_with_waiting_notes_are_scored_and_counted_and_run_encodes_the_new_week(
    all_trained, copy_of, trust, tmp_path
):
    warehouse = copy_of(all_trained, encoder=SMALL_ENCODER)
    change(warehouse, "update raw.notes set text = text || ' Amended.' where written_at > '2026-02-16'")
    assert "not encoded yet" in describe(score(warehouse, republish="more models"))
    (latest,) = table(warehouse, "select * from risk.runs where status = 'published'")
    assert latest.notes_not_encoded > 20
    assert table(warehouse, "select count(*) from risk.scores") == [(len(CRISIS_MODELS) * latest.patients_scored,)]

    trust.delta(trust.as_of - WEEK).write(tmp_path)
    list(run(warehouse, tmp_path))
    assert table(warehouse, "select notes_not_encoded from risk.runs where week = %s", trust.as_of) == [(0,)]


def test_promotions_roll_back_one_at_a_time(all_trained, copy_of, command):
    warehouse = copy_of(all_trained, encoder=SMALL_ENCODER)
    first = champion(warehouse)
    second = promote(warehouse, "logreg5", "test").model_version
    assert command(warehouse, "models", "promote", "one_year_total", "--reason", "simplest").returncode == 0
    assert f"* {champion(warehouse)}" in command(warehouse, "models").stdout
    assert second in command(warehouse, "models", "rollback").stdout
    assert roll_back(warehouse, "test").model_version == first
    with pytest.raises(Refusal, match="no trained model called"):
        promote(warehouse, "oracle", "test")


@pytest.mark.long
def test_a_study_resumes_and_an_excluded_period_is_left_out(last_week_published, copy_of):
    warehouse, period = copy_of(last_week_published), (date(2023, 3, 6), date(2023, 5, 28))
    for trials in 1, 2:
        training = train(warehouse, ["struct_xgb"], trials=trials, exclude=[period])
    assert table(warehouse, "select count(*) as trials, count(distinct study_id) from tuning.trials") == [(2, 1)]
    missing = [
        week for week in (date(2023, 1, 2) + at * WEEK for at in range(30)) if week not in training.split.train.weeks
    ]
    assert (missing[0], missing[-1], len(missing)) == (date(2023, 2, 13), date(2023, 5, 22), 15)
    assert "AUPRC" in (training.choice.reason or "") + "".join(training.choice.remarks)


def test_with_no_notes_the_text_models_are_left_out(last_week_published, copy_of):
    warehouse = copy_of(last_week_published)
    change(warehouse, "delete from raw.notes")
    training = train(warehouse, ["hybrid_dnn", "fusion"], trials=0, minutes=0.2)
    assert [version.model for version in training.trained] == ["fusion"]
    assert training.remarks[0] == "hybrid_dnn cannot be trained: there are no notes."


def test_a_trust_too_large_to_hold_is_sampled_by_patient(last_week_published, copy_of, monkeypatch):
    warehouse = copy_of(last_week_published)
    whole = read_training_data(warehouse, open_task(warehouse), ["logreg5"], None, (), 0)
    monkeypatch.setattr(inputs, "_MAX_ROWS", 3 * int(whole.train.labels.sum()) // 2)
    monkeypatch.setattr(inputs, "_MIN_NEGATIVES", 0)
    monkeypatch.setattr(inputs, "MAX_LATER_ROWS", len(whole.test) // 2)
    part = read_training_data(warehouse, open_task(warehouse), ["logreg5"], None, (), 0)
    assert len(part.train) == pytest.approx(inputs._MAX_ROWS, rel=0.2)
    assert len(part.test) == pytest.approx(len(whole.test) / 2, rel=0.2)
    assert part.test.labels.tolist() == whole.test.labels[np.isin(whole.test.patients, part.test.patients)].tolist()


def test_a_week_reads_the_same_in_any_number_of_shards(last_week_published, copy_of, monkeypatch):
    warehouse = copy_of(last_week_published)
    monkeypatch.setattr(read, "_PATIENTS_PER_SHARD", 97)
    week = choose_week(warehouse)
    with current_build(warehouse, week) as (connection, build):
        rows = read.read_week(warehouse, build, week)
        query = f"select {', '.join(rows.columns)} from features.scored_weeks where week = %s order by patient_id"
        assert rows.height > 300
        assert_frame_equal(rows, connection.read_frame(query, [week]), check_dtypes=False)
