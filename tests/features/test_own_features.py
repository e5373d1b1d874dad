"""Which codes become features, and the faults of a declaration. The reference tests hold their values."""

import pytest

from mhmodels.core import Refusal
from mhmodels.features.catalogue import catalogue_of, features
from mhmodels.features.common_codes import MAX_CHOSEN, choose_common_codes, common_code_sources, plain
from mhmodels.features.declaration import sources
from mhmodels.features.own_features import own_sources

INSERT = "insert into raw.events (patient_id, occurred_at, code)"


def add_events(connection, code, patients):
    """`code` is SQL, in which n runs from 1 to 500."""
    connection.execute(
        f"{INSERT} select distinct patient, now(), {code} "
        f"from generate_series(1, 500) as n, generate_series(1, {patients}) as patient"
    )
    choose_common_codes(connection, features())
    return connection.value("select array(select code from ops.common_codes order by code_id)")


def test_the_commonest_codes_are_chosen_and_no_family_crowds_out_the_others(warehouse):
    with warehouse.connect() as connection:
        assert add_events(connection, "'note:of one patient'", 7) == []
        connection.execute("insert into raw.event_codes values ('housing:7', 'No fixed abode')")
        connection.execute(f"{INSERT} select n, now(), 'housing:7' from generate_series(1, 8) as n")
        first = add_events(connection, "'lab:' || n", 40)
        assert len(first) == MAX_CHOSEN
        assert "housing:7" in first
        assert add_events(connection, "'lab:rarer ' || n", 39) == first
        assert add_events(connection, "'rx:new'", 40) == [*first, "rx:new"]
        catalogue = catalogue_of([*sources(), *common_code_sources(connection)])
    assert catalogue["events_no_fixed_abode_4w"].reason(2) == "2 records of No fixed abode in the last 4 weeks"
    assert catalogue["weeks_since_event_new_rx"].reason(3) == "Last record of new (rx) was 3 weeks ago"


def test_codes_that_would_have_one_name_get_their_own(warehouse):
    with warehouse.connect() as connection:
        add_events(connection, "(array['a b', 'A-B', 'a b current', '血压', '体重', repeat('x', 200)])[n % 6 + 1]", 8)
        added = catalogue_of([*sources(), *common_code_sources(connection)]).keys() - features().keys()
    assert len(added) == 6 * 3


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("Mood/PHQ-9", "PHQ-9 (mood)"),
        ("rx:sertraline", "sertraline (rx)"),
        ("LAB//50912//mg/dL", "50912, mg/dL (lab)"),
        ("{{ env_var('X') }} $key", "env var('X') key"),
    ],
)
def test_a_code_in_plain_words(code, words):
    assert plain(code) == words


SIGNAL = "signals:\n  - {name: fine, features: [4w]}\n  - name: own\n"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"{SIGNAL}    features: [4d]", "line 3: there is no operator '4d'"),
        (f"{SIGNAL}    features: [4w]\n    plural: contacts", "line 3: the name 'contacts_4w' is taken"),
        (f"{SIGNAL}    features: [4w]\n    row: true", "line 5: signals.row: a declaration has no such setting"),
        (
            f"{SIGNAL}    features: [4w]\n    rows: until_week is null",
            "line 5: signals.rows: it may not use until_week",
        ),
        (f"{SIGNAL}    features: [4w]\n    one: '{{{{ x }}}}'", "line 3: signals: dbt would take"),
        (f"{SIGNAL}    features: [latest]\n    says: '{{score}}'", "line 3: its words may have only"),
        (f"{SIGNAL}    features: [not_followed_up]", "line 3: followed_up_by must name a signal"),
        (f"facts: stg_contacts\n{SIGNAL}    features: [open]", "line 4: contacts have no ends"),
        (f"facts: stg_contacts\n{SIGNAL}    features: [latest]", "line 4: `latest` needs the facts"),
        ("facts: cohort", "line 1: facts: it must be one of stg_"),
        (
            "formulas:\n  - name: cheat\n    sql: crisis_within_28d",
            "line 3: formulas.sql: it may not use crisis_within",
        ),
    ],
)
def test_a_bad_declaration_is_refused_with_its_line(tmp_path, text, said):
    (tmp_path / "features").mkdir()
    (tmp_path / "features" / "ours.yml").write_text(text)
    with pytest.raises(Refusal) as refused:
        own_sources(tmp_path, [])
    assert f"ours.yml, {said}" in str(refused.value)


def test_a_formula_of_ethnicity_is_kept_from_models_like_ours(tmp_path):
    (tmp_path / "features").mkdir()
    (tmp_path / "features" / "ours.yml").write_text("formulas: [{name: own, sql: ethnicity = 'black'}]")
    assert catalogue_of([*sources(), *own_sources(tmp_path, [])])["own"].is_ethnicity
