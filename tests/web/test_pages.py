from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from lxml import html

from mhmodels.core.weeks import WEEK
from mhmodels.operations.weekly import update_caseloads
from mhmodels.reports.pages import day
from tests.reading import rows_under, words
from tests.web.conftest import NAME, Visitor, review

FEEDBACK = "select reviewed, agreed, acted, decision, outcome, was_listed from risk.feedback where patient_id = %s"


def row_of(page, patient, heading="To review"):
    (found,) = [row for row in rows_under(page, heading) if patient.record_number in row]
    return found


def test_every_scored_patient_has_reasons_and_every_caseload_its_published_score(live):
    assert not live.rows("select week, patient_id from risk.scores except select week, patient_id from risk.reasons")
    published = """
        select team, patient_id, scores.probability, position, reason from risk.caseloads
        left join risk.champion_scores as scores using (week, patient_id)
        left join risk.not_scored using (week, patient_id)
        left join risk.crisis_list using (week, team, patient_id) where week = (select max(week)
        from risk.runs) order by 1, 2
    """
    assert live.rows(
        "select team, patient_id, probability, position, not_scored from care.caseloads order by 1, 2"
    ) == live.rows(published)


def test_last_attended_is_the_features_last_contact_with_the_patient(live):
    """One with a carer does not count."""
    rows = live.rows(
        """
        select last_contact, (week - last_contact - 1) / 7 as weeks, weeks_since_contact_with_patient as feature,
            exists (
                select from raw.contacts where patient_id = caseloads.patient_id and kind = 'carer'
                    and occurred_at between last_contact + 1 and week
            ) as carer_since
        from care.caseloads join features.scored_weeks using (patient_id) where week = (select max(week) from risk.runs)
        """
    )
    assert sum(row.carer_since for row in rows) > 10
    assert [row for row in rows if row.weeks != row.feature] == []


def test_a_load_in_mid_week_reaches_the_pages(copy_of_live, tmp_path):
    own = copy_of_live(score_opted_out=False)
    week, first = own.value("select max(week) from risk.runs"), own.patient()
    query = (
        "select * from care.caseloads where team = %s and position is not null and recent_crisis is "
        "null and patient_id != %s order by position"
    )
    planned, late, dies, opts_out, rehab = own.rows(query, own.team, first.patient_id)[:5]
    query = (
        "select display_id, patient_id from risk.not_scored join raw.patients using (patient_id) where "
        "week = %s and reason = 'no_recent_record' order by 1"
    )
    dormant = own.rows(query, week)[0]
    seeds = own.warehouse.settings.folder("seeds")
    (seeds / "wards.csv").write_text("ward,is_crisis\nacute,true\nrehab,false\n")
    own.change("update raw.patients set opted_out = true where patient_id = %s", opts_out.patient_id)
    own.change("update raw.patients set died_at = %s where patient_id = %s", week, dies.patient_id)
    own.change("update raw.patients set display_name = %s where patient_id = %s", NAME, first.patient_id)
    manager = Visitor(own.app(), own, "manager")
    own.load(
        tmp_path,
        2,
        admissions="id,patient_id,admitted_at,discharged_at,planned,ward,recorded_at\n"
        f"a,{planned.patient_id},{week + timedelta(1)},,yes,acute,{week + timedelta(1)}\n"
        f"b,{late.patient_id},{week - timedelta(20)},{week - timedelta(12)},,acute,{week}\n"
        f"d,{dormant.patient_id},{week},,,acute,{week}\n"
        f"c,{rehab.patient_id},{week},,,rehab,{week}\n",
        crisis_events="id,patient_id,occurred_at\n",
        contacts=f"id,patient_id,occurred_at,kind\na,{first.patient_id},{week},telephone\n"
        f"b,{first.patient_id},{week + timedelta(1)},carer\n",
        notes=f"id,patient_id,written_at,restricted,text\na,{first.patient_id},{week + timedelta(1)},yes,Private\n",
    )
    assert "Has died" in row_of(
        manager.page("/teams/meeting", team=own.team), dies, "Left the list"
    )  # before any update
    update_caseloads(own.warehouse)

    meeting = manager.page("/teams/meeting", team=own.team)
    assert f"brought up to the start of {day(week + timedelta(2))}" in words(meeting)
    assert "In hospital" in row_of(meeting, planned)
    assert f"On a ward since {day(week + timedelta(1))} (planned stay)" in row_of(meeting, planned, "In crisis")
    assert f"Left a ward on {day(week - timedelta(12))} (entered late)" in row_of(meeting, late, "In crisis")
    assert day(week) in row_of(meeting, first)
    assert not [
        row for row in rows_under(meeting, "To review") if dies.record_number in row or opts_out.record_number in row
    ]
    no_team = Visitor(own.app(), own, "other manager").page("/teams/meeting", team="unassigned")
    assert [row for row in rows_under(no_team, "In crisis") if dormant.display_id in row]
    page = manager.page(f"/patients/{opts_out.link}")
    assert "No score : opted out" in words(page)
    assert not page.xpath("//h2[.='Why'] | //path[@class='scores' and @d != '']")
    assert "Other ward stay (rehab), not ended" in words(manager.page(f"/patients/{rehab.link}"))
    events = [
        words(row) for row in manager.page(f"/patients/{first.link}").xpath("//table[contains(@class, 'events')]/tr")
    ]
    assert events[:2] == [
        f"{day(week + timedelta(1))} Contact with a carer",
        f"{day(week)} Attended contact (telephone)",
    ]
    for typed in "o'test, éA", f" {first.record_number[:3].lower()} {first.record_number[3:]}", first.patient_id:
        found = html.fromstring(manager.post("/search", text=typed).text)
        assert [words(cell) for cell in found.xpath("//th[@scope='row']")] == [
            f"{first.record_number} {NAME} {own.coordinator}"
        ]


