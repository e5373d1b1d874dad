import logging
import re
from dataclasses import replace
from ipaddress import IPv4Address
from urllib.parse import urlencode

import psycopg2
import pytest
from lxml import html
from psycopg2.extensions import make_dsn, parse_dsn
from pydantic import AnyUrl, SecretStr

from mhmodels.core import Refusal
from mhmodels.operations.accounts import Rights, add_account, remove_account, reset_account, resume_accounts, set_rights
from mhmodels.operations.backup import backup, restore
from mhmodels.operations.forget import forget
from mhmodels.operations.going_live import go_live, pause
from mhmodels.operations.retention import expire_staff_records
from mhmodels.operations.web_service import open_for_web
from mhmodels.store import Warehouse
from mhmodels.web.server import serve
from tests.conftest import table
from tests.reading import words
from tests.web.conftest import Visitor, review

EVERYONE = "coordinator manager data coder safety"
# Written apart from the app's own marks, so that a new route fails until it is added here.
WHO = {
    "(anyone)": ["/sign-in", "/sign-in/trust", "/sign-in/callback", "/sign-out", "/style.css", "/health"],
    EVERYONE: ["/", "/account"],
    "coordinator": ["/patients"],
    "coordinator manager": ["/search", "/patients/<uuid:link>", "/patients/<uuid:link>/reviews"],
    "manager": ["/teams", *(f"/teams/{page}" for page in ("meeting", "lists", "list", "caseload", "coordinators"))],
    "data": ["/data", *(f"/data/{page}" for page in ("loads", "checks", "models", "drift"))],
    "coder": ["/coding"],
    "safety": [f"/safety/{page}" for page in ("study", "subgroups", "hazards", "access-log")],
}


def test_every_route_as_every_role_and_signed_out(own, caplog):
    app, patient, allowed = own.app(), own.patient(), {path: who for who, paths in WHO.items() for path in paths}
    assert {rule.rule for rule in app.url_map.iter_rules()} == set(allowed)
    query = urlencode({"team": own.team, "week": own.value("select min(week) from risk.runs")})
    form = review(own, patient, text=patient.record_number, record=patient.record_number)
    numbers = re.compile("|".join(row[0] for row in own.rows("select record_number from care.caseloads")))
    caplog.set_level(logging.INFO)
    for role in [*EVERYONE.split(), None]:
        visitor = Visitor(app, own, role)
        for rule in (rule for rule in app.url_map.iter_rules() if allowed[rule.rule] != "(anyone)"):
            path = rule.rule.replace("<uuid:link>", patient.link) + f"?{query}"
            for method in rule.methods - {"HEAD", "OPTIONS"}:
                response = visitor.client.get(path) if method == "GET" else visitor.post(**form | {"path": path})
                if role in allowed[rule.rule].split():
                    is_incomplete = method == "POST" and rule.rule in ("/account", "/coding")
                    assert response.status_code in ((400,) if is_incomplete else (200, 302, 303)), (role, rule, method)
                else:
                    refused = 403 if role else 302 if method == "GET" else 401
                    assert response.status_code == refused, (role, rule, method)
                    assert not numbers.search(response.text)
                assert "default-src 'none'" in response.headers["Content-Security-Policy"]
                assert response.headers["Cache-Control"] == "no-store"
                urls = [response.location or "", *re.findall(r'(?:href|action)="([^"]*)', response.text)]
                assert not numbers.search(" ".join(urls))
                if method == "POST":
                    assert visitor.client.post(path, data=form).status_code == 401  # with no CSRF token
    assert Visitor(app).status(f"/{patient.record_number}?q={patient.record_number}") == 404
    assert "GET /patients/<uuid:link> 200" in caplog.text
    assert not numbers.search(caplog.text)
    assert patient.patient_id not in caplog.text


