"""A simulated whole caseload with events: its lists, a trust's own task, the Python API and MEDS."""

import re
from dataclasses import replace
from pathlib import Path

import meds
import polars as pl
import pyarrow.parquet as pq
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from mhmodels.api import Home, Refusal
from mhmodels.cli.messages import describe
from mhmodels.core.weeks import WEEK
from mhmodels.models.training.champion import promote, roll_back
from mhmodels.models.training.train import retrain_other_tasks, train
from mhmodels.operations import weekly
from mhmodels.reports.study.report import write_report
from mhmodels.reports.study.run import StudyOptions, run_study
from mhmodels.simulate import DEFAULT_AS_OF, simulate
from mhmodels.sources.contract import DATED_TABLES, PATIENTS
from mhmodels.sources.ingest import ingest
from tests.conftest import change, environment_of, table
from tests.reading import read_page, words

FIRST, SECOND = DEFAULT_AS_OF - WEEK, DEFAULT_AS_OF


@pytest.fixture(scope="module")
def extracts(tmp_path_factory):
    folder, trust = tmp_path_factory.mktemp("caseload"), simulate(1500, seed=21, years=5, useless_codes=3)
    trust.as_it_stood(FIRST).write(folder / "first")
    trust.delta(FIRST).write(folder / "delta")
    return folder


@pytest.fixture(scope="module")
def first_week(new_warehouse, extracts):
    warehouse = new_warehouse()
    list(weekly.run(warehouse, extracts / "first"))
    return warehouse


@pytest.fixture(scope="module")
def second_week(first_week, copy_of, extracts, command):
    """With a task of the trust's own, and a team for the patients who have none."""
    warehouse = copy_of(first_week, default_team="CMHT-02")
    (warehouse.settings.folder("tasks") / "Emergency visits.yml").write_text(
        "description: an emergency visit\ncohort_where: age_years >= 18\noutcome: events\n"
        "outcome_where: code like 'acute:%'\nhorizon_days: 56\n"
    )
    done = command(warehouse, "train", "--task", "emergency_visits", "--models", "struct_xgb", "--trials", "0")
    assert "Task emergency_visits" in done.stdout, done.stderr
    *_, published = weekly.run(warehouse, extracts / "delta")
    assert "for emergency_visits in risk.task_scores" in describe(published)
    return warehouse


def test_patients_with_no_crisis_are_scored_and_events_give_reasons(first_week):
    assert table(first_week, "select task from risk.runs") == [("caseload",)]
    ((share,),) = table(
        first_week,
        "select avg((patient_id not in (select patient_id from raw.crisis_events))::int) from risk.champion_scores",
    )
    assert share > 0.7
    reasons = [row.description for row in table(first_week, "select description from risk.reasons")]
    assert any(re.fullmatch(r"Latest PHQ-9 \(mood\) was \d+", each) for each in reasons)


def test_the_default_team_lists_patients_with_no_team_and_sees_the_new_ones_first(second_week):
    listed = table(
        second_week,
        "select patient_id, is_new, has_referral from risk.current_list "
        "join risk.caseloads using (week, team, patient_id) where team = 'CMHT-02' order by position",
    )
    assert {row.has_referral for row in listed} == {True, False}
    assert not table(second_week, "select from risk.caseloads where team = 'unassigned' and week = %s", SECOND)
    earlier = {
        row.patient_id
        for row in table(second_week, "select * from risk.crisis_list where week = %s and team = 'CMHT-02'", FIRST)
    }
    assert [row.is_new for row in listed] == [row.patient_id not in earlier for row in listed]
    page = read_page(second_week.settings.home / "teams" / "CMHT-02" / str(SECOND) / "list.html")
    assert (
        page.xpath("//table[contains(@class, 'new')]//@data-of")
        == [row.patient_id for row in listed if row.is_new]
        != []
    )
    assert words(page).count("No team") == sum(not row.has_referral for row in listed)


def test_a_default_team_that_gets_no_list_is_refused(first_week):
    mistyped = replace(first_week, settings=first_week.settings.model_copy(update={"default_team": "cmht-02"}))
    with pytest.raises(Refusal, match="MHMODELS_DEFAULT_TEAM is not the code"):
        weekly.score(mistyped)


