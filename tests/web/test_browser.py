"""The real server, in a real browser."""

import re
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from pypdf import PdfReader

from mhmodels.operations.accounts import Rights, add_account
from mhmodels.reports.pages import chance, day
from mhmodels.reports.study.report import write_report
from mhmodels.reports.study.run import StudyOptions, run_study
from tests.mail import free_port

WCAG = {
    "runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"],
    "resultTypes": ["violations"],
}
DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 320, "height": 700}


@pytest.fixture(scope="module")
def site(copy_of_live, tmp_path_factory):
    """Every page has something on it. Yields the trust and its address."""
    own, folder, port, providers_port = copy_of_live(), tmp_path_factory.mktemp("site"), free_port(), free_port()
    run_study(own.warehouse, StudyOptions(["one_year_total", "logreg5"]))
    write_report(own.warehouse)
    own.change(
        """
        insert into coding.runs values (default, now(), (select min(model_version)
        from ops.models), 1, '2026-03-02', 0);
        insert into coding.audit select distinct 'likely_missing', patient_id, record_number, 'psychosis', 0.9,
        'F32', 3,
            date '2025-01-01', date '2026-01-01', null::date, null, null, 1 from care.caseloads where position = 1;
        insert into ops.alerts values ('key', now(), 'a task failed', 'See its log.');
        insert into risk.performance select week, 'trees', model_version, true, 'all', 'all', 1000, 40, 50, 100, 10, 12,
            0.1, 0.7, run_id, 10 from risk.runs
        """
    )
    script, address = Path(__file__).parent / "provider" / "provider.mjs", f"http://127.0.0.1:{port}"
    command = ["node", script, str(providers_port), "secret", f"{address}/sign-in/callback"]
    oidc = {
        "oidc_issuer": f"http://localhost:{providers_port}",
        "oidc_client_id": "mhmodels",
        "oidc_client_secret": "secret",
    }
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as provider:
        try:
            assert "listening\n" in provider.stdout, "run scripts/install-browser"
            with own.serving(folder / "log", port, **oidc):
                yield own, address
        finally:
            provider.terminate()
    said = (folder / "log").read_text()
    assert " 500 " not in said
    assert not re.search(r"[HP]\d{6}", said)


@pytest.fixture
def visit(site, browser):
    """Opens a page in a browser of its own, signed in by keyboard."""
    (own, address), contexts, complaints = site, [], []

    def open_as(name=None):
        contexts.append(context := browser.new_context(base_url=address, viewport=DESKTOP))
        context.route(re.compile("^https:"), lambda route: route.abort())  # the provider's form names a web font
        page = context.new_page()
        page.on("console", lambda said: "Content Security Policy" in said.text and complaints.append(said.text))
        page.goto("/")
        if name:
            tab_to(page, page.get_by_label("Account name"))
            page.keyboard.type(name)
            page.keyboard.press("Tab")
            page.keyboard.type(own.passwords[name])
            press(page, "Enter")
        return page

    yield open_as
    for context in contexts:
        context.close()
    assert not complaints


def tab_to(page, target):
    for _ in range(120):
        page.keyboard.press("Tab")
        if target.evaluate("target => target === document.activeElement"):
            return
    pytest.fail("the keyboard does not reach it")


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def cells(rows):
    return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))")


def check_access(page):
    """Axe finds nothing at either width, and a phone does not scroll sideways."""
    for size in PHONE, DESKTOP:
        page.set_viewport_size(size)
        found = Axe().run(page, options=WCAG)
        assert not found.violations_count, f"{page.url} at {size}: {found.generate_report()[:1500]}"
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], page.url


