import json
import re
from contextlib import closing
from datetime import datetime, time, timedelta
from pathlib import Path

import psycopg2
import pytest

from mhmodels.errors import Refusal
from mhmodels.steps.loading.inbox import load_inbox
from mhmodels.steps.loading.ingest import ingest
from mhmodels.steps.operating.backup import backup, restore
from mhmodels.steps.operating.forget import forget
from mhmodels.steps.operating.going_live import go_live, grant, pause, revoke
from mhmodels.steps.operating.status import require_no_deaths_on_live_list, status
from mhmodels.steps.scoring.score import score
from mhmodels.steps.training.champion import promote
from mhmodels.steps.training.train import train
from mhmodels.weeks import WEEK
from tests.conftest import change, table
from tests.operation.readers import PASSWORD, check_what_is_seen, make_readers
from tests.reading import read_page, rows_under


def reader(warehouse, role):
    def ask(query):
        with closing(psycopg2.connect(warehouse.dsn, user=role, password=PASSWORD)) as connection:
            try:
                (cursor := connection.cursor()).execute(query)
            except psycopg2.errors.InsufficientPrivilege:
                return None
            return str(cursor.fetchone()[0])

    return ask


def delivered(warehouse):
    return sorted(warehouse.settings.delivery_folder().glob("*/*/list.html"))


@pytest.fixture(scope="module")
def live(last_week_published, copy_of):
    warehouse = copy_of(last_week_published)
    go_live(warehouse, "the safety officer")
    return warehouse


def test_teams_get_nothing_in_shadow_and_only_their_own_once_live(last_week_published, copy_of, cluster):
    warehouse = copy_of(last_week_published)
    analyst, member, team = make_readers(warehouse, cluster, "shadow")
    as_analyst, as_member = reader(warehouse, analyst), reader(warehouse, member)
    seen = "select (select count(*) from risk.scores) + (select count(*) from care.patients) + count(*) "
    seen += "from risk.current_list"
    assert (as_member(seen), as_analyst("select count(*) from risk.team_access"), delivered(warehouse)) == (
        "0",
        "0",
        [],
    )
    assert as_analyst("select bool_and(is_stale and not is_live) from risk.current_list") == "True"

    go_live(warehouse, "the safety officer")
    check_what_is_seen(warehouse, team, as_analyst, as_member)
    assert len(delivered(warehouse)) == len(list((warehouse.settings.home / "teams").iterdir()))
    assert as_analyst(f"select team from risk.team_access where role_name = '{member}'") == team
    for query in re.findall(
        r"```sql\n(select.*?)```", (Path(__file__).parents[2] / "docs" / "analyst.md").read_text(), re.S
    ):
        assert as_analyst(f"select count(*) from ({query}) as worked") is not None
    with pytest.raises(Refusal, match="both an analyst and held"):
        grant(warehouse, "team", analyst, [team])

    pause(warehouse, "someone", "a fault")
    assert (as_member(seen), delivered(warehouse)) == ("0", [])
    assert table(warehouse, "select is_live, changed_by, reason from ops.modes order by mode_id") == [
        (True, "the safety officer", None),
        (False, "someone", "a fault"),
    ]
    go_live(warehouse, "the safety officer")
    assert delivered(warehouse)
    pause(warehouse, "someone", "another")
    assert len(list(warehouse.settings.delivery_folder().glob(f"{team}/withdrawn-*/list.xlsx"))) == 2
    revoke(warehouse, analyst)
    assert as_analyst("select count(*) from risk.scores") is None


def test_once_live_nothing_is_guessed_and_only_a_person_promotes(live, copy_of, tmp_path):
    warehouse = copy_of(live)
    (tmp_path / "manifest.json").write_text('{"delta": true, "simulated": true}')
    (tmp_path / "patients.csv").write_text("patient_id\nnew\n")
    with pytest.raises(Refusal, match="not guessed"):
        ingest(warehouse, tmp_path)
    with pytest.raises(Refusal, match="can be complete up to"):
        ingest(warehouse, tmp_path, as_of=warehouse.settings.today() + WEEK)
    change(warehouse, "update ops.models set checksum = 'lost' where model = 'struct_xgb'")
    assert "Recommended: logreg5" in train(warehouse, ["logreg5"], trials=0).render()
    with pytest.raises(Refusal, match="--by NAME"):
        promote(warehouse, "logreg5", "recommended")
    promote(warehouse, "logreg5", "recommended", "the safety officer")
    assert table(warehouse, "select promoted_by from ops.promotions order by promotion_id") == [
        (None,),
        ("the safety officer",),
    ]


