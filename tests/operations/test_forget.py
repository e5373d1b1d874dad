import hashlib
import shutil
import subprocess
from datetime import date

import pytest

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.operations.backup import backup, restore
from mhmodels.operations.forget import forget
from mhmodels.operations.going_live import go_live
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import LoadOptions
from mhmodels.store import open_warehouse, purge
from tests.conftest import change, table

PLAIN_HASH = hashlib.sha256(b"B").hexdigest()


def load(warehouse, folder):
    folder.mkdir(exist_ok=True)
    (folder / "patients.csv").write_text("patient_id\nA\nB\nC\n")
    (folder / "crisis_events.csv").write_text("id,patient_id,occurred_at\n1,A,2025-01-06\n2,B,2025-01-06\n")
    ingest(warehouse, folder, LoadOptions(as_of=date(2025, 3, len(table(warehouse, "table ops.loads")) + 1)))
    return sorted(row.patient_id for row in table(warehouse, "table raw.patients"))


def test_no_file_of_the_home_holds_a_forgotten_patients_id_or_note(new_home, tmp_path):
    home = new_home()
    warehouse = open_warehouse(home.settings)
    go_live(warehouse, "someone")
    listed = "select patient_id from risk.crisis_list join raw.crisis_events using (patient_id)"
    ((patient,),) = table(warehouse, f"{listed} order by occurred_at limit 1")
    (tmp_path / "manifest.json").write_text('{"as_of": "2026-02-23", "delta": true, "simulated": true}')
    for words in "Keeps a marmoset", "Kept a marmoset":  # the first version is a dead row by the time of `forget`
        (tmp_path / "notes.csv").write_text(f"id,patient_id,written_at,text\nmine,{patient},2026-02-20,{words}\n")
        ingest(warehouse, tmp_path)
    change(warehouse, "analyze")

    def holding(text):
        found = subprocess.run(["grep", "-rlF", text, home.folder], capture_output=True, text=True).stdout
        return set(found.split())

    def modes():
        return {file: file.stat().st_mode for file in home.folder.glob("delivery/*/*/list.*")}

    assert any("pg_wal" in file for file in holding("marmoset"))
    before, said = modes(), describe(forget(warehouse, patient, "someone"))
    assert holding("marmoset") | holding(patient) == set()
    assert modes() == before
    assert "trained on data that included the patient: one_year_total-" in said


def test_on_a_trusts_server_it_gives_the_administrators_steps_and_waits_for_open_transactions(
    warehouse, tmp_path, monkeypatch
):
    load(warehouse, tmp_path)
    monkeypatch.setattr(purge, "_PATIENCE_SECONDS", 1)
    with warehouse.connect() as connection:
        connection.execute("begin isolation level repeatable read; select 1")
        with pytest.raises(Refusal, match="open transaction"):
            forget(warehouse, "B", "someone")
    monkeypatch.undo()
    said = describe(forget(warehouse, "B", "someone"))
    assert "forgotten already" in said and "pg_switch_wal()" in said


def test_the_ledger_is_keyed_an_old_one_stays_in_force_and_a_lost_key_stops_the_load(warehouse, tmp_path):
    change(warehouse, "insert into ops.forgotten (id_hash, forgotten_by) values (%s, 'format 0009')", PLAIN_HASH)
    (ledger := warehouse.settings.home / "forgotten.txt").write_text(f"{PLAIN_HASH}\n")
    assert load(warehouse, tmp_path) == ["A", "C"]
    forget(warehouse, "C", "someone")
    assert load(warehouse, tmp_path) == ["A"]
    stored = sorted(row.id_hash for row in table(warehouse, "table ops.forgotten"))
    assert stored == ledger.read_text().split()
    assert not [each for each in "BC" if hashlib.sha256(each.encode()).hexdigest() in str(stored)]
    shutil.rmtree(warehouse.settings.folder("models", "keys"))
    with pytest.raises(Refusal, match="key is missing"):
        load(warehouse, tmp_path)


def test_a_backup_with_an_old_ledger_brings_nobody_back(warehouse, new_warehouse, tmp_path):
    load(warehouse, tmp_path / "extract")
    backup(warehouse, tmp_path / "backup")
    (tmp_path / "backup" / "forgotten.txt").write_text(f"{PLAIN_HASH}\n")
    assert restore(new := new_warehouse(), tmp_path / "backup") == 1
    assert load(new, tmp_path / "extract") == ["A", "C"]


def test_a_backup_by_a_newer_pg_dump_restores_and_a_cut_one_restores_nothing(new_warehouse, newer_postgres, tmp_path):
    old, new = (new_warehouse(postgres_bin=newer_postgres) for _ in range(2))
    load(old, tmp_path / "extract")
    backup(old, tmp_path / "backup")
    whole = (dump := tmp_path / "backup" / "database.dump").read_bytes()
    dump.write_bytes(whole[:-200])
    with pytest.raises(Refusal, match="pg_restore"):
        restore(new, tmp_path / "backup")
    assert table(open_warehouse(new.settings), "table raw.patients") == []
    dump.write_bytes(whole)
    restore(new, tmp_path / "backup")
    assert table(new, "table raw.patients") == table(old, "table raw.patients")
