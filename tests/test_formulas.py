import csv
import io
from datetime import date

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from mhmodels.core.formulas import escape, escape_frame, unescape_frame
from mhmodels.features.export import export_features
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import LoadOptions
from tests.conftest import table


@given(st.lists(st.none() | st.text("'=+-@\t1.a", max_size=4), min_size=1))
def test_any_text_reads_back_as_it_was_and_none_starts_a_formula(cells):
    frame = pl.DataFrame({"text": cells}, {"text": pl.String})
    escaped = escape_frame(frame)
    assert unescape_frame(escaped).equals(frame)
    for cell in escaped["text"].drop_nulls():
        assert not cell.startswith(tuple("=+-@\t")) or float(cell) is not None


def test_numbers_stay_numbers():
    assert [escape(cell) for cell in ("-1.5e-05", "+3", "-1+1", "a=b")] == ["-1.5e-05", "+3", "'-1+1", "a=b"]


def test_sql_and_features_guard_their_text_and_sqls_file_loads_again(warehouse, new_warehouse, command, tmp_path):
    patient, cutoff = "=cmd|' /c calc'!A1", date(2025, 3, 3)
    (tmp_path / "patients.csv").write_text(f"patient_id\n{patient}\n")
    (tmp_path / "crisis_events.csv").write_text(f"patient_id,occurred_at\n{patient},2024-01-08\n")
    ingest(warehouse, tmp_path, LoadOptions(as_of=cutoff))
    export_features(warehouse, cutoff, cutoff, tmp_path / "features.csv")
    assert pl.read_csv(tmp_path / "features.csv")["patient_id"].to_list() == [f"'{patient}"]

    query = 'select patient_id, -1 as "=x" from raw.patients'
    guarded, raw = (command(warehouse, "sql", query, *flag).stdout for flag in ((), ("--raw",)))
    assert list(csv.reader(io.StringIO(guarded))) == [["patient_id", "'=x"], [f"'{patient}", "-1"]]
    assert raw == f"patient_id,=x\n{patient},-1\n"
    (tmp_path / "patients.csv").write_text(guarded)
    ingest(again := new_warehouse(), tmp_path, LoadOptions(as_of=cutoff))
    assert table(again, "select patient_id from raw.crisis_events") == [(patient,)]