def test_a_coordinator_finds_their_patients_by_risk_and_opens_one(site, visit, trust):
    (own, _), page, week = site, visit("coordinator"), trust.as_of
    expected = own.rows(
        """
        select distinct display_id, patient_id, scores.probability, rank, reason, earlier.probability as before
        from raw.referrals join raw.patients using (patient_id)
        left join (select * from risk.champion_scores where week = %s) as scores using (patient_id)
        left join (select patient_id, probability from risk.champion_scores
        where week < %s) as earlier using (patient_id)
        left join (select * from risk.not_scored where week = %s) as not_scored using (patient_id)
        where team = %s and care_coordinator = %s and discharged_at is null and died_at is null
        """,
        *(week, week, week, own.team, own.coordinator),
    )
    in_crisis = own.value(
        "select array(select patient_id from care.patients where section = 'in_crisis' and week = %s)", week
    )
    expected.sort(key=lambda row: (row.patient_id not in in_crisis, row.rank or 10**6, row.display_id))
    shown = cells(page.locator("tbody tr"))
    assert [row[0].split()[0] for row in shown] == [row.display_id for row in expected][:50]
    for row, patient in zip(shown, expected, strict=False):
        assert row[1].startswith(chance(patient.probability) if patient.rank else "No score")
        is_up = bool(patient.rank and patient.before and patient.probability >= 1.2 * patient.before)
        assert ("Up from" in row[2]) == is_up
    check_access(page)

    patient = own.patient("position is null and rank is not null")
    tab_to(page, page.get_by_label("Name or record number"))
    page.keyboard.type(patient.record_number)
    press(page, "Enter")
    check_access(page)
    tab_to(page, page.get_by_role("link", name=patient.record_number))
    press(page, "Enter")
    reasons = own.rows(
        "select description from risk.reasons where week = %s and patient_id = %s order by position",
        week,
        patient.patient_id,
    )
    assert page.locator("h2:text('Why') + ul li").all_inner_texts() == [row[0] for row in reasons]
    assert page.locator(".timeline .scores").get_attribute("d").count("M") == own.value(
        "select count(*) from risk.champion_scores where patient_id = %s", patient.patient_id
    )
    attended = own.rows(
        "select distinct occurred_at::date from raw.contacts where patient_id = %s and occurred_at between %s and %s "
        "and coalesce(attendance, 'attended') = 'attended' and kind is distinct from 'carer' order by 1 desc",
        *(patient.patient_id, week - timedelta(364), week),
    )
    assert (
        [row[0] for row in cells(page.locator(".events tbody tr")) if "Attended contact" in row[1]]
        == [day(row[0]) for row in attended]
        != []
    )
    page.get_by_text("Record this week's review").click()
    check_access(page)


def test_a_manager_runs_the_meeting_by_keyboard_and_prints_it(site, visit, trust, tmp_path):
    (own, _), page = site, visit("manager")
    listed = own.rows(
        "select position, display_id, probability, patient_id from risk.current_list join raw.patients "
        "using (patient_id) "
        "where team = %s order by 1",
        own.team,
    )
    rows = page.locator("tr[id^=patient]")
    assert [[cell.split()[0] for cell in row[:3]] for row in cells(rows)] == [
        [str(row.position), row.display_id, chance(row.probability)] for row in listed
    ]
    tab_to(page, rows.first.locator("summary"))
    for key in "Enter", "Tab", "Space", "Tab", "ArrowDown", "ArrowDown", "Tab":
        page.keyboard.press(key)
    page.keyboard.type("Ring today")
    page.keyboard.press("Tab")
    press(page, "Enter")
    assert "Contact them sooner\nmanager" in rows.first.inner_text()
    assert own.rows("select patient_id, agreed, decision from risk.feedback") == [
        (listed[0].patient_id, True, "contact")
    ]
    check_access(page)

    page.pdf(path=tmp_path / "meeting.pdf", prefer_css_page_size=True)
    sheets = [sheet.extract_text() for sheet in PdfReader(tmp_path / "meeting.pdf").pages]
    name = page.locator("h1").inner_text()
    assert len(sheets) > 2
    for sheet in (" ".join(sheet.split()) for sheet in sheets if re.search(r"H\d{7}", sheet)):
        assert f"{name}: week of {day(trust.as_of)}" in sheet
        assert "Sign out" not in sheet
    assert all(any(row.display_id in sheet for sheet in sheets) for row in listed)

    counts = {}
    for link in "Whole caseload", "In crisis or on a ward", "Higher chance, not seen", "Earlier lists", "Coordinators":
        page.get_by_role("link", name=link).click()
        counts[link] = re.sub(r"\D", "", page.locator("h2").first.inner_text())
        check_access(page)
    loads = cells(page.locator("tbody tr"))
    totals = [sum(int(row[at]) for row in loads) for at in range(1, 5)]
    caseload = own.value("select count(*) from risk.caseloads where team = %s and week = %s", own.team, trust.as_of)
    unseen = own.value(
        """
        select count(*) from risk.caseloads join risk.champion_scores using (week,
        patient_id) join risk.runs using (week)
        left join risk.crisis_list using (week, team, patient_id) join features.scored_weeks using (week, patient_id)
        where team = %s and week = %s and (position is not null or rank <= patients_scored / 10)
            and coalesce(weeks_since_contact_with_patient >= 4, true)
            and patient_id not in (select patient_id from raw.admissions where discharged_at is null)
        """,
        *(own.team, trust.as_of),
    )
    assert totals == [caseload, len(listed), int(counts["In crisis or on a ward"]), unseen]
    assert (int(counts["Whole caseload"]), int(counts["Higher chance, not seen"])) == (caseload, unseen)
    page.goto(f"/teams/list?team={own.team}&week={trust.as_of - timedelta(7)}")
    check_access(page)
    page.goto((own.warehouse.settings.home / "teams" / own.team / str(trust.as_of) / "list.html").as_uri())
    check_access(page)


