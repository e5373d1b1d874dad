from datetime import date

from hypothesis import given, settings
from hypothesis import strategies as st

from mhmodels.cli.messages import describe

HEADER = "id,patient_id,admitted_at,discharged_at,recorded_at,ward,deleted\n"
STATE = "id, ward, discharged_at, recorded_at, last_recorded_at, end_recorded_at from raw.admissions order by id"


def changes(report, table="admissions"):
    found = next(part.changes for part in report.tables if part.table == table)
    return {name: count for name, count in vars(found).items() if count and name != "restamped"}


def test_the_version_recorded_last_wins_and_a_tie_goes_to_the_later_line(store):
    report = store.load(
        admissions=HEADER
        + "1,A,2025-01-01,2025-01-09,2025-01-20,picu,\n1,A,2025-01-01,,2025-01-02,acute,\n"
        + "1,A,2025-01-01,2025-01-08,2025-01-10,acute,\n2,B,2025-01-01,,2025-01-02,acute,\n"
        + "2,B,2025-01-01,,2025-01-02,rehab,\n"
    )
    assert store.select(STATE) == [
        ("1", "picu", "2025-01-09", "2025-01-02", "2025-01-20", "2025-01-10"),
        ("2", "rehab", None, "2025-01-02", "2025-01-02", None),
    ]
    assert changes(report) == {"added": 2, "corrected": 2}


def test_a_whole_state_with_only_the_latest_version_keeps_the_earlier_stamps(store):
    store.load(admissions=HEADER + "1,A,2025-01-01,,2025-01-02,acute,\n")
    ended = store.load(admissions=HEADER + "1,A,2025-01-01,2025-01-08,2025-01-10,acute,\n")
    corrected = store.load(admissions=HEADER + "1,A,2025-01-01,2025-01-09,2025-01-20,acute,\n")
    stale = store.load(admissions=HEADER + "1,A,2025-01-01,,2025-01-02,acute,\n")
    assert store.select(STATE) == [("1", "acute", "2025-01-09", "2025-01-02", "2025-01-20", "2025-01-10")]
    assert [changes(report) for report in (ended, corrected, stale)] == [
        {"ended": 1},
        {"corrected": 1},
        {"outdated": 1},
    ]
    assert not stale.changed


def test_a_version_with_no_stamp_is_known_from_the_start_and_loses_to_a_stamped_one(store):
    store.load(admissions=HEADER + "1,A,2025-01-01,2025-01-08,2025-01-10,picu,\n1,A,2025-01-01,,,acute,\n")
    assert store.select(STATE) == [("1", "picu", "2025-01-08", None, "2025-01-10", "2025-01-10")]


def test_a_file_that_drops_recorded_at_still_updates_its_rows(store):
    store.load(admissions=HEADER + "1,A,2025-01-01,,2025-01-02,acute,\n")
    report = store.load(
        admissions="id,patient_id,admitted_at,discharged_at\n1,A,2025-01-01,2025-01-08\n", allow=["cleared"]
    )
    assert store.select("ward, discharged_at, recorded_at from raw.admissions") == [(None, "2025-01-08", None)]
    assert "admissions" in report.without_recorded_at


def test_a_delta_keeps_the_stored_values_of_absent_columns(store):
    store.load(admissions=HEADER + "1,A,2025-01-01,,2025-01-02,acute,\n2,B,2025-01-01,,2025-01-02,acute,\n")
    report = store.load(
        admissions="id,discharged_at,recorded_at\n1,2025-01-08,2025-01-10\n2,,2025-01-02\n3,2025-01-08,2025-01-10\n",
        delta=True,
    )
    store.load(admissions="id,ward\n2,picu\n", delta=True)
    assert store.select(STATE) == [
        ("1", "acute", "2025-01-08", "2025-01-02", "2025-01-10", "2025-01-10"),
        ("2", "picu", None, "2025-01-02", "2025-01-02", None),
    ]
    assert "admissions.csv, line 4, column patient_id: a new row needs this column" in describe(report)


