"""A model stays usable until the meaning of one of its own features changes."""

import shutil

import pytest

from mhmodels.features import declaration
from mhmodels.features.catalogue import features
from mhmodels.features.code_lists import by_key, read_code_lists
from tests.features.comparing import KEYS, read_rows


def _fingerprints(lists):
    keyed = by_key(lists)
    return {name: feature.fingerprint(keyed) for name, feature in features().items()}


def _changed(before, after):
    return {name for name in before if before[name] != after[name]}


def _forget_the_declaration():
    declaration._shipped.cache_clear()
    declaration.sources.cache_clear()
    features.cache_clear()


@pytest.fixture
def lists(tmp_path):
    return read_code_lists(tmp_path)


@pytest.fixture
def changed_by_editing(tmp_path, monkeypatch, lists):
    """Edits a copy of the declaration, and gives the features whose fingerprints change."""
    before = _fingerprints(lists)
    monkeypatch.setattr(declaration, "DECLARED", shutil.copytree(declaration.DECLARED, tmp_path / "declared"))

    def edit(file, old, new):
        path = declaration.DECLARED / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        _forget_the_declaration()
        return _changed(before, _fingerprints(lists))

    yield edit
    _forget_the_declaration()


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("contacts.yml", "one: missed appointment", "one: appointment not kept"),
        ("patients.yml", "says: Aged {value}", "says: Is {value} years old"),
        ("risk.yml", "description: Whether the latest", "description: If the latest"),
        ("notes.yml", "category: notes", "category: writing"),
        ("notes.yml", "[1w, 4w,", "[1w, 2w, 4w,"),
    ],
)
def test_new_words_or_a_new_feature_change_no_fingerprint(changed_by_editing, file, old, new):
    assert changed_by_editing(file, old, new) == set()


def test_a_new_definition_changes_its_features_and_the_formulas_that_use_them(changed_by_editing):
    missed = {name for name in features() if "contact_dna" in name or "contacts_dna" in name}
    assert "contacts_dna_share_24w" in missed
    assert changed_by_editing("contacts.yml", "attendance = 'dna'", "attendance != 'attended'") == missed


def test_a_follow_up_changes_with_the_contacts_that_count_as_one(changed_by_editing):
    changed = changed_by_editing("contacts.yml", "took_place and kind is distinct from 'carer'", "took_place")
    assert {"ward_discharge_not_followed_up", "contact_dna_not_followed_up"} < changed


def test_a_new_formula_changes_only_itself(changed_by_editing):
    assert changed_by_editing("crisis_plans.yml", "< 52", "< 26") == {"crisis_plan_in_date"}


def test_a_new_limit_on_age_changes_the_latest_values(changed_by_editing):
    latest = {f"wellbeing_{factor}" for factor in ("emotional", "personal", "social", "severe_disturbance")}
    assert changed_by_editing("wellbeing.yml", "stale_after: 52", "stale_after: 26") == latest


def test_a_new_revision_changes_its_whole_source(changed_by_editing):
    from_notes = {name for name, feature in features().items() if feature.source.name == "notes"}
    assert changed_by_editing("notes.yml", "table: notes", "table: notes\nrevision: 99") == from_notes


@pytest.mark.parametrize(
    ("name", "row", "changed"),
    [
        ("diagnosis_groups", ["autism", "icd10", "F88", "F88"], {"dx_autism_ever", "dx_autism_current"}),
        (
            "diagnosis_groups",
            ["mood", "icd10", "F53", "F53"],
            {"dx_mood_ever", "dx_mood_current", "dx_dual_ever", "dx_dual_current", "dx_groups_current"},
        ),
        ("honos_factors", ["social", "1"], {"wellbeing_social", "wellbeing_worst_social"}),
    ],
)
def test_a_new_row_in_a_code_list_changes_only_its_own_group(lists, name, row, changed):
    assert _changed(_fingerprints(lists), _fingerprints(lists | {name: [*lists[name], row]})) == changed


def test_the_order_of_a_code_list_changes_nothing(lists):
    assert _fingerprints({name: [rows[0], *rows[:0:-1]] for name, rows in lists.items()}) == _fingerprints(lists)


def test_every_feature_whose_values_a_trusts_lists_change_has_a_new_fingerprint(lists, overridden, generated_rows):
    theirs = read_rows(overridden.warehouse, "starts_with(patient_id, 'generated/')")
    both = theirs.join(generated_rows, on=KEYS, suffix="_shipped")
    moved = {name for name in features() if not both[name].equals(both[f"{name}_shipped"])}
    changed = _changed(_fingerprints(lists), _fingerprints(read_code_lists(overridden.warehouse.settings.home)))
    assert set() < moved <= changed
    assert changed.isdisjoint({"crisis_events_4w", "admissions_secure_ever", "contacts_4w", "dx_psychotic_ever"})
