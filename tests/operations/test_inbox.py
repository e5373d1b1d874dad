import json
import os

import pytest

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.operations import inbox
from mhmodels.operations.inbox import load_inbox, require_no_refusal
from mhmodels.operations.status import status
from tests.conftest import change, table


def arrive(warehouse, name, as_of, date="2025-01-06"):
    """With no cut-off, the manifest is not written."""
    (folder := warehouse.settings.inbox_folder() / name).mkdir(exist_ok=True)
    (folder / "patients.csv").write_text("patient_id\nA\n")
    (folder / "crisis_events.csv").write_text(f"id,patient_id,occurred_at\n{name},A,{date}\n")
    if as_of:
        (folder / "manifest.json").write_text(json.dumps({"as_of": as_of, "delta": True}))
    return folder


def loaded(warehouse):
    return [report.as_of.day for report in load_inbox(warehouse)]


def test_the_inbox_waits_for_a_manifest_loads_in_order_and_stops_at_a_refusal(new_warehouse):
    warehouse = new_warehouse(alert_to="data@localhost")
    arrive(warehouse, "z", None)
    assert loaded(warehouse) == []
    arrive(warehouse, "z", "2025-02-03")
    arrive(warehouse, "y", "2025-02-10", "01/31/2025")
    arrive(warehouse, "x", "2025-02-17")
    for expected in [3], []:
        assert loaded(warehouse) == expected
        with pytest.raises(Refusal, match="month-first"):
            require_no_refusal(warehouse)
    assert len(table(warehouse, "table ops.alerts")) == 1
    assert "WARNING: y was refused\ninbox     WARNING: x is held up" in describe(status(warehouse.settings))
    arrive(warehouse, "y", "2025-02-10")
    assert (loaded(warehouse), loaded(warehouse)) == ([10, 17], [])
    require_no_refusal(warehouse)


def test_a_corrected_extract_loads_once_it_has_settled_and_a_touched_one_does_not(warehouse, monkeypatch):
    for name, as_of in ("old", "2025-02-03"), ("new", "2025-02-10"):
        arrive(warehouse, name, as_of)
    assert loaded(warehouse) == [3, 10]
    arrive(warehouse, "new", None, "2025-01-07")
    assert loaded(warehouse) == []
    monkeypatch.setattr(inbox, "_SETTLING_SECONDS", 0)
    os.utime(warehouse.settings.inbox_folder() / "old" / "patients.csv")
    assert loaded(warehouse) == [10]
    arrive(warehouse, "new", "2025-02-10")  # and back again, under the same manifest
    assert loaded(warehouse) == [10]
    assert table(warehouse, "select extract(day from occurred_at) from raw.crisis_events") == [(6,), (6,)]
    require_no_refusal(warehouse)


def test_a_folder_that_format_0009_loaded_is_not_loaded_again(warehouse):
    folder = arrive(warehouse, "old", "2025-02-03")
    change(warehouse, "insert into ops.inbox values ('old', %s, true)", inbox._digest(folder / "manifest.json"))
    assert loaded(warehouse) == []
    arrive(warehouse, "old", "2025-02-03", "2025-01-07")
    assert loaded(warehouse) == [3]


def test_retention_deletes_only_the_folders_that_were_loaded_long_enough_ago(new_warehouse):
    warehouse = new_warehouse(keep_inbox_weeks=2)
    for name, as_of, date in ("old", "03", "2025-01-06"), ("recent", "10", "2025-01-07"), ("refused", "17", "1/31/25"):
        arrive(warehouse, name, f"2025-02-{as_of}", date)
    loaded(warehouse)
    change(warehouse, "update ops.inbox set seen_at = now() - interval '3 weeks' where folder != 'recent'")
    loaded(warehouse)
    assert sorted(folder.name for folder in warehouse.settings.inbox_folder().iterdir()) == ["recent", "refused"]


def test_an_extract_whose_shard_is_corrected_loads_again(warehouse):
    folder = arrive(warehouse, "z", None)
    (folder / "contacts").mkdir()
    for day in "2025-01-07", "2025-01-08":
        (folder / "contacts" / "1.csv").write_text(f"id,patient_id,occurred_at\n1,A,{day}\n")
        arrive(warehouse, "z", "2025-02-03")
        assert loaded(warehouse) == [3]
        assert table(warehouse, "select occurred_at::date::text from raw.contacts")[0][0] == day
