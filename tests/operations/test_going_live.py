import re
from contextlib import closing
from datetime import datetime, time, timedelta
from pathlib import Path

import psycopg2
import pytest
from psycopg2.extensions import make_dsn

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.core.settings import Settings
from mhmodels.core.weeks import WEEK
from mhmodels.models.training.champion import promote
from mhmodels.models.training.train import train
from mhmodels.operations.backup import backup, restore
from mhmodels.operations.forget import forget
from mhmodels.operations.going_live import go_live, pause
from mhmodels.operations.roles import grant, revoke
from mhmodels.operations.status import require_no_deaths_on_live_list, status
from mhmodels.operations.weekly import score
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import LoadOptions
from mhmodels.store import Warehouse, open_warehouse
from mhmodels.store.cluster import ADMIN
from tests.conftest import change, table
from tests.operations.readers import PASSWORD, check_what_is_seen, make_readers
from tests.reading import read_page, rows_under

DOCS = Path(__file__).parents[2] / "docs"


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
    with pytest.raises(Refusal, match="both an analyst and held"):
        grant(warehouse, "team", analyst, [team])

    pause(warehouse, "someone", "a fault")
    assert (as_member(seen), delivered(warehouse)) == ("0", [])
    assert table(warehouse, "select is_live, changed_by, reason from ops.modes order by mode_id") == [
        (True, "the safety officer", None),
        (False, "someone", "a fault"),
    ]
    assert "is not delivered" in describe(go_live(warehouse, "the safety officer"))
    assert "withdrew that list" in describe(score(warehouse))
    assert (as_member(seen), delivered(warehouse)) == ("0", [])
    score(warehouse, republish="the fault was elsewhere")
    assert delivered(warehouse) and as_member(seen) != "0"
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
        ingest(warehouse, tmp_path, LoadOptions(as_of=warehouse.settings.today() + WEEK))
    change(warehouse, "update ops.models set checksum = 'lost' where model = 'struct_xgb'")
    assert "Recommended: logreg5" in describe(train(warehouse, ["logreg5"], trials=0))
    assert "WARNING: a model is recommended" in describe(status(warehouse.settings))
    with pytest.raises(Refusal, match="--by NAME"):
        promote(warehouse, "logreg5", "recommended")
    promote(warehouse, "logreg5", "recommended", "the safety officer")
    assert "recommended" not in describe(status(warehouse.settings))
    assert table(warehouse, "select promoted_by from ops.promotions order by promotion_id") == [
        (None,),
        ("the safety officer",),
    ]


def test_a_death_leaves_the_current_list_at_once_and_republishing_tells_the_team(live, copy_of):
    ((listed,),) = table(live, "select count(*) from risk.crisis_list where team = 'unassigned'")
    warehouse = copy_of(live, list_size=listed + 1)
    (dead,) = table(warehouse, "select * from risk.crisis_list where team = 'unassigned' and position = 1")
    merged = "insert into raw.patients (patient_id, merged_into, died_at) values ('twin', %s, '2026-02-24')"
    change(warehouse, merged, dead.patient_id)
    assert not table(warehouse, "select team from risk.current_list where patient_id = %s", dead.patient_id)
    assert "names 1 patient now known to have died" in describe(status(warehouse.settings))
    with pytest.raises(Refusal, match="--republish"):
        require_no_deaths_on_live_list(warehouse)
    score(warehouse, republish="a death")
    require_no_deaths_on_live_list(warehouse)
    (page,) = [file for file in delivered(warehouse) if "unassigned" in file.parts]
    changes = rows_under(read_page(page), "Changed since")
    assert ["Added" in row for row in changes] == [True, True, False]
    assert "Has died" in changes[2]


def test_the_death_of_a_patient_who_is_shown_as_in_crisis_is_told_too(live, copy_of):
    warehouse = copy_of(live)
    shown = "select patient_id from care.patients where section = 'in_crisis'"
    shown += " except select patient_id from risk.crisis_list"
    change(warehouse, f"update raw.patients set died_at = '2026-02-24' where patient_id = ({shown} limit 1)")
    with pytest.raises(Refusal, match="names 1 patient now known to have died"):
        require_no_deaths_on_live_list(warehouse)


def test_with_every_patient_dead_nothing_is_published(live, copy_of):
    ((listed,),) = table(live, "select count(*) from risk.crisis_list where team = 'unassigned'")
    warehouse = copy_of(live, list_size=listed + 1)
    change(warehouse, "update raw.patients set died_at = '2026-02-24'")
    with pytest.raises(Refusal, match="Nobody can be listed"):
        score(warehouse, republish="all have died")
    assert table(warehouse, "select status from risk.runs") == [("published",)]