def test_postgres_gives_a_session_only_its_own_patients(own):
    app = own.app()
    views = [row[0] for row in own.rows("select viewname from pg_views where schemaname = 'web'")]
    naming = [
        row[0]
        for row in own.rows(
            "select table_name from information_schema.columns where table_schema = 'web' and column_name = "
            "'patient_id'"
        )
    ]
    caseload = "select patient_id from care.caseloads where team = %s and %s in ('', care_coordinator)"
    named = "select patient_id from care.patients where team = %s"
    expected = {
        "coordinator": own.rows(caseload, own.team, own.coordinator),
        "manager": own.rows(f"{caseload} union {named}", own.team, "", own.team),
        "data": [],
        "safety": [],
    }
    with Warehouse(own.warehouse.settings, own.web_dsn).connect() as connection:
        for closed in "raw.patients", "vectors.texts", "risk.scores", "care.caseloads", "staff.accounts", "ops.keys":
            with pytest.raises(psycopg2.errors.InsufficientPrivilege):
                connection.rows(f"select from {closed}")
        with pytest.raises(psycopg2.errors.InsufficientPrivilege):
            connection.execute("delete from web.runs")
        assert [view for view in views if connection.rows(f"select 1 from web.{view} limit 1")] == ["installation"]
        for role, patients in expected.items():
            with Visitor(app, own, role).client.session_transaction() as session:
                connection.execute("select set_config('mhmodels.token', %s, false)", [session["token"]])
            seen = connection.rows(" union ".join(f"select patient_id from web.{view}" for view in naming))
            assert set(seen) == set(patients), role

    query = (
        "select * from care.caseloads where patient_id not in (select patient_id from care.caseloads where team = %s)"
    )
    stranger, colleagues = (
        own.rows(query, own.team)[0],
        own.rows(f"{caseload} except {caseload}", own.team, "", own.team, own.coordinator),
    )
    colleagues_link = own.value("select link from care.caseloads where patient_id = %s", colleagues[0][0])
    coordinator, manager = Visitor(app, own, "coordinator"), Visitor(app, own, "manager")
    assert (coordinator.status(f"/patients/{colleagues_link}"), manager.status(f"/patients/{colleagues_link}")) == (
        404,
        200,
    )
    assert (
        manager.status(f"/patients/{stranger.link}") == manager.status(f"/teams/meeting?team={own.other_team}") == 404
    )
    assert "0 results" in manager.post("/search", text=stranger.record_number).text
    assert manager.post(**review(own, stranger, team=stranger.team)).status_code == 404
    assert manager.post(**review(own, own.patient(), team=own.other_team)).status_code == 404
    assert not own.rows("table staff.reviews")


def test_shadow_and_pause_hold_in_the_app(own):
    manager, patient = Visitor(own.app(), own, "manager"), own.patient()
    earlier = f"/teams/list?team={own.team}&week={own.value('select min(week) from risk.runs')}"
    pages = [f"/teams/{page}?team={own.team}" for page in ("meeting", "caseload", "coordinators")] + [
        f"/patients/{patient.link}"
    ]
    pause(own.warehouse, "the tests", "a fault")
    for path in pages:
        assert "The lists are paused" in words(manager.page(path))
    assert manager.status(earlier) == 404
    refused = manager.post(**review(own, patient, comment="Ring on Tuesday"))
    assert (refused.status_code, "Ring on Tuesday" in refused.text) == (404, True)
    go_live(own.warehouse, "the tests")
    for path in pages:
        assert "has been withdrawn" in words(manager.page(path))
    assert "This is an earlier list" in words(manager.page(earlier))


def test_sign_ins_expire_and_failed_ones_are_throttled(own):
    app = own.app()
    for column, inside, beyond in ("seen_at", "59 minutes", "61 minutes"), ("started_at", "11 hours", "13 hours"):
        visitor = Visitor(app, own, "data")
        for age, status in (inside, 200), (beyond, 302):
            own.change(f"update staff.sessions set {column} = now() - interval '{age}'")
            assert visitor.status("/data/loads") == status
    assert visitor.post("/sign-in", name=" DATA ", password=own.passwords["data"]).location == "/data/loads"
    cookie = visitor.client.get_cookie("mhmodels")
    assert (cookie.http_only, cookie.same_site) == (True, "Lax")
    visitor.client.post("/sign-out", data={"csrf_token": "from an older tab"})
    visitor.client.set_cookie("mhmodels", cookie.value)  # a copy of the cookie is of no use
    assert visitor.status("/data") == 302

    for name in "data", "nobody":
        assert [visitor.post("/sign-in", name=name, password="guess").status_code for _ in range(6)] == [401] * 5 + [
            429
        ]
    assert visitor.post("/sign-in", name="data", password=own.passwords["data"]).status_code == 429
    Visitor(app, own, "coder")
    own.change("update staff.failed_sign_ins set tried_at = now() - interval '16 minutes'")
    Visitor(app, own, "data")
    own.change("insert into staff.failed_sign_ins select '', '127.0.0.1' from generate_series(1, 100)")
    assert visitor.post("/sign-in", name="coder", password=own.passwords["coder"]).status_code == 429