def test_a_trusts_own_task_publishes_beside_the_lists(second_week, copy_of, command, capsys):
    warehouse = copy_of(second_week, default_team="CMHT-02")
    scores = table(warehouse, "select patient_id, probability from risk.task_scores order by 1")
    adults = table(
        warehouse, "select patient_id from features.scored_weeks where week = %s and age_years >= 18 order by 1", SECOND
    )
    assert [row.patient_id for row in scores] == [row.patient_id for row in adults]
    home = Home(warehouse)
    predicted = home.model(task="emergency_visits").predict(home.features(SECOND, task="emergency_visits"))
    assert predicted.to_list() == [row.probability for row in scores]
    assert table(warehouse, "select distinct task from risk.scores join ops.models using (model_version)") == [
        ("caseload",)
    ]
    assert (
        "* is the champion of emergency_visits"
        in command(warehouse, "models", "--task", "emergency_visits", "list").stdout
    )
    assert "already published for" in describe(weekly.score_task(warehouse, "emergency_visits"))

    file = warehouse.settings.home / "tasks" / "Emergency visits.yml"
    file.write_text(file.read_text().replace("56", "28"))
    assert weekly.score(warehouse).beside == []
    assert "emergency_visits has changed since" in capsys.readouterr().err
    assert [each.task for each in retrain_other_tasks(warehouse)] == ["emergency_visits"]
    with pytest.raises(Refusal, match="--republish"):
        weekly.score_task(warehouse, "emergency_visits")
    weekly.score_task(warehouse, "emergency_visits", republish="a shorter horizon")
    assert table(warehouse, "select patient_id, probability from risk_archive.task_scores order by 1") == scores


def test_a_study_of_any_task_counts_the_outcomes_of_patients_with_no_score(second_week, copy_of):
    warehouse = copy_of(second_week)
    run_study(warehouse, StudyOptions(["logreg5"], task="emergency_visits"))
    page = words(read_page(write_report(warehouse).page))
    assert "Predicting an emergency visit within 56 days" in page
    ((everyones, scored, caught),) = table(
        warehouse,
        """
        with span as (select min(week) + 49 as first, max(week) + 7 as last from study.predictions),
        visits as (
            select patient_id, min(occurred_at)::date as onset from raw.events
            join raw.patients using (patient_id) cross join span
            where code like 'acute:%' and opted_out is not true and occurred_at >= first and occurred_at < last
            group by patient_id, date_trunc('week', occurred_at)
        )
        select count(*) as everyones,
            count(*) filter (where (patient_id, onset) in (select patient_id, onset from study.predictions)) as scored,
            count(*) filter (
                where (patient_id, onset) in (
                    select patient_id, onset from study.predictions join study.listed using (patient_id, week)
                )
            ) as caught
        from visits
        """,
    )
    (found,) = table(warehouse, "select * from study.subgroups where characteristic = 'all'")
    assert (found.scored_share, found.caught_share) == pytest.approx((scored / everyones, caught / everyones))
    assert caught < scored < everyones
    with pytest.raises(Refusal, match="stored study is of the task emergency_visits"):
        write_report(warehouse, task="caseload")


def test_an_upgraded_home_lists_for_relapse_until_a_caseload_model_is_promoted(first_week, copy_of):
    warehouse = copy_of(first_week)
    change(warehouse, "delete from ops.model_promotions; update ops.first_task set task = 'relapse'")
    train(warehouse, ["logreg5"], trials=0)
    weekly.score(warehouse, republish="as before the upgrade")
    reasons = {row.reason for row in table(warehouse, "select reason from risk.not_scored")}
    assert reasons >= {"no_previous_crisis", "left"}
    assert not table(
        warehouse, "select from risk.scores where patient_id not in (select patient_id from raw.crisis_events)"
    )

    change(warehouse, "insert into ops.modes (is_live, changed_by, reason) values (true, 'a test', '')")
    assert "Recommended: " in describe(train(warehouse, ["logreg5"], trials=0, task="caseload"))
    assert table(warehouse, "table ops.list_task") == [("relapse",)]
    promote(warehouse, "logreg5", "whole caseload", "a test", "caseload")
    assert weekly.score(warehouse, republish="whole caseload").run.task == "caseload"
    assert table(warehouse, "select distinct task from risk.task_scores") == [("relapse",)]
    assert roll_back(warehouse, "not yet", "a test").task == "relapse"
    assert table(warehouse, "table ops.list_task") == [("relapse",)]


