import subprocess
import sys
from collections import defaultdict

import numpy as np
import psycopg2
import pytest
from scipy.special import logit
from sklearn.metrics import average_precision_score

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.core.weeks import WEEK
from mhmodels.features.build import current_build
from mhmodels.features.catalogue import features
from mhmodels.features.read import read_week
from mhmodels.lists.runs import TABLES
from mhmodels.models.training.inputs import to_rows
from mhmodels.models.training.stored_models import open_model
from mhmodels.operations.weekly import score
from mhmodels.store import Registry
from tests.conftest import change, environment_of, table


def everything(warehouse, schema="risk"):
    return {name: sorted(table(warehouse, f"select * from {schema}.{name}")) for name in TABLES}


@pytest.fixture(scope="module")
def past_weeks(last_week_published, copy_of, trust):
    warehouse = copy_of(last_week_published)
    score(warehouse, trust.as_of - 80 * WEEK, ["logreg5"])
    score(warehouse, trust.as_of - 6 * WEEK)
    return warehouse


def test_every_patient_is_scored_by_every_model_or_has_a_reason(last_week_published):
    (counts,) = table(
        last_week_published,
        """
        select (select count(*) from raw.patients) as patients, (select count(*) from risk.not_scored) as others,
            count(distinct patient_id) as scored, count(*) as scores, count(*) filter (where is_champion) as champions
        from risk.scores
        """,
    )
    assert counts.scored + counts.others == counts.patients
    assert (counts.scores, counts.champions) == (3 * counts.scored, counts.scored)
    reasons = {row.reason for row in table(last_week_published, "select reason from risk.not_scored")}
    assert reasons == {"died", "in_crisis", "no_recent_record"}


def test_ranks_follow_probability_and_then_the_id(last_week_published):
    assert not table(
        last_week_published,
        """
        select rank from (
            select rank, row_number() over (partition by model order by probability desc, patient_id) as wanted
            from risk.scores
        ) as ranks where rank != wanted
        """,
    )


def test_each_team_gets_the_top_of_its_open_referrals(last_week_published, trust):
    week, wanted = trust.as_of - WEEK, defaultdict(list)
    for patient in table(
        last_week_published,
        """
        select patient_id, array(
            select distinct team from raw.referrals
            where referrals.patient_id = scores.patient_id and team is not null and referred_at < %s
                and (discharged_at is null or discharged_at >= %s)
        ) as teams
        from risk.scores where is_champion order by rank
        """,
        week,
        week,
    ):
        for team in patient.teams or ["unassigned"]:
            wanted[team].append(patient.patient_id)
    listed = table(
        last_week_published,
        "select team, array_agg(patient_id order by position) as ids from risk.crisis_list group by 1",
    )
    assert dict(listed) == {team: wanted[team][: len(ids)] for team, ids in listed}
    assert sum(len(ids) for _, ids in listed) == sum(min(len(ids), 25) for ids in wanted.values())
    assert {team for team, _ in listed} == set(wanted)
    query = (
        "select array_agg(patient_id order by rank) from risk.champion_scores join risk.caseloads using (patient_id)"
    )
    assert table(last_week_published, f"{query} where team = 'unassigned' and not has_referral") == [
        (wanted["unassigned"],)
    ]
    assert len(wanted) > 3


def test_every_scored_patient_has_reasons_in_words(last_week_published):
    reasons = table(last_week_published, "select * from risk.reasons")
    assert {row.patient_id for row in reasons} == {
        row[0] for row in table(last_week_published, "select patient_id from risk.scores")
    }
    assert all(row.feature in features() and "_" not in row.description for row in reasons)
    assert all(row.contribution > 0 or row.description.startswith("Nothing raised") for row in reasons)


def test_stored_models_give_the_published_scores_and_contributions_that_add_up(last_week_published, trust):
    with current_build(last_week_published) as (connection, build):
        names = list(features())
        rows = to_rows(read_week(last_week_published, build, trust.as_of - WEEK), names)
        for version in Registry(connection).versions():
            model = open_model(last_week_published, build, version)
            published = table(
                last_week_published,
                "select probability from risk.scores where model = %s order by patient_id",
                version.model,
            )
            assert model.probabilities(rows).tolist() == [row.probability for row in published]
            assert np.ptp(logit(model.probabilities(rows)) - model.contributions(rows).sum(axis=1)) < 1e-4
            assert not any(name.startswith("ethnicity") for name in version.card["features"])
            assert version.card["metrics"]["auroc"] > 0.6
            assert 0.6 < version.card["metrics"]["observed_over_predicted"] < 1.6


def test_published_columns_suit_bi_tools_and_have_comments(last_week_published):
    columns = table(
        last_week_published,
        """
        select data_type, col_description(format('risk.%I', table_name)::regclass, ordinal_position) as comment
        from information_schema.columns where table_schema = 'risk'
        """,
    )
    assert {row.data_type for row in columns} <= {
        "text",
        "boolean",
        "integer",
        "double precision",
        "date",
        "timestamp with time zone",
    }
    assert all(row.comment for row in columns)


def test_the_same_week_again_does_nothing_and_anything_else_needs_a_reason(last_week_published, copy_of):
    before = everything(last_week_published)
    warehouse = copy_of(last_week_published)
    assert "already published" in describe(score(warehouse))
    assert "already published" in describe(score(warehouse, republish="no need"))
    assert len(table(warehouse, "select run_id from risk.runs")) == 1

    shorter = copy_of(last_week_published, list_size=3, score_opted_out=False)
    with pytest.raises(Refusal, match="--republish"):
        score(shorter)
    assert everything(shorter) == before
    score(shorter, republish="shorter lists")
    assert everything(shorter, "risk_archive") == before
    assert table(shorter, "select status, note from risk.runs order by run_id") == [
        ("superseded", None),
        ("published", "shorter lists"),
    ]
    assert table(shorter, "select max(position), min(run_id) from risk.crisis_list") == [(3, 2)]
    assert table(shorter, "select patient_id from risk.not_scored where reason = 'opted_out'")
    assert not table(shorter, "select patient_id from risk.scores join raw.patients using (patient_id) where opted_out")


