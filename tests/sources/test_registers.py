from mhmodels.cli.messages import describe


def test_ids_are_text(store):
    store.load(
        patients="patient_id\n007\n7\nNA\n 1E5 \n", crisis_events="id,patient_id,occurred_at\n01,007,2025-01-06\n"
    )
    assert store.select("patient_id from raw.patients order by 1") == ["007", "1E5", "7", "NA"]
    assert store.select("id, patient_id from raw.crisis_events") == [("01", "007")]


def test_a_patient_who_is_missing_or_deleted_is_withdrawn_with_their_rows(store):
    store.load(notes="patient_id,written_at\nA,2025-01-01\nB,2025-01-01\nC,2025-01-01\n")
    report = store.load(patients="patient_id\nB\nC\n")
    assert [(table.table, table.changes.withdrawn) for table in report.tables] == [
        ("patients", 1),
        ("crisis_events", 1),
        ("notes", 1),
    ]
    store.load(patients="patient_id,deleted\nB,yes\n", delta=True)
    assert store.select("patient_id from raw.patients") == store.select("patient_id from raw.notes") == ["C"]


def test_a_delta_keeps_absent_columns_and_clears_empty_ones(store):
    store.load(patients="patient_id,sex,merged_into\nA,female,B\nB,male,\n")
    store.load(patients="patient_id,merged_into\nA,\nD,B\n", delta=True)
    assert store.select("patient_id, sex, merged_into from raw.patients order by 1") == [
        ("A", "female", None),
        ("B", "male", None),
        ("D", None, "B"),
    ]


def test_two_rows_for_one_patient_must_agree(store):
    message = store.refusal(patients="patient_id,sex\nA,female\nB,\nA,male\n")
    assert "patients.csv, line 4: this row and line 2 have the same patient_id and differ" in message
    store.load(patients="patient_id,sex\nA,female\nA,Female\n")
    assert store.select("sex from raw.patients") == ["female"]


def test_an_unreadable_opt_out_sets_the_row_aside(store):
    store.load(patients="patient_id,opted_out\nA,no\nB,yes\nC,no\n")
    store.load(patients="patient_id,opted_out\nA,no\nB,type 2\nC,no\n")
    assert store.select("patient_id from raw.patients where opted_out") == ["B"]


def test_merges_may_chain_but_not_circle_or_lead_nowhere(store):
    message = store.refusal(patients="patient_id,merged_into\nA,\nB,C\nC,D\nD,B\n")
    assert "patients.csv, line 3: column merged_into leads in a circle" in message
    report = store.load(patients="patient_id,merged_into\nA,A\nB,A\nC,B\nD,Z\n")
    assert store.select("merged_into from raw.patients order by patient_id") == [None, "A", "B", None]
    assert "line 5, column merged_into: names no known patient (1 cell emptied)" in describe(report)


def test_a_successor_is_a_listed_team_or_one_with_referrals(store):
    store.load(
        referrals="patient_id,referred_at,team\nA,2025-01-01,02\n",
        teams="team,name,gets_list,list_size,successor\n01,North,N,,02\n03,South,Y,10,01\n04,East,,,09\n",
    )
    assert store.select("* from raw.teams order by team") == [
        ("01", "North", False, None, "02"),
        ("03", "South", True, 10, "01"),
        ("04", "East", None, None, None),
    ]