def test_the_data_team_a_coder_and_the_safety_officer_read_what_the_database_holds(site, visit):
    own, _ = site
    tables = own.value("select report -> 'tables' from ops.loads order by load_id desc")
    (contacts,) = (each["read"] for each in tables if each["table"] == "contacts")
    expected = {
        "data": {
            "Lists and alerts": "a task failed",
            "Loads": f"contacts\t{contacts:,}",
            "Checks": "Passed",
            "Models": f"{own.value('select model_version from ops.promotions')} Champion",
            "Drift": "1,000\t40\t50.0\t100\t10",
        },
        "safety": {
            "Study": f"{own.value('select max(auprc) from study.accuracy'):.3f}",
            "Subgroups": "Everyone\t2,000\t10.0%\t20%\t0.80",
            "Hazard log": "A patient in crisis drops off the list",
            "Access log": "safety\tSign-in",
        },
    }
    for role, pages in expected.items():
        page = visit(role)
        for link, said in pages.items():
            page.get_by_role("link", name=link, exact=True).click()
            assert said in page.locator("main").inner_text()
            check_access(page)

    page = visit("coder")
    findings = own.value("select count(*) from coding.audit")
    assert page.locator("tbody tr").count() == findings > 1
    page.get_by_role("button", name="Sent to a clinician").first.click()
    assert page.locator("h2").inner_text() == f"To do ({findings - 1})"
    check_access(page)
    page.get_by_role("link", name="Done").click()
    decided = own.value("select record_number from staff.coding_decisions join coding.audit using (patient_id)")
    assert [row[0] for row in cells(page.locator("tbody tr"))] == [decided]
    for path in "/account", "/data", "/nowhere":
        page.goto(path)
        check_access(page)


def test_the_trusts_own_sign_in_opens_only_the_account_that_it_names(site, visit):
    own, _ = site
    add_account(own.warehouse, "Data@example.org", Rights(["data"]), oidc=True)
    check_access(visit())

    def sign_in(login, page=None):
        page = page or visit()
        page.get_by_role("link", name="Use the trust's sign-in").click()
        page.locator("[name=login]").fill(login)
        page.locator("[name=password]").fill("any")
        page.get_by_role("button").click()
        page.get_by_role("button", name="Continue").click()
        page.wait_for_url("http://127.0.0.1*/**")
        return page

    assert "not confirmed your email" in sign_in("1 data@example.org unverified").inner_text("main")
    page = sign_in("1 data@example.org")
    assert page.inner_text("h1") == "Lists and alerts"
    for login in "2 data@example.org", "3 stranger@example.org", "4 manager":
        assert "You have no account here" in sign_in(login).inner_text("main")
    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("link", name="Use the trust's sign-in").click()
    assert page.locator("[name=password]").is_visible()  # the next person at the computer is not let in
    page.goto("/sign-in/callback?code=made-up&state=made-up")
    assert "did not finish" in page.inner_text("main")
