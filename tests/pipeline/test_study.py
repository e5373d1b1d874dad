import pytest
from sklearn.metrics import average_precision_score

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.reports.study.report import write_report
from mhmodels.reports.study.run import StudyOptions, run_study
from tests.conftest import change, table
from tests.reading import read_page, words


@pytest.fixture(scope="module")
def studied(last_week_published, copy_of):
    warehouse = copy_of(last_week_published)
    with pytest.raises(Refusal, match="No study is stored"):
        write_report(warehouse)
    run_study(warehouse, StudyOptions(["logreg5", "struct_xgb", "hybrid_dnn"]))
    return warehouse, write_report(warehouse)


def test_the_report_has_every_section_and_says_what_it_could_not_do(studied, trust):
    page = read_page(studied[1].page)
    assert [words(heading)[0] for heading in page.iter("h2")] == list("I12345678")
    for said in "Simulated patients", "the 52 weeks", "hybrid_dnn cannot be trained", "TRIPOD+AI":
        assert said in words(page)
    (row,) = table(studied[0], "select * from study.subgroups where model = 'struct_xgb' and subgroup = 'all'")
    assert f"Of all crises, the lists warned of {row.caught_share:.0%}" in words(page)
    assert "did best on the validation weeks" in words(page)
    assert len(list(page.iter("img"))) == 9
    assert not [patient for patient in trust.tables["patients"]["patient_id"] if patient in words(page)]


def test_the_tables_follow_from_the_stored_predictions(studied):
    warehouse = studied[0]
    labels, scores = zip(*table(warehouse, "select crisis, struct_xgb from study.predictions"), strict=True)
    (found,) = table(warehouse, "select * from study.accuracy where model = 'struct_xgb'")
    assert found.auprc == pytest.approx(average_precision_score(labels, scores))
    assert found.auroc_low > 0.6
    assert not table(
        warehouse, "select week from study.predictions where crisis != (onset - week between 0 and 27 is true)"
    )
    assert not table(
        warehouse, "select week from study.predictions join raw.patients using (patient_id) where opted_out"
    )
    sizes = table(warehouse, "select count(*) from study.listed group by model, week")
    assert len(sizes) == 2 * 52
    assert table(warehouse, "select count(*) from risk.crisis_list")[0][0] == pytest.approx(sizes[0][0], rel=0.2)
    counts = table(
        warehouse,
        """
        select unnest(array[patients, crises_before_test, crises_in_test]) from study.cohort
        union select unnest(array[patients, crises]) from study.subgroups union select count from study.cohort_flow
        """,
    )
    assert (None,) in counts
    assert all(count % 5 == 0 and count != 5 for (count,) in counts if count)
    assert not table(warehouse, "select model from ops.models offset 3")


def test_the_dead_grow_no_older(studied):
    ages = table(
        studied[0],
        """
        select count(distinct age) from derived.subgroups join derived.cohort using (patient_key)
        join derived.calendar using (week) where week_number >= died_week group by patient_key
        """,
    )
    assert len(ages) > 20
    assert set(ages) == {(1,)}


def test_the_same_study_is_not_trained_again_and_one_with_few_crises_still_has_a_report(studied, copy_of):
    warehouse = copy_of(studied[0])
    run_study(warehouse, StudyOptions(["struct_xgb", "logreg5", "hybrid_dnn"]))
    assert len(table(warehouse, "select study_id from study.studies")) == 1
    change(warehouse, "update derived.cohort set opted_out = patient_key > 6")
    run_study(warehouse, StudyOptions())
    report = write_report(warehouse)
    assert "too few patients had the outcome" in describe(report)
    assert words(read_page(report.page)).count("Too little data") == 6
    assert table(warehouse, "select distinct study_id from study.accuracy") == [(1,)]