def test_a_failure_inside_publishing_leaves_the_old_week_whole(last_week_published, copy_of):
    warehouse = copy_of(last_week_published, list_size=3)
    change(warehouse, "alter table risk.not_scored add check (run_id = 1)")
    with pytest.raises(psycopg2.IntegrityError):
        score(warehouse, republish="shorter lists")
    assert everything(warehouse) == everything(last_week_published)
    assert table(warehouse, "select status from risk.runs") == [("published",)]


def test_a_list_is_judged_once_its_28_days_are_over_by_the_models_that_had_not_seen_them(past_weeks, trust):
    warehouse, week = past_weeks, trust.as_of - 6 * WEEK
    assert table(warehouse, "select distinct week from risk.performance") == [(week,)]
    assert table(warehouse, "select distinct week from risk.outcomes order by 1") == [(week - 74 * WEEK,), (week,)]
    scored = table(
        warehouse,
        """
        with labels as materialized (
            select week, patient_id, crisis_within_28d from derived.patient_weeks where week = %s and not opted_out
        )
        select probability, crisis_within_28d = 1 as crisis,
            patient_id in (select patient_id from risk.crisis_list where week = scores.week) as listed
        from risk.scores join labels using (week, patient_id) where is_champion
        """,
        week,
    )
    probabilities, crises, listed = map(np.array, zip(*scored, strict=True))
    (row,) = table(warehouse, "select * from risk.performance where is_champion and characteristic = 'all'")
    assert (row.patients, row.crises, row.listed_crises) == (len(scored), crises.sum(), crises[listed].sum())
    ((everyones,),) = table(
        warehouse,
        "select count(distinct patient_key) from derived.onsets join derived.cohort using (patient_key) "
        "where onset - %s between 0 and 27 and not opted_out",
        week,
    )
    assert row.crises + row.crises_not_scored == everyones > row.crises
    assert row.auprc == pytest.approx(average_precision_score(crises, probabilities))
    totals = table(warehouse, "select sum(patients) from risk.performance group by model, characteristic")
    assert totals == [(len(scored),)] * 3 * 5


def test_the_weekly_run_warns_of_drift(past_weeks, copy_of, capsys):
    warehouse = copy_of(past_weeks)
    score(warehouse)
    assert "drifted" not in capsys.readouterr().err
    change(warehouse, "update risk.performance set crises = 5 * crises")
    score(warehouse)
    assert "calibration has drifted among patients who were not listed" in capsys.readouterr().err


def test_a_past_week_is_marked_and_a_future_or_empty_one_refused(past_weeks, trust):
    warehouse = past_weeks
    assert table(warehouse, "select week_was_past, week_seen_by_model from risk.runs order by run_id") == [
        (True, False),
        (True, True),
        (True, False),
    ]
    with pytest.raises(Refusal, match="after the cut-off"):
        score(warehouse, trust.as_of)
    with pytest.raises(Refusal, match="named by its Monday"):
        score(warehouse, trust.as_of - WEEK * 2 + WEEK / 7)
    with pytest.raises(Refusal, match="Nobody is scored"):
        score(warehouse, trust.as_of - 900 * WEEK)


def test_a_model_with_changed_files_or_features_is_refused(last_week_published, copy_of):
    warehouse = copy_of(last_week_published, list_size=3)
    (champion,) = table(warehouse, "select model_version from risk.runs")[0]
    change(warehouse, "update ops.models set card = jsonb_set(card, '{features,weeks_since_crisis}', '\"other\"')")
    with pytest.raises(Refusal, match="other definitions or code lists"):
        score(warehouse, republish="test")

    warehouse = copy_of(last_week_published, list_size=3)
    (warehouse.settings.home / "models" / champion / "calibration.json").write_text('{"slope": 1, "intercept": 0}')
    with pytest.raises(Refusal, match="are changed"):
        score(warehouse, republish="test")


def test_rows_in_another_order_and_other_shards_give_the_same_ranks_and_reasons(last_week_published, copy_of):
    warehouse = copy_of(last_week_published, workers=3)
    for name in "patients", "crisis_events", "admissions", "contacts", "referrals", "risk_assessments", "diagnoses":
        change(
            warehouse,
            f"create index shuffled on raw.{name} (md5(coalesce({'patient_id' if name == 'patients' else 'id'}, '')))",
        )
        change(warehouse, f"cluster raw.{name} using shuffled; drop index raw.shuffled")
    change(warehouse, "update ops.builds set project_hash = ''; update risk.runs set fingerprint = ''")
    assert score(warehouse, republish="shuffled").run_id == 2
    for name in TABLES:
        query = f"select to_jsonb(own) - 'run_id' as row from risk.{name} as own order by 1"
        assert table(warehouse, query) == table(last_week_published, query)


def test_the_monday_job_does_not_import_shap(last_week_published, copy_of, trust, tmp_path):
    trust.delta(trust.as_of - WEEK).write(tmp_path)
    command = [sys.executable, "-X", "importtime", "-m", "mhmodels", "run", tmp_path]
    done = subprocess.run(command, env=environment_of(copy_of(last_week_published)), capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "Published week" in done.stdout
    assert "xgboost" in imported
    assert "shap" not in imported