def test_a_change_to_an_account_holds_from_its_next_page(own, command):
    app, warehouse = own.app(), own.warehouse
    said = command(warehouse, "users", "add", "New@Example.org", "--role", "Manager", "--team", own.team).stdout
    own = replace(own, passwords={"new@example.org": said.split()[-1]})
    first, second = (Visitor(app, own, "new@example.org") for _ in range(2))
    assert f"new@example.org (password): roles manager; teams {own.team}" in command(warehouse, "users", "list").stdout
    change = {"password": said.split()[-1], "new": "three plain words", "again": "three plain words"}
    for wrong, status in (
        ({"password": "guess"}, 401),
        ({"again": "other"}, 400),
        ({"new": "short", "again": "short"}, 400),
        ({}, 303),
    ):
        assert first.post("/account", **change | wrong).status_code == status
    assert (first.status("/account"), second.status("/account")) == (200, 302)
    set_rights(warehouse, "new@example.org", Rights(["coder"]))
    assert (first.status(f"/teams/meeting?team={own.team}"), first.status("/coding")) == (403, 200)
    password = reset_account(warehouse, "new@example.org")
    assert first.status("/coding") == 302
    assert first.post("/sign-in", name="new@example.org", password=password).status_code == 303
    remove_account(warehouse, "new@example.org")
    assert first.status("/coding") == 302
    assert first.post("/sign-in", name="new@example.org", password=password).status_code == 401

    for name, rights, cause in (
        ("data", Rights(["data"]), "has an account already"),
        ("x", Rights(["nurse"]), "Give --role"),
        ("x", Rights(["manager"]), "needs --team"),
        ("x", Rights(["manager"], ["none"]), "No team has the code"),
        ("x", Rights(["coordinator"], [own.team]), "needs --coordinator"),
        ("x", Rights(["coordinator"], [own.team], ["none"]), "No referral has"),
        (" ", Rights(["data"]), "printable"),
    ):
        with pytest.raises(Refusal, match=cause):
            add_account(warehouse, name, rights)


def test_the_app_refuses_to_run_unsafely_and_answers_odd_requests(own):
    settings = own.warehouse.settings
    for update, cause in (
        ({}, "needs a database role of its own"),
        ({"web_database_url": SecretStr(own.warehouse.dsn)}, "can read patients' data with nobody signed in"),
    ):
        with pytest.raises(Refusal, match=cause):
            open_for_web(settings.model_copy(update=update))
    with pytest.raises(Refusal, match="unencrypted"):
        serve(settings.model_copy(update={"web_host": IPv4Address("0.0.0.0")}))
    secure = own.app(web_url=AnyUrl("https://lists.example.org")).test_client().get("https://lists.example.org/sign-in")
    assert "Secure" in secure.headers["Set-Cookie"]
    assert "max-age" in secure.headers["Strict-Transport-Security"]

    manager = Visitor(own.app(), own, "manager")
    assert manager.client.get("/sign-in", headers={"Host": "elsewhere.example.org"}).status_code == 400
    for query, status in (
        ("page=-1", 400),
        ("page=99999999999", 400),
        ("page=2000000000", 200),
        ("show=x", 404),
        ("coordinator=%00", 400),
    ):
        assert manager.status(f"/teams/caseload?team={own.team}&{query}") == status
    for text in "%", "'", "\\", "(", ",", "ß", "<script>":
        response = manager.post("/search", text=text)
        assert (response.status_code, "0 results" in response.text, "<script>" in response.text) == (200, True, False)
    assert manager.post("/search", text="x" * 200_000).status_code == 413
    # As a restart of the database would.
    with Warehouse(settings, own.web_dsn).connect() as connection:
        assert connection.rows(
            "select pg_terminate_backend(pid, 5000) from pg_stat_activity "
            "where usename = current_user and datname = current_database() and pid != pg_backend_pid()"
        )
    assert manager.status(f"/teams/meeting?team={own.team}") == 200


