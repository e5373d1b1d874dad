import json
from datetime import date, timedelta

import polars as pl
import pytest

from mhmodels.simulate import simulate

EARLIER = date(2025, 6, 2)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("file_format", ["csv", "parquet"])
def test_the_same_arguments_give_the_same_bytes(small_trust, tmp_path, file_format):
    small_trust.write(tmp_path / "one", file_format=file_format, true_risk=True)
    simulate(200, seed=5, years=3, cohort="relapse").write(tmp_path / "two", file_format=file_format, true_risk=True)
    written = contents(tmp_path / "one")
    assert written == contents(tmp_path / "two")
    tables = {f"{table}.{file_format}" for table in small_trust.tables}
    assert written.keys() == tables | {"manifest.json", "truth/true_risk.parquet"}


def test_another_seed_gives_another_trust(small_trust):
    assert (
        not simulate(200, seed=6, years=3, cohort="relapse")
        .tables["crisis_events"]
        .equals(small_trust.tables["crisis_events"])
    )


def test_csv_reads_back_as_the_tables(small_trust, tmp_path):
    small_trust.write(tmp_path)
    assert json.loads((tmp_path / "manifest.json").read_text()) == {
        "as_of": "2026-03-02",
        "delta": False,
        "simulated": True,
    }
    for table, rows in small_trust.tables.items():
        as_text = rows.with_columns(
            pl.col(pl.Datetime).dt.strftime("%Y-%m-%d %H:%M:%S"),
            pl.col(pl.Boolean).cast(pl.String).replace({"true": "yes", "false": "no"}),
        ).cast(pl.String)
        assert pl.read_csv(tmp_path / f"{table}.csv", infer_schema=False).equals(as_text)


def test_an_earlier_extract_knows_nothing_later(small_trust):
    earlier = small_trust.as_it_stood(EARLIER)
    patients = earlier.tables["patients"]
    assert earlier.as_of == earlier.true_risk()["week"].max() == EARLIER
    assert 0 < len(patients) < 200
    assert not (patients["died_at"].dt.date() >= EARLIER).any()
    for table, rows in earlier.tables.items():
        assert set(rows["patient_id"]) <= set(patients["patient_id"])
        assert table == "patients" or rows["recorded_at"].max().date() < EARLIER


def test_an_earlier_extract_and_its_delta_make_the_whole(trust):
    earlier, delta = trust.as_it_stood(EARLIER), trust.delta(EARLIER)
    for table, rows in trust.tables.items():
        both = pl.concat([earlier.tables[table], delta.tables[table]])
        if table == "patients":
            assert 0 < len(both) - len(rows) < 100  # those who died since
            both = both.unique("patient_id", keep="last").sort("patient_id")
        assert both.equals(rows)


def test_a_weeks_delta_is_the_same_whichever_end_is_cut_first(small_trust, tmp_path):
    end = EARLIER + timedelta(7)
    small_trust.delta(EARLIER).as_it_stood(end).write(tmp_path / "one", true_risk=True)
    small_trust.as_it_stood(end).delta(EARLIER).write(tmp_path / "two", true_risk=True)
    written = contents(tmp_path / "one")
    assert written == contents(tmp_path / "two")
    assert json.loads(written["manifest.json"]) == {"as_of": "2025-06-09", "delta": True, "simulated": True}
    assert set(pl.read_parquet(written["truth/true_risk.parquet"])["week"]) == {end}


def test_the_cut_off_need_not_be_a_monday():
    trust = simulate(300, seed=1, as_of=date(2024, 2, 29), years=1, notes="none", cohort="relapse")
    assert trust.tables["contacts"]["recorded_at"].max().date() == date(2024, 2, 28)
    assert trust.true_risk()["week"].max() == date(2024, 2, 26)


def test_the_future_is_refused(small_trust):
    with pytest.raises(ValueError, match="after this extract's cut-off"):
        small_trust.as_it_stood(small_trust.as_of + timedelta(1))


def test_writing_again_leaves_nothing_stale(small_trust, tmp_path):
    small_trust.write(tmp_path, true_risk=True)
    small_trust.write(tmp_path, file_format="parquet")
    assert contents(tmp_path).keys() == {"manifest.json", *(f"{table}.parquet" for table in small_trust.tables)}


def test_a_real_extract_is_never_overwritten(small_trust, tmp_path):
    (tmp_path / "patients.csv").write_text("patient_id\n007\n")
    with pytest.raises(FileExistsError, match="not marked as simulated"):
        small_trust.write(tmp_path)
    assert contents(tmp_path) == {"patients.csv": b"patient_id\n007\n"}


@pytest.mark.parametrize(
    ("table", "column", "edited_to"),
    [("contacts", "attendance", "dna"), ("risk_assessments", "suicide", True), ("referrals", "priority", "urgent")],
)
def test_staff_edit_rows_and_a_snapshot_backdates_the_edit(trust, table, column, edited_to):
    first = trust.tables[table].unique("id", keep="first", maintain_order=True)
    both = trust.snapshot().tables[table].join(first, on=["id", "recorded_at"], suffix="_first")
    edited = both.filter(pl.col(column).ne_missing(pl.col(f"{column}_first")))
    assert len(both) == len(first)
    assert 0 < len(edited) < len(first) / 20
    assert set(edited[column]) == {edited_to}


def test_some_patients_are_widowed_while_under_care(trust):
    both = trust.as_it_stood(date(2021, 1, 4)).tables["patients"].join(trust.tables["patients"], on="patient_id")
    changed = both.filter(pl.col("marital_status").ne_missing(pl.col("marital_status_right")))
    assert set(changed.select("marital_status", "marital_status_right").rows()) == {("married", "widowed")}