def test_a_death_leaves_the_current_list_at_once_and_republishing_tells_the_team(live, copy_of):
    warehouse = copy_of(live, list_size=26)
    (dead,) = table(warehouse, "select * from risk.crisis_list where team = 'unassigned' and position = 1")
    change(warehouse, "update raw.patients set died_at = '2026-02-24' where patient_id = %s", dead.patient_id)
    change(warehouse, "update derived.cohort set died_at = '2026-02-24' where patient_id = %s", dead.patient_id)
    assert not table(warehouse, "select team from risk.current_list where patient_id = %s", dead.patient_id)
    assert "names 1 patient now known to have died" in status(warehouse.settings).render()
    with pytest.raises(Refusal, match="--republish"):
        require_no_deaths_on_live_list(warehouse)
    score(warehouse, republish="a death")
    require_no_deaths_on_live_list(warehouse)
    (page,) = [file for file in delivered(warehouse) if "unassigned" in file.parts]
    changes = rows_under(read_page(page), "Changed since")
    assert ["Added" in row for row in changes] == [True, True, False]
    assert "Has died" in changes[2]


def test_status_says_whether_the_list_is_out_and_exits_for_a_monitor(live, trust, command):
    def at(day, hour):
        return status(live.settings, datetime.combine(day, time(hour)))

    week = trust.as_of - WEEK
    assert at(week + timedelta(2), 12).code == at(week + WEEK, 7).code == 0
    assert "is out: run 1" in at(week, 12).render()
    assert at(week + WEEK, 8).code == 2
    done = command(live, "status")
    assert done.returncode == 2
    for said in "CRITICAL: week", "champion  struct_xgb", "WARNING: to 2026-02-23", "live":
        assert said in done.stdout


def test_the_inbox_waits_for_a_manifest_loads_in_order_and_stops_at_a_refusal(warehouse):
    def arrive(name, as_of, date="2025-01-06", manifest=True):
        (folder := warehouse.settings.inbox_folder() / name).mkdir(exist_ok=True)
        (folder / "patients.csv").write_text("patient_id\nA\n")
        (folder / "crisis_events.csv").write_text(f"id,patient_id,occurred_at\n{name},A,{date}\n")
        if manifest:
            (folder / "manifest.json").write_text(json.dumps({"as_of": as_of, "delta": True}))

    arrive("z", "2025-02-03", manifest=False)
    assert not list(load_inbox(warehouse))
    arrive("z", "2025-02-03")
    arrive("y", "2025-02-10", "01/31/2025")
    arrive("x", "2025-02-17")
    with pytest.raises(Refusal, match="month-first"):
        list(load_inbox(warehouse))
    assert not list(load_inbox(warehouse))
    assert "y was refused" in status(warehouse.settings).render()
    arrive("y", "2025-02-10")
    assert len(list(load_inbox(warehouse))) == 2
    assert not list(load_inbox(warehouse))
    assert [str(row.as_of)[-2:] for row in table(warehouse, "select as_of from ops.loads order by load_id")] == [
        "03",
        "10",
        "17",
    ]


def test_old_notes_lose_their_words_for_good_and_old_team_files_go(live, copy_of, trust, tmp_path):
    weeks = (live.settings.today() - trust.as_of).days // 7 + 30
    warehouse, folders = copy_of(live, keep_notes_weeks=weeks, keep_team_files_weeks=1), []
    for root in "teams", "delivery":
        (old := warehouse.settings.home / root / "unassigned" / "2026-02-16").mkdir()
        (old / ".run").write_text("0")
        folders.append(old)
    score(warehouse)
    assert not any(folder.exists() for folder in folders)
    assert delivered(warehouse)

    ((notes,),) = table(warehouse, "select count(*) from raw.notes")
    (tmp_path / "manifest.json").write_text('{"as_of": "2026-02-23", "delta": true, "simulated": true}')
    (tmp_path / "notes.csv").write_text(
        "id,patient_id,written_at,text\nold,P000001,2024-01-01,Words\nnew,P000001,2026-02-20,Words\n"
    )
    ingest(warehouse, tmp_path)
    ((count, oldest),) = table(
        warehouse, "select count(*), min(written_at) filter (where text is not null) from raw.notes"
    )
    assert count == notes + 2
    assert trust.as_of - 31 * WEEK < oldest.date() < trust.as_of - 28 * WEEK


def test_a_restored_home_gives_equal_scores_and_keeps_a_later_forgetting(
    live, copy_of, new_warehouse, cluster, tmp_path
):
    old, new = copy_of(live), new_warehouse(list_size=5)
    backup(old, tmp_path / "backup")
    ((gone,),) = table(old, "select patient_id from risk.crisis_list limit 1")
    forget(old, gone, "someone")
    assert "1 patient forgotten" in restore(new, tmp_path / "backup")
    assert not table(new, "select patient_id from raw.patients where patient_id = %s", gone)
    score(new, republish="in the new home")
    scores = "select patient_id, model_version, probability from risk.scores order by 1, 2"
    assert table(new, scores) == table(old, scores)
    assert table(new, "select distinct run_id from risk.scores") == [(2,)]
    analyst, member, team = make_readers(new, cluster, "restored")
    check_what_is_seen(new, team, reader(new, analyst), reader(new, member))
    with pytest.raises(Refusal, match="holds data"):
        restore(new, tmp_path / "backup")
    with pytest.raises(Refusal, match="there already"):
        backup(old, tmp_path / "backup")
