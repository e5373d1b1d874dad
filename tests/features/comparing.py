"""Reading features back, and comparing them cell by cell."""

from collections import defaultdict

import polars as pl
import pytest

from mhmodels.features.build import current_build
from mhmodels.features.catalogue import CRISIS_LABEL, features
from mhmodels.features.computed_weeks import stream_computed
from mhmodels.features.read import RowFilter, stream
from mhmodels.features.tasks.definition import open_task
from mhmodels.features.tasks.views import task_views
from tests.features.generated import WEEKS

KEYS = ["patient_id", "week"]


def read_rows(warehouse, condition="true", first=WEEKS[0], last=WEEKS[-1], columns=None, task="caseload"):
    with current_build(warehouse) as (connection, build):
        selection = RowFilter(task_views(connection, build, open_task(warehouse, task)), first, last, condition)
        return pl.concat(stream(warehouse, selection, columns or [CRISIS_LABEL, *features(build.declared)], "Reading"))


def read_stored(warehouse, condition="true", columns=None):
    with current_build(warehouse) as (connection, build):
        selection = RowFilter(task_views(connection, build, open_task(warehouse)), WEEKS[0], WEEKS[-1], condition)
        columns = columns or [*KEYS, CRISIS_LABEL, *features(build.declared)]
        blocks = stream_computed(
            warehouse, build, selection, ["label" if each == CRISIS_LABEL else each for each in columns], "Reading"
        )
        return pl.concat(blocks, how="vertical_relaxed").rename({"label": CRISIS_LABEL}, strict=False)


def read_kept_week(warehouse, week):
    with warehouse.connect() as connection:
        declared = connection.value("select declared from ops.builds order by build_id desc")
        columns = ", ".join([*KEYS, CRISIS_LABEL, *features(declared)])
        return connection.read_frame(f"select {columns} from features.scored_weeks where week = %s order by 1", [week])


def constant_columns(frame):
    """An empty cell is not a second value: a feature that is only ever empty or 3 does not vary."""
    return [name for name in frame.columns if frame[name].drop_nulls().n_unique() < 2]


def identical_columns(frame):
    alike = defaultdict(list)
    for column in frame.drop(KEYS):
        alike[column.cast(float).to_numpy().tobytes()].append(column.name)
    return [names for names in alike.values() if len(names) > 1]


def assert_same(found, expected, people=()):
    """Compares the expected columns. A failure shows the patient with the fewest rows, of those who differ."""
    assert expected.height, "there is nothing to compare"
    assert not found.select(KEYS).is_duplicated().any()
    names = [name for name in expected.columns if name not in KEYS]
    found, expected = (
        frame.select(*KEYS, pl.col(names).cast(pl.Float64), is_scored=1.0) for frame in (found, expected)
    )
    both = found.join(expected, on=KEYS, how="full", coalesce=True, suffix=":expected")
    differences = both.select(*KEYS, *map(_differs, ["is_scored", *names]))
    wrong = differences.filter(pl.any_horizontal(pl.exclude(KEYS)))
    if wrong.height:
        pytest.fail(_account(wrong, both, {person.patient_id: person for person in people}), pytrace=False)


def _differs(name):
    found, expected = pl.col(name), pl.col(f"{name}:expected")
    # The product's fractions have single precision.
    is_close = ((found - expected).abs() <= 1e-6 * expected.abs()).fill_null(found.is_null() & expected.is_null())
    return ~is_close


def _account(wrong, both, people):
    def size(row):
        person = people.get(row["patient_id"])
        return len(person.rows) if person else 0, row["patient_id"], row["week"]

    smallest = min(wrong.select(KEYS).iter_rows(named=True), key=size)
    flags, cells = (frame.filter(**smallest).row(0, named=True) for frame in (wrong, both))
    names = ["is_scored"] if flags["is_scored"] else [name for name, flag in flags.items() if flag is True]
    return "\n".join(
        [
            f"{wrong.height} of {both.height} rows differ. {smallest['patient_id']} in week {smallest['week']} has:",
            *(f"  {name} = {cells[name]}, and not {cells[f'{name}:expected']}" for name in names),
            str(people.get(smallest["patient_id"], "")),
        ]
    )
