"""Which versions a load keeps, and from when each counts as known."""

import json

import pytest

from mhmodels.core.weeks import WEEK
from mhmodels.operations.forget import forget
from tests.sources.conftest import CUTOFF, Store

NEXT, THIRD = CUTOFF + WEEK, CUTOFF + 2 * WEEK


def contact(attendance, recorded_at="2025-01-06"):
    return f"id,patient_id,occurred_at,attendance,recorded_at\n1,A,2025-01-06,{attendance},{recorded_at}\n"


def spans(store):
    columns = "attendance, coalesce(known_from, recorded_at) as since"
    return store.select(
        f"{columns}, known_until from versions.contacts union all select {columns}, null from raw.contacts order by 2"
    )


@pytest.mark.parametrize("delta", [False, True])
@pytest.mark.parametrize(
    ("recorded_at", "known"),
    [("2025-01-06", "2025-03-03"), ("2025-02-01", "2025-03-03"), ("2025-03-05", "2025-03-05")],
    ids=["the same stamp", "a stamp before the last cut-off", "a stamp after it"],
)
def test_an_edit_is_known_from_its_stamp_or_the_last_cutoff(store, delta, recorded_at, known):
    store.load(contacts=contact("attended"))
    store.load(contacts=contact("dna", recorded_at), as_of=NEXT, delta=delta)
    assert spans(store) == [("attended", "2025-01-06", known), ("dna", known, None)]


def test_a_first_load_keeps_the_versions_that_it_holds(store):
    store.load(contacts=contact("attended") + "1,A,2025-01-06,dna,2025-02-01\n")
    assert spans(store) == [("attended", "2025-01-06", "2025-02-01"), ("dna", "2025-02-01", None)]


def test_a_table_that_is_first_loaded_later_counts_for_earlier_weeks(store):
    store.load()
    store.load(contacts=contact("attended"), as_of=NEXT)
    assert spans(store) == [("attended", "2025-01-06", None)]


def test_a_load_with_the_same_cutoff_mends_the_last_one(store):
    store.load(contacts=contact("attended"))
    store.load(contacts=contact("cancelled"), as_of=NEXT)
    store.load(contacts=contact("dna"), as_of=NEXT)
    assert spans(store) == [("attended", "2025-01-06", "2025-03-03"), ("dna", "2025-03-03", None)]


def test_a_first_load_is_mended_for_all_weeks(store):
    store.load(contacts=contact("attended"))
    store.load(contacts=contact("dna"))
    assert spans(store) == [("dna", "2025-01-06", None)]


@pytest.mark.parametrize("delta", [False, True])
@pytest.mark.parametrize("in_manifest", [False, True])
def test_a_restated_row_counts_as_always_having_been_so(store, delta, in_manifest):
    store.load(contacts=contact("attended"))
    store.load(contacts=contact("cancelled", "2025-03-05"), as_of=NEXT)
    files = {"manifest.json": json.dumps({"restate": True})} if in_manifest else {}
    report = store.load(files, contacts=contact("dna"), as_of=THIRD, delta=delta, restate=None if in_manifest else True)
    assert report.is_restatement
    assert spans(store) == [("dna", "2025-01-06", None)]


def test_a_withdrawn_note_loses_its_text_in_every_version(store):
    notes = "id,patient_id,written_at,text\n1,A,2025-01-06,{}\n"
    store.load(notes=notes.format("First words"))
    store.load(notes=notes.format("Second words"), as_of=NEXT)
    assert store.select("text from versions.notes") == ["First words"]
    store.load(notes="id,deleted\n1,yes\n", as_of=THIRD, delta=True)
    assert store.select("text from versions.notes") == [None, None]


def referrals(priorities, end=""):
    rows = (f"{n},A,2024-01-01 00:00:{n % 60:02},{priority},{end}\n" for n, priority in enumerate(priorities))
    return "id,patient_id,referred_at,priority,discharged_at\n" + "".join(rows)


@pytest.mark.parametrize(
    ("priorities", "counted"),
    [
        (["urgent"] * 6 + ["routine"] * 34, "add 0, change 6 and withdraw 0"),
        (["routine"] * 40 + ["urgent"] * 6, "add 6, change 0 and withdraw 0"),
    ],
)
def test_a_load_that_rewrites_much_of_the_past_is_refused_unless_it_says_why(store, priorities, counted):
    store.load(referrals=referrals(["routine"] * 40))
    message = store.refusal(referrals=referrals(priorities), as_of=NEXT)
    assert all(part in message for part in (counted, "where 40 are stored", "--restate", "--allow changes"))
    assert store.load(referrals=referrals(priorities), as_of=NEXT, allow=["changes"]).changed
    assert store.load(referrals=referrals(["emergency"] * 46), as_of=THIRD, restate=True).changed
    assert not store.select("id from versions.referrals")


def test_a_few_edits_and_any_number_of_ends_load(store):
    store.load(referrals=referrals(["routine"] * 40))
    assert store.load(referrals=referrals(["urgent"] * 5 + ["routine"] * 35, "2025-02-01"), as_of=NEXT).changed


@pytest.mark.parametrize(("day", "is_refused"), [("2025-02-03", False), ("2025-02-02", True)])
def test_outcomes_of_the_last_28_days_may_all_be_filled_in(store, day, is_refused):
    contacts = "id,patient_id,occurred_at,attendance\n" + "".join(f"{n},A,{day} 09:{n:02},{{0}}\n" for n in range(40))
    store.load(contacts=contacts.format(""))
    if is_refused:
        assert "--allow changes" in store.refusal(contacts=contacts.format("dna"), as_of=NEXT)
    else:
        assert store.load(contacts=contacts.format("dna"), as_of=NEXT).changed


def test_a_whole_state_that_repeats_earlier_versions_marks_nobody_as_changed(store):
    both = contact("attended") + "1,A,2025-01-06,dna,2025-02-01\n"
    store.load(contacts=both)
    store.load(contacts=both + "2,B,2025-03-04,attended,2025-03-04\n", as_of=NEXT)
    assert store.select("table_name, patient_id from ops.changed_patients") == [("contacts", "B")]
    assert spans(store)[:2] == [("attended", "2025-01-06", "2025-02-01"), ("dna", "2025-02-01", None)]


def test_forget_reaches_earlier_versions_and_a_merged_record_that_was_withdrawn(warehouse, tmp_path):
    with warehouse.connect() as connection:
        store = Store(warehouse, connection, tmp_path)
        contacts = contact("attended") + "2,B,2025-01-06,dna,\n3,C,2025-01-06,dna,\n"
        store.load(patients="patient_id,merged_into\nA,\nB,A\nC,\n", contacts=contacts)
        edits = "id,attendance\n1,dna\n3,attended\n"
        store.load(patients="patient_id,deleted\nB,yes\n", contacts=edits, as_of=NEXT, delta=True)
        assert store.select("patient_id from versions.contacts order by 1") == ["A", "B", "C"]
        assert forget(warehouse, "A", "a test").records == 2
        assert store.select("patient_id from versions.contacts") == ["C"]
        assert store.select("patient_id from versions.patients") == []
        assert store.select("patient_id from ops.changed_patients") == ["C"]