def test_a_deletion_needs_only_the_id_and_an_earlier_version_cannot_undo_it(store):
    first = "1,A,2025-01-01,,2025-01-02,acute,\n"
    store.load(admissions=HEADER + first + "2,A,2025-01-01,,2025-01-02,acute,\n")
    report = store.load(admissions=HEADER + "1,,,,2025-01-05,,yes\n2,,,,,,yes\n", delta=True)
    store.load(admissions=HEADER + first, delta=True)
    assert (store.select(STATE), changes(report)) == ([], {"withdrawn": 2})
    store.load(admissions=HEADER + "1,A,2025-01-01,,2025-01-09,picu,no\n", delta=True)
    assert store.select(STATE) == [("1", "picu", None, "2025-01-02", "2025-01-09", None)]


def test_rows_without_an_id_are_one_row_when_equal(store):
    header = "patient_id,occurred_at,kind,deleted\n"
    same, other = "A,2025-01-01,video,\n", "A,2025-01-01,,\n"
    first = store.load(contacts=header + same * 2 + other + "B,2025-01-02,,\nB,2025-01-02,,yes\n")
    assert store.select("patient_id, kind from raw.contacts order by 2") == [("A", "video"), ("A", None)]
    second = store.load(contacts=header + other * 2 + "C,2025-01-03,group,\n" * 2)
    assert store.select("patient_id, kind from raw.contacts order by 1") == [("A", None), ("C", "group")]
    assert [changes(first, "contacts"), changes(second, "contacts")] == [{"added": 2}, {"added": 1, "withdrawn": 1}]


def test_one_id_for_two_patients_is_refused_in_a_file_and_across_loads(store):
    a, b = "1,A,2025-01-01,,,,\n", "1,B,2025-01-01,,,,\n"
    assert "admissions.csv, line 3, column id: one id for two patients" in store.refusal(admissions=HEADER + a + b)
    store.load(admissions=HEADER + a)
    for delta in (True, False):
        assert "line 2, column id: one id for two" in store.refusal(admissions=HEADER + b, delta=delta)
    store.load(admissions=HEADER + b, patients="patient_id,merged_into\nA,B\nB,\nC,\n")
    assert store.select("patient_id from raw.admissions") == ["B"]


days = st.integers(1, 4).map(lambda day: str(date(2025, 1, day)))
versions = st.tuples(
    st.sampled_from("123"),
    st.none() | days,
    st.none() | days,
    st.sampled_from(["acute", "picu"]),
    st.sampled_from([False, False, False, True]),
)


def as_file(given):
    return HEADER + "".join(
        f"{key},A,2025-01-01,{end or ''},{stamp or ''},{ward},{deleted}\n" for key, end, stamp, ward, deleted in given
    )


def by_the_rules(given):
    for key in sorted({version[0] for version in given}):
        history = []
        for _, end, stamp, ward, deleted in (version for version in given if version[0] == key):
            inherited = max((earlier[0] for earlier in history), default="") if deleted else ""
            history.append((stamp or inherited, len(history), end, ward, deleted))
        last, _, end, ward, deleted = max(history)
        if not deleted:
            end_stamp = end and min(version[0] for version in history if version[2])
            yield key, ward, end, min(history)[0] or None, last or None, end_stamp or None


@settings(max_examples=20)
@given(st.lists(st.lists(versions, max_size=5), min_size=2, max_size=3), st.lists(st.booleans(), min_size=3))
def test_any_series_of_loads_equals_one_load_of_all_their_rows(shared_store, loads, as_delta):
    store, so_far = shared_store.empty(), []
    for rows, delta in zip(loads, as_delta, strict=False):
        whole = not delta and {row[0] for row in rows} >= {row[0] for row in so_far}  # else it would withdraw rows
        store.load(admissions=as_file(rows), delta=not whole, allow=["cleared"])
        so_far += rows
    in_series = store.select(STATE)
    store.empty().load(admissions=as_file(so_far))
    assert in_series == store.select(STATE) == list(by_the_rules(so_far))
