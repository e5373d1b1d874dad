from mhmodels.steps.check import check
from mhmodels.weeks import WEEK
from tests.conftest import change, table


def test_clean_data_passes_every_week_of_a_year_with_christmas_and_easter(last_week_published, copy_of, trust):
    warehouse = copy_of(last_week_published)
    weeks = [trust.as_of - back * WEEK for back in range(53, 1, -1)]
    # One statement in place of 52 starts of dbt. The view gives each week as it was known at the time.
    change(
        warehouse,
        "insert into features.scored_weeks select *, 1 from derived.patient_weeks where week between %s and %s",
        weeks[0],
        weeks[-1],
    )
    assert [check(warehouse, week).findings for week in weeks] == [{}] * 52
    against = {
        row.measure.partition("against ")[2] for row in table(warehouse, "select distinct measure from ops.profiles")
    }
    assert {"the last accepted check", "the champion's training data"} <= against
