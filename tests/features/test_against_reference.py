import polars as pl
import pytest

from mhmodels.features.catalogue import CRISIS_LABEL, features
from tests.features.comparing import KEYS, assert_same, constant_columns, identical_columns, read_rows
from tests.features.generated import CUTOFF, WEEKS, one_for_each_code
from tests.features.own_data import ADDED
from tests.features.reference.code_lists import CodeLists
from tests.features.reference.people import people_in
from tests.features.reference.table import reference_rows


def test_the_reference_has_a_value_for_every_declared_feature():
    lists = CodeLists()
    rows = reference_rows(people_in(one_for_each_code()[:1], lists), WEEKS[-1:], CUTOFF, lists)
    assert rows.columns == [*KEYS, CRISIS_LABEL, *features()]
    assert rows.height == 1


def test_every_cell_of_the_generated_trusts_equals_the_reference(packed, generated, generated_rows):
    people = people_in(generated, packed.lists)
    assert_same(generated_rows, reference_rows(people, WEEKS, CUTOFF, packed.lists, ADDED), people)
    assert set(generated_rows.columns) == {*KEYS, CRISIS_LABEL, *features(), *ADDED}


def test_every_feature_and_the_label_vary_in_the_generated_trusts(generated_rows):
    assert constant_columns(generated_rows) == []
    assert generated_rows[CRISIS_LABEL].has_nulls()


def test_the_generated_trusts_tell_every_two_features_apart(generated_rows):
    assert identical_columns(generated_rows) == []


def test_a_patient_with_50_000_events_equals_the_reference(packed, busiest):
    assert len(busiest.rows) == 50_000
    weeks, people = [WEEKS[14], WEEKS[59], WEEKS[-1]], people_in([busiest], packed.lists)
    found = read_rows(packed.warehouse, "patient_id = 'busiest'").filter(pl.col("week").is_in(weeks))
    assert found.height == len(weeks)
    assert_same(found, reference_rows(people, weeks, CUTOFF, packed.lists), people)


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        (lambda rows: rows.with_columns(pl.col("notes_ever") + 1), "notes_ever"),
        (lambda rows: rows.with_columns(pl.col("age_years").fill_null(0)), "age_years"),
        (lambda rows: rows.slice(1), "is_scored"),
    ],
)
def test_the_comparison_notices_a_wrong_cell_or_a_missing_row(generated_rows, fault, named):
    rows = generated_rows.select(*KEYS, "notes_ever", "age_years")
    with pytest.raises(pytest.fail.Exception, match=named):
        assert_same(fault(rows), rows)