def test_each_view_of_a_patient_is_logged_for_the_safety_officer(own):
    app, patient = own.app(), own.patient()
    coordinator, manager, officer = (Visitor(app, own, role) for role in ("coordinator", "manager", "safety"))
    coordinator.page("/patients")
    coordinator.page(f"/patients/{patient.link}")
    meeting = manager.page("/teams/meeting", team=own.team)
    manager.post("/search", text=patient.record_number)
    shown = {link.rpartition("/")[2] for link in meeting.xpath("//main//a[starts-with(@href, '/patients/')]/@href")}
    logged = (
        "select link from care.caseloads join staff.access_log on patient_id = any(patient_ids) and page = 'meeting'"
    )
    assert shown <= {row.link for row in own.rows(logged)}

    found = html.fromstring(officer.post("/safety/access-log", record=patient.record_number.lower()).text)
    assert [[words(cell) for cell in row.findall("td")[:2]] for row in found.xpath("//tr[td]")] == [
        ["manager", "Search"],
        ["manager", f"Meeting, {own.team}"],
        ["coordinator", "Patient"],
        ["coordinator", "Own patients"],
    ]
    assert "safety Access log" in words(officer.page("/safety/access-log"))
    own.change("alter table staff.access_log add check (page != 'patient') not valid")
    refused = coordinator.client.get(f"/patients/{patient.link}")
    assert (refused.status_code, patient.record_number in refused.text) == (500, False)


def test_backup_retention_and_forget_cover_accounts_reviews_and_the_log(own, new_warehouse, tmp_path):
    manager, first, second = Visitor(own.app(), own, "manager"), own.patient(), own.patient("position is null")
    for patient in first, second:
        manager.post(**review(own, patient, comment=f"About {patient.record_number}"))
    manager.page("/teams/meeting", team=own.team)
    restore(restored := new_warehouse(), backup(own.warehouse, tmp_path / "backup"))
    for name in "staff.reviews", "staff.access_log", "care.caseloads":
        assert (
            table(restored, f"select * from {name} order by 1, 2")
            == own.rows(f"select * from {name} order by 1, 2")
            != []
        )
    assert not table(restored, "table staff.sessions")
    again = replace(own, warehouse=restored, web_dsn=make_dsn(own.web_dsn, dbname=parse_dsn(restored.dsn)["dbname"]))
    assert (
        Visitor(app := again.app()).post("/sign-in", name="manager", password=own.passwords["manager"]).status_code
        == 403
    )
    assert resume_accounts(restored) == len(own.passwords)
    assert f"About {first.record_number}" in words(Visitor(app, own, "manager").page(f"/patients/{first.link}"))

    entries = own.value("select count(*) from staff.access_log")
    forget(own.warehouse, first.patient_id, "the tests")
    assert own.value("select count(*) from staff.access_log") == entries
    for name in "staff.reviews", "staff.access_log", "care.caseloads", "care.timelines", "risk.feedback":
        assert not re.search(f"{first.patient_id}|{first.record_number}", str(own.rows(f"table {name}")))
    assert manager.status(f"/patients/{first.link}") == 404
    assert f"About {second.record_number}" in words(manager.page(f"/patients/{second.link}"))

    remove_account(own.warehouse, "manager")
    own.change("update staff.reviews set written_at = now() - interval '15 days'")
    own.change("update staff.access_log set viewed_at = now() - interval '22 days'")
    counts = (
        "select (select count(*) from staff.reviews) as reviews, (select count(*) from "
        "staff.access_log) as log, count(*) "
        "from staff.accounts"
    )
    for reviews, log, kept in (None, None, (1, entries + 1, 6)), (2, 4, (0, entries + 1, 6)), (2, 3, (0, 0, 5)):
        update = {"keep_reviews_weeks": reviews, "keep_access_log_weeks": log}
        with own.warehouse.connect() as connection:
            expire_staff_records(connection, own.warehouse.settings.model_copy(update=update))
        assert own.rows(counts) == [kept]
    assert own.value("select count(*) from risk.feedback") == 1