def test_a_stale_week_says_so_on_every_page(own):
    app, patient = own.app(), own.patient()
    coordinator, manager = Visitor(app, own, "coordinator"), Visitor(app, own, "manager")
    assert "out of date" not in words(coordinator.page("/patients"))
    own.change("update risk.runs set is_simulated = false, tables_behind = 'notes=2026-02-01 crisis_plans=2026-01-01'")
    pages = [coordinator.page("/patients"), coordinator.page(f"/patients/{patient.link}")]
    pages += [
        manager.page(f"/teams/{name}", team=own.team) for name in ("meeting", "caseload", "coordinators", "lists")
    ]
    pages += [html.fromstring(manager.post("/search", text="H").text)]
    assert "The crisis plans stop at 1 Jan 2026. The notes stop at 1 Feb 2026." in words(pages[0])
    assert all("This is out of date. The newest list is for the week of 2 Mar 2026" in words(page) for page in pages)


def test_a_quote_goes_as_soon_as_its_note_is_restricted(own):
    patient = own.patient("position is null and rank is not null and patient_id in (select patient_id from raw.notes)")
    own.change(
        """
        insert into care.quotes select week, patient_id, 1, written_at, 'A <telling> sentence', 1,
        replace(text_hash::text, '-', ''), run_id
        from raw.notes, risk.runs where patient_id = %s and restricted is not true
        order by week desc, written_at limit 1
        """,
        patient.patient_id,
    )
    coordinator = Visitor(own.app(), own, "coordinator")
    assert "A <telling> sentence" in words(coordinator.page(f"/patients/{patient.link}"))
    own.change("update raw.notes set restricted = true where patient_id = %s", patient.patient_id)
    assert "telling" not in words(coordinator.page(f"/patients/{patient.link}"))


