"""A trust's own code lists, in the home's `seeds` folder."""

import polars as pl
import pytest

from mhmodels.core import Refusal
from mhmodels.features.build import build
from mhmodels.features.code_lists import read_code_lists
from tests.features.comparing import KEYS, assert_same, read_rows
from tests.features.generated import CUTOFF, WEEKS
from tests.features.reference.people import people_in
from tests.features.reference.table import reference_rows

_RANGES = "diagnosis_group,system,first_code,last_code\n"
_BREAK_PER_RULE = [
    ("wards.csv", "ward,is_crisis\nacute,true\nacute,false\n", "line 3"),
    ("crisis_kinds.csv", "kind,is_crisis,severity\ntriage,true,4\n", "line 2, column severity"),
    ("crisis_kinds.csv", "kind,is_crisis,severity\ntriage,true,1\ntriage,true,2\n", "line 3"),
    ("honos_factors.csv", "factor,item\nsocial,13\n", "line 2, column item"),
    ("honos_factors.csv", "factor,item\nsocial,3\nsocial,3\n", "line 3"),
    ("diagnosis_groups.csv", f"{_RANGES}mood,icd11,F30,F39\n", "line 2, column system"),
    ("diagnosis_groups.csv", f"{_RANGES}mood,icd10,F39,F30\n", "line 2"),
    ("diagnosis_groups.csv", f"{_RANGES}mood,icd10,F3*,F3*\n", "line 2"),
    ("diagnosis_groups.csv", f"{_RANGES}mood,icd10,F30,F39\nphysical,icd9,1,289\n", "line 3"),
]


@pytest.fixture(scope="module")
def rows(overridden):
    return read_rows(overridden.warehouse, "starts_with(patient_id, 'generated/')")


def _home_with(home, name, content):
    (home / "seeds").mkdir()
    (home / "seeds" / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return home


def test_every_cell_equals_the_reference_with_the_same_lists(overridden, some_generated, rows):
    people = people_in(some_generated, overridden.lists)
    assert_same(rows, reference_rows(people, WEEKS, CUTOFF, overridden.lists), people)


def test_a_kind_and_a_ward_left_out_give_no_crisis_days_and_still_count_as_rows(rows, generated_rows):
    both = rows.join(generated_rows, on=KEYS, suffix="_shipped")

    def changed(name):
        return both.filter(pl.col(name).ne_missing(pl.col(f"{name}_shipped")))

    assert changed("crisis_days_ever").filter(admissions_secure_ever=0).height
    assert changed("bed_days_secure_ever").height
    assert rows["bed_days_secure_ever"].max() == 0
    assert changed("crisis_severity_3_ever").height
    assert changed("wellbeing_worst_social").height
    for name in "crisis_events_ever", "crisis_triage_ever", "admissions_secure_ever":
        assert changed(name).is_empty()


def test_a_trusts_codes_keep_their_leading_zeros(overridden):
    rows = read_rows(overridden.warehouse, "starts_with(patient_id, 'code-')", first=WEEKS[-1])
    assert rows.select("patient_id", "dx_diabetes_ever").rows() == [("code-008", 1), ("code-845", 0)]


def test_a_list_may_be_as_a_spreadsheet_saved_it(tmp_path):
    saved = "\ufeffIs Crisis;Ward\r\nYES;Acute\r\n\r\n no ;Continuing care\r\n;\r\n"
    wards = read_code_lists(_home_with(tmp_path, "wards.csv", saved))["wards"]
    assert wards == [["ward", "is_crisis"], ["acute", "true"], ["continuing_care", "false"]]


def test_codes_may_have_dots_and_small_letters(tmp_path):
    home = _home_with(tmp_path, "diagnosis_groups.csv", f"{_RANGES}mood,ICD10,f32.0,f32.9\nphysical,icd9,001,009\n")
    assert read_code_lists(home)["diagnosis_groups"][1:] == [
        ["mood", "icd10", "F320", "F329"],
        ["physical", "icd9", "001", "009"],
    ]


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("wards.csv", "ward,is_crisis\nacute,true\nrehab,perhaps\n", "line 3, column is_crisis"),
        ("wards.csv", "ward,is_crisis\n\nacute,\n", "line 3, column is_crisis"),
        ("wards.csv", "ward,is_crisis\nacute,true\nmaternity,false\n", "line 3, column ward"),
        ("wards.csv", "ward,is_crisis\nacute,true,3\n", "line 2"),
        ("crisis_kinds.csv", "kind,is_crisis,severity\ntriage,true,high\n", "line 2, column severity"),
        ("diagnosis_groups.csv", f"{_RANGES}moody,icd10,F30,F39\n", "line 2, column diagnosis_group"),
        *_BREAK_PER_RULE,
    ],
)
def test_a_malformed_row_is_refused_with_its_file_and_line(tmp_path, name, content, place):
    with pytest.raises(Refusal, match=f"{name}, {place}"):
        read_code_lists(_home_with(tmp_path, name, content))


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("wards.csv", "", "no header"),
        ("wards.csv", "ward,is_crisis\n", "no rows"),
        ("wards.csv", "ward,counts\nacute,true\n", "no column is_crisis"),
        ("ward.csv", "ward,is_crisis\nacute,true\n", "wards.csv"),
        ("wards.xlsx", b"PK", "wards.csv"),
    ],
)
def test_a_file_that_is_no_code_list_is_refused_by_name(tmp_path, name, content, advice):
    with pytest.raises(Refusal, match=f"{name}.*{advice}"):
        read_code_lists(_home_with(tmp_path, name, content))


def test_a_malformed_list_stops_the_build_and_leaves_the_last_one_standing(overridden):
    before, wards = build(overridden.warehouse), overridden.warehouse.settings.home / "seeds" / "wards.csv"
    sound = wards.read_bytes()
    wards.write_text("ward,is_crisis\nacute,perhaps\n")
    try:
        with pytest.raises(Refusal, match=r"wards\.csv, line 2"):
            build(overridden.warehouse)
    finally:
        wards.write_bytes(sound)
    assert build(overridden.warehouse) == before