def test_the_manuals_python_example_runs(first_week, copy_of, monkeypatch):
    warehouse = copy_of(first_week)
    for name, text in environment_of(warehouse).items():
        monkeypatch.setenv(name, text)
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    exec("".join(re.findall(r"```python\n(.*?)```", manual, re.S)), made := {})
    published = table(warehouse, "select probability from risk.champion_scores order by patient_id")
    assert made["probabilities"].to_list() == [row.probability for row in published]

    home, own = made["home"], made["registered"]
    rows = home.features(made["ours"].first, made["ours"].last).join(
        pl.DataFrame(
            table(warehouse, "select patient_id, died_at from raw.patients where opted_out is not true"),
            ["patient_id", "died_at"],
            orient="row",
            infer_schema_length=None,
        ),
        on="patient_id",
    )
    dies = (pl.col("died_at") < pl.col("week") + 4 * WEEK).fill_null(False)
    rows = rows.filter((pl.col("crisis_within_28d") == 1) | (pl.col("crisis_within_28d").eq(0) & ~dies))
    assert made["ours"].auroc == pytest.approx(roc_auc_score(rows["crisis_within_28d"], own.predict(rows)))
    assert made["ours"].auroc > 0.6

    promote(warehouse, own.name, "a test")
    weekly.score(warehouse, models=[own.name], republish="their own model")
    published = table(warehouse, "select probability from risk.champion_scores order by patient_id")
    assert own.predict(home.features(FIRST)).to_list() == pytest.approx(
        [row.probability for row in published], abs=1e-12
    )
    assert {row.feature for row in table(warehouse, "select feature from risk.reasons")} <= set(own.features)


def test_the_api_refuses_what_would_mislead(first_week):
    home, classifier = Home(first_week), make_pipeline(SimpleImputer(), LogisticRegression())
    with pytest.raises(Refusal, match="has seen the outcomes"):
        home.evaluate(home.model(), FIRST - 200 * WEEK)
    with pytest.raises(Refusal, match="lacks 1 of the columns"):
        home.model().predict(home.features(FIRST).drop("contacts_4w"))
    with pytest.raises(Refusal, match="one of our models' names"):
        home.train(classifier, "fusion")
    with pytest.raises(Refusal, match="ethnicity_black is not a feature that models may read"):
        home.train(classifier, "own", features=["ethnicity_black"])
    unnamed = make_pipeline(FunctionTransformer(lambda values: values.fillna(0)), LogisticRegression())
    with pytest.raises(Refusal, match="could not import"):
        home.register(home.train(unnamed, "own", features=["contacts_4w"]))


def test_meds_is_valid_and_loads_back_as_the_same_records(first_week, new_warehouse, command, tmp_path):
    done = command(first_week, "export", "meds", folder := tmp_path / "meds")
    assert "who opted out" in done.stdout, done.stderr
    for schema, name in (
        (meds.DataSchema, "data"),
        (meds.LabelSchema, "labels/caseload"),
        (meds.CodeMetadataSchema, meds.code_metadata_filepath),
        (meds.SubjectSplitSchema, meds.subject_splits_filepath),
    ):
        schema.validate(pq.read_table(folder / name))
    splits = pl.read_parquet(folder / meds.subject_splits_filepath)
    for (split,), subjects in splits.group_by("split"):
        assert set(pl.read_parquet(folder / "data" / split)["subject_id"]) == set(subjects["subject_id"])
    rows = pl.read_parquet(folder / "data" / "train")
    assert rows.select("subject_id", "time").equals(rows.select("subject_id", "time").sort("subject_id", "time"))
    assert {"MEDS_BIRTH", "MEDS_DEATH", "HOSPITAL_ADMISSION", "Mood/PHQ-9", "CONTACTS//attendance//dna"} <= set(
        rows["code"]
    )
    assert not rows["record"].str.contains('"(text|display_id|care_coordinator)"').any()

    report = ingest(again := new_warehouse(), folder)
    assert not any(each.rejected for each in report.tables)
    for each in PATIENTS, *DATED_TABLES:
        kept = [name for name in each.columns if name not in ("text", "display_id", "care_coordinator", "deleted")]
        willing = "patient_id in (select patient_id from raw.patients where opted_out is not true)"
        query = f"select row({', '.join(kept)})::text from raw.{each.name} where {willing} order by 1"
        assert table(again, query) == table(first_week, query) != []