def test_a_review_has_two_stages_and_follows_the_patient(own):
    manager, last_week = Visitor(own.app(), own, "manager"), own.value("select min(week) from risk.runs")
    was_listed = (
        f"patient_id in (select patient_id from risk.crisis_list where team = '{own.team}' and week = '{last_week}')"
    )
    listed, unlisted = (
        own.patient(f"position is not null and {was_listed}"),
        own.patient(f"position is null and not {was_listed}"),
    )
    for patient in listed, unlisted:
        assert manager.post(**review(own, patient, week=last_week, comment="Ring <today>")).status_code == 303
    assert own.rows(FEEDBACK, listed.patient_id) == [(True, True, None, "contact", None, True)]
    meeting = manager.page("/teams/meeting", team=own.team)
    for said in f"Week of {day(last_week)} No outcome yet Decided: Contact them sooner manager", "Ring <today>":
        assert said in row_of(meeting, listed)
        assert said in row_of(meeting, unlisted, "Others whose review")

    assert manager.post(**review(own, unlisted, stage="outcome", answer="done")).status_code == 404  # none this week
    manager.post(**review(own, unlisted, week=last_week, stage="outcome", answer="not_reached"))
    assert own.rows(FEEDBACK, unlisted.patient_id) == [(True, True, True, "contact", "not_reached", False)]
    assert not rows_under(manager.page("/teams/meeting", team=own.team), "Others whose review")
    manager.post(**review(own, unlisted, week=last_week, seen=2, comment="Reworded"))
    assert own.rows(FEEDBACK, unlisted.patient_id) == [(True, True, True, "contact", "not_reached", False)]
    manager.post(**review(own, unlisted, week=last_week, seen=4, answer="crisis_team"))
    assert own.rows(FEEDBACK, unlisted.patient_id) == [(True, True, None, "crisis_team", None, False)]
    manager.post(**review(own, listed, week=last_week, seen=1, agreed="no", answer="no_change"))
    assert own.rows(FEEDBACK, listed.patient_id) == [(True, False, False, "no_change", None, True)]
    assert "Earlier versions Decided: Contact them sooner" in words(manager.page(f"/patients/{listed.link}"))
    assert "No change to care" in row_of(manager.page("/teams/list", team=own.team, week=last_week), listed)
    assert "Ring" not in str(own.rows("table risk.feedback"))
    for wrong in {"answer": "done"}, {"agreed": ""}, {"comment": "kept " * 500}, {"week": "soon"}:
        refused = manager.post(**review(own, listed, comment="kept") | wrong)
        assert (refused.status_code, "kept" in refused.text) == (400, True)
    own.change("delete from staff.sessions")
    assert "An hour's thought" in words(
        html.fromstring(manager.post(**review(own, listed, comment="An hour's thought")).text)
    )


def test_two_people_reviewing_at_once_lose_nothing(own):
    app, patient = own.app(), own.patient()
    visitors = {name: Visitor(app, own, name) for name in ("manager", "coordinator")}
    forms = {
        "manager": review(own, patient, comment="First"),
        "coordinator": review(own, patient, answer="no_change", comment="Second"),
    }
    with ThreadPoolExecutor() as pool:
        places = pool.map(lambda name: visitors[name].post(**forms[name]).location, forms)
        assert sorted(place.partition("?")[2] for place in places) == ["saved=1#reviews", "saved=2#reviews"]
    visitors["manager"].post(**forms["manager"])  # a double click
    page = visitors["manager"].page(f"/patients/{patient.link}")
    assert sorted(page.xpath("//div[@class='review']/p[@class='note']/text()")) == ["First", "Second"]
    assert own.rows(FEEDBACK, patient.patient_id) == [(True, True, None, "contact", None, True)]

    (form,) = page.xpath("//form[.//input[@value='decision']]")
    assert sorted(form.fields["comment"].split()) == ["First", "Second"]
    visitors["manager"].post(**review(own, patient, seen=form.fields["seen"], answer="care_plan"))
    assert own.rows("select answer from staff.review_versions where stands") == [("care_plan",)]
    assert own.value("select count(*) from staff.reviews") == 3


def test_a_renamed_team_keeps_its_manager_and_its_open_reviews(own):
    app, patient, last_week = own.app(), own.patient(), own.value("select min(week) from risk.runs")
    manager = Visitor(app, own, "manager")
    manager.post(**review(own, patient, week=last_week))
    own.change("insert into ops.successions values (%s, 'NEW', %s)", own.team, last_week + WEEK)
    for name in "risk.caseloads", "risk.crisis_list", "care.patients":  # as the week would have been published
        own.change(f"update {name} set team = 'NEW' where team = %s and week > %s", own.team, last_week)
    own.change("update care.caseloads set team = 'NEW' where team = %s", own.team)
    assert "(former team: earlier lists)" in words(manager.page("/teams"))
    assert "Record what happened" in row_of(manager.page("/teams/meeting", team=own.team), patient)
    own.change("update staff.accounts set teams = '{NEW}'")
    assert manager.post(**review(own, patient, week=last_week, stage="outcome", answer="done")).status_code == 303
    assert manager.status(f"/teams/list?team={own.team}&week={last_week}") == 404