def test_after_a_succession_neither_team_reads_the_others_earlier_weeks(live, copy_of, cluster, trust, tmp_path):
    warehouse = copy_of(live)
    _, member, old = make_readers(warehouse, cluster, "succeeded")
    _, other, _ = make_readers(warehouse, cluster, "successor")
    ((new,),) = table(warehouse, "select min(team) from risk.crisis_list where team != %s", old)
    grant(warehouse, "team", "successor group", [new])
    trust.delta(trust.as_of - WEEK).write(tmp_path)
    (tmp_path / "teams.csv").write_text(f"team,successor\n{old},{new}\n")
    ingest(warehouse, tmp_path)
    change(warehouse, "insert into ops.waivers values (%s, 'team_missing:' || %s, 'merged')", trust.as_of, old)
    score(warehouse)
    score(warehouse, trust.as_of - 2 * WEEK)  # which now has both teams' patients under the new code

    for name in "risk.crisis_list", "risk.caseloads", "care.patients":
        seen = f"select string_agg(distinct week || ' ' || team, ', ') from {name}"
        assert reader(warehouse, member)(seen) == f"2026-02-23 {old}, 2026-03-02 {new}"
        assert reader(warehouse, other)(seen) == f"2026-02-23 {new}, 2026-03-02 {new}"
    for name, among in ("risk.scores", "caseloads"), ("risk.reasons", "caseloads"):
        earlier = f"select count(*) from {name} where week < '2026-03-02'"
        own = f" and (week, patient_id) in (select week, patient_id from risk.{among} where team = '{old}')"
        assert reader(warehouse, member)(earlier) == str(table(warehouse, earlier + own)[0][0])
    access = "select first_week from risk.team_access where role_name = %s and team = %s"
    assert table(warehouse, access, member, new) == [(trust.as_of,)]


def test_the_manuals_sql_runs_as_the_role_that_it_is_meant_for(live, copy_of, cluster):
    def blocks(page):
        return re.findall(r"```sql\n(.*?)```", (DOCS / page).read_text(), re.S)

    warehouse = copy_of(live)
    as_analyst = reader(warehouse, make_readers(warehouse, cluster, "manual")[0])
    offered = re.findall(r"^\| (`\w+\.\w+`.*?) \|", (DOCS / "analyst.md").read_text(), re.M)
    for query in (*blocks("analyst.md"), *(f"table {name}" for name in re.findall(r"`(.*?)`", "".join(offered)))):
        assert as_analyst(f"select count(*) from ({query}) as worked") is not None, query
    assert {page.name for page in DOCS.glob("*.md") if blocks(page.name)} <= {
        "analyst.md",
        "data-engineer.md",
        "first-list.md",
    }

    with Warehouse(warehouse.settings, cluster.dsn(ADMIN, ADMIN)).connect() as connection:
        connection.execute("create role administrator createrole createdb; set role administrator")  # as in a cloud
        for statement in blocks("data-engineer.md")[0].replace("mhmodels", "manual").splitlines():
            connection.execute(statement)
    url = make_dsn(cluster.dsn("manual", "manual"), password="...")
    assert table(open_warehouse(Settings(home=warehouse.settings.home, database_url=url)), "table ops.loads") == []


def test_status_says_whether_the_list_is_out_and_exits_for_a_monitor(live, trust, command):
    def at(day, hour):
        return status(live.settings, datetime.combine(day, time(hour)))

    week = trust.as_of - WEEK
    assert at(week + timedelta(2), 12).code == at(week + WEEK, 7).code == 0
    assert "is out: run 1" in describe(at(week, 12))
    assert at(week + WEEK, 8).code == 2
    done = command(live, "status")
    assert done.returncode == 2
    for said in "CRITICAL: week", "champion  struct_xgb", "WARNING: to 2026-02-23", "live":
        assert said in done.stdout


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


def test_old_models_go_unless_they_are_in_use_or_a_rollback_needs_them(last_week_published, copy_of):
    warehouse = copy_of(last_week_published, keep_models_weeks=4)
    first = {row.model: row.model_version for row in table(warehouse, "table ops.models")}
    change(warehouse, "update ops.models set trained_at = now() - interval '5 weeks'")
    train(warehouse, ["logreg5"], trials=0, seed=1)
    score(warehouse, republish="a new model")
    kept = {folder.name for folder in warehouse.settings.folder("models").glob("*-*")}
    assert (set(first.values()) - kept, len(kept)) == ({first["logreg5"]}, 3)
    with pytest.raises(Refusal, match="no trained model"):
        promote(warehouse, first["logreg5"], "it is gone")


def test_a_restored_home_gives_equal_scores_and_keeps_a_later_forgetting(
    live, copy_of, new_warehouse, cluster, tmp_path
):
    old, new = copy_of(live), new_warehouse(list_size=5)
    backup(old, tmp_path / "backup")
    ((gone,),) = table(old, "select patient_id from risk.crisis_list limit 1")
    forget(old, gone, "someone")
    assert restore(new, tmp_path / "backup") == 1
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
