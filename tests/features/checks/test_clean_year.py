import pytest

from mhmodels.core.weeks import WEEK
from mhmodels.features.checks.check import check
from tests.conftest import change, table


@pytest.mark.parametrize("count", [10, pytest.param(52, marks=pytest.mark.long)])
def test_clean_data_passes_every_week(last_week_published, copy_of, trust, count):
    """The short form has Christmas, and the long one Easter too."""
    warehouse = copy_of(last_week_published)
    weeks = [trust.as_of - back * WEEK for back in range(count + 1, 1, -1)]
    # One statement in place of a start of dbt a week. The view gives each week as it was known at the time.
    change(
        warehouse,
        "insert into features.scored_weeks select *, 1 from derived.patient_weeks where week between %s and %s",
        weeks[0],
        weeks[-1],
    )
    assert [check(warehouse, week).findings for week in weeks] == [{}] * count
    against = {
        row.measure.partition("against ")[2] for row in table(warehouse, "select distinct measure from ops.profiles")
    }
    assert {"the last accepted check", "the champion's training data"} <= against
