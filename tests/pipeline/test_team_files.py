import csv
import json
import subprocess
import zipfile
from contextlib import nullcontext
from datetime import timedelta

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.core.weeks import WEEK
from mhmodels.lists.feedback import load_feedback
from mhmodels.operations.forget import forget
from mhmodels.operations.weekly import score
from mhmodels.reports.pages import patient_page
from mhmodels.reports.patient.explain import explain
from mhmodels.reports.teams.folders import folder_name
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import LoadOptions
from mhmodels.store.programs import find_postgres
from tests.conftest import change, table
from tests.reading import read_page, rows_under, words

CODES = st.text("Aa1.-/\\ é=", min_size=1) | st.sampled_from(["unassigned", "UNASSIGNED", ".."])
NEW_TEAM, NAME = "=New <team>/..", "=1+1 <script>alert(1)</script>"


@pytest.fixture(scope="module")
def next_week(last_week_published, copy_of, trust, tmp_path_factory):
    """A second week. Its largest team is renamed, and four at the top of its first list each have some news."""
    warehouse, week = copy_of(last_week_published), trust.as_of
    trust.delta(week - WEEK).write(delta := tmp_path_factory.mktemp("delta"))
    ingest(warehouse, delta)
    ((team, *_),) = table(
        warehouse,
        "select team from risk.crisis_list where team != 'unassigned' group by 1 order by count(*) desc, 1 limit 1",
    )
    top = table(
        warehouse,
        """
        select patient_id from risk.crisis_list where team = %s and patient_id not in (
            select patient_id from raw.crisis_events where occurred_at > %s
            union select patient_id from raw.referrals where discharged_at > %s
        ) order by position
        """,
        *(team, week - 3 * WEEK, week - 3 * WEEK),
    )
    who = dict(zip(["dies", "merged", "admitted", "discharged"], (row.patient_id for row in top), strict=False))
    (delta / "admissions.csv").write_text(f"id,patient_id,admitted_at\nnew,{who['admitted']},{week - timedelta(3)}\n")
    ingest(warehouse, delta)
    change(
        warehouse,
        "update raw.referrals set discharged_at = %s where patient_id = %s and discharged_at is null",
        *(week - timedelta(1), who["discharged"]),
    )
    files = {
        "manifest.json": json.dumps({"as_of": str(week + timedelta(2)), "delta": True, "simulated": True}),
        "patients.csv": f"patient_id,died_at,merged_into\n{who['dies']},{week} 09:00,\n{who['merged']},,007\n007,,\n",
        "teams.csv": f"team,name,successor,list_size\n{team},,{NEW_TEAM},\n{NEW_TEAM},{NAME},,40\n",
        "contacts.csv": "id,patient_id,occurred_at,attendance\n"
        f"seen,007,{week},\nmissed,007,{week + timedelta(1)},dna\n"
        f"off,007,{week + timedelta(2)},cancelled\nbooked,007,{week + timedelta(3)},\n",
    }
    news = tmp_path_factory.mktemp("news")
    for name, text in files.items():
        (news / name).write_text(text)
    ingest(warehouse, news, LoadOptions(allow=["dates"]))  # it has no crisis since the Monday
    score(warehouse)
    return warehouse, team, who


def folder_of(warehouse, week, team=NEW_TEAM):
    return warehouse.settings.home / "teams" / folder_name(team) / str(week)


def record_number(warehouse, patient_id):
    return table(warehouse, "select display_id from raw.patients where patient_id = %s", patient_id)[0][0]


def test_the_next_week_follows_merges_renamed_teams_and_deaths(next_week, trust):
    (warehouse, team, who), week = next_week, trust.as_of
    query = "select patient_id, weeks_on_list from risk.crisis_list where week = %s and team = %s"
    listed = dict(table(warehouse, query, week, NEW_TEAM))
    assert len(listed) > 25
    assert listed["007"] == 2
    assert set(listed.values()) == {1, 2}
    query = "select team from risk.crisis_list where week = %s and (patient_id = %s or team = %s)"
    assert not table(warehouse, query, week, who["dies"], team)
    assert table(warehouse, "select rank from risk.scores where week = %s and patient_id = %s", week, who["dies"])


def test_a_page_names_those_in_crisis_and_says_why_each_patient_left_the_list(next_week, trust):
    warehouse, team, who = next_week
    page = read_page(folder_of(warehouse, trust.as_of) / "list.html")
    assert words(page.find(".//h1")) == NAME
    in_crisis, listed, left = (rows_under(page, title) for title in ("In crisis", "To review", "Left the list"))

    def row_of(patient, rows):
        (found,) = [row for row in rows if record_number(warehouse, who[patient]) in row]
        return found

    assert "On a ward since 27 Feb 2026" in row_of("admitted", in_crisis)
    assert "In hospital" in row_of("admitted", left)
    assert "In crisis now" in row_of("admitted", left)
    assert "Has died" in row_of("dies", left)
    assert "No longer has an open referral" in row_of("discharged", left)
    before = {row[0] for row in table(warehouse, "select patient_id from risk.crisis_list where team = %s", team)}
    now = {row[0] for row in table(warehouse, "select patient_id from risk.crisis_list where team = %s", NEW_TEAM)}
    assert (len(listed), len(left)) == (len(now), len(before - now) - 1)  # one is still listed, as 007
    assert sum(" New " in row for row in listed) == len(now - before) - 1
    (merged,) = [row for row in listed if " 007 " in row]
    assert "2 weeks listed" in merged
    assert "2 Mar 2026 5 Mar 2026" in merged
    for said in "Monday 2 Mar 2026", "start of 4 Mar 2026", "does not mean being safe", "street triage", "Typically":
        assert said in words(page)


def test_everyone_on_a_caseload_who_is_in_crisis_is_named_to_their_team(next_week):
    assert table(next_week[0], "select count(*) from care.patients where section = 'in_crisis'")[0][0] > 10
    assert not table(
        next_week[0],
        """
        select week, team, patient_id from risk.not_scored join risk.caseloads using (week, patient_id)
        where reason = 'in_crisis'
        except select week, team, patient_id from care.patients where section = 'in_crisis'
        """,
    )


def test_a_trend_holds_the_published_scores(next_week, trust):
    pairs = table(
        next_week[0],
        """
        select trends.probability, scores.probability as published from care.trends
        join risk.scores on (scores.week, scores.patient_id) = (trend_week, trends.patient_id) and is_champion
        where trends.week = %s and trend_week < trends.week
        """,
        trust.as_of,
    )
    assert len(pairs) > 100
    assert sum(row.probability == row.published for row in pairs) > 0.97 * len(pairs)  # a few rows were corrected


def test_record_numbers_stay_out_of_the_risk_tables_and_nothing_is_quoted_unasked(next_week):
    warehouse = next_week[0]
    numbers = {row[0] for row in table(warehouse, "select display_id from raw.patients")} - {None}
    for (name,) in table(warehouse, "select tablename from pg_tables where schemaname = 'risk'"):
        assert numbers.isdisjoint(cell for row in table(warehouse, f"select * from risk.{name}") for cell in row)
    assert not table(warehouse, "select * from care.quotes")


def test_a_teams_answers_come_back_from_its_workbook_or_a_csv(next_week, copy_of, trust, tmp_path, command):
    warehouse = copy_of(next_week[0])
    book = openpyxl.load_workbook(folder_of(warehouse, trust.as_of) / "list.xlsx")
    assert book.sheetnames == ["List", "In crisis", "Left the list"]
    assert not [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    for sheet in book:  # A4 is 150 characters across at 11 points, so these print at 9 or more
        last = openpyxl.utils.range_boundaries(sheet.print_area.rpartition("!")[2])[2]
        widths = [
            each.width * (each.max - each.min + 1) for each in sheet.column_dimensions.values() if each.max <= last
        ]
        assert 100 < sum(widths) < 150 * 11 / 9
    rows = {row[-1].value: row for row in book["List"].iter_rows(min_row=8)}
    rows["007"][3].value, rows["007"][4].value = "Yes", " no"
    book.save(file := tmp_path / "list (2) v1.1.xlsx")
    assert "1 reviewed, 0 agreed" in command(warehouse, "feedback", file).stdout

    def as_csv(*cells):
        with (tmp_path / "list.csv").open("w", encoding="utf-16", newline="") as saved:
            lines = [["Our list"], [], ["WEEK", "Team", "PatientID", "Reviewed", "Agreed", "Acted"], *cells]
            csv.writer(saved, delimiter=";").writerows(lines)
        return load_feedback(warehouse, tmp_path / "list.csv")

    as_csv(["02/03/2026", NEW_TEAM, "007", "", "", "Y"])
    for cells, cause in (
        ([["02/03/2026", NEW_TEAM, "7", "N", "", ""]], "line 4: this patient is not on that team's list"),
        ([["02/03/2026", NEW_TEAM, "007", "maybe", "", ""]], "line 4: column reviewed is not yes or no"),
        ([["02/03/2026", NEW_TEAM, "007", answer, "", ""] for answer in "NY"], "line 5: an earlier row"),
    ):
        with pytest.raises(Refusal, match=cause):
            as_csv(*cells)
    stored = table(warehouse, "select week, team, patient_id, reviewed, agreed, acted, run_id from risk.feedback")
    assert stored == [(trust.as_of, NEW_TEAM, "007", True, False, True, 2)]


def test_scoring_again_mends_missing_files_and_never_loses_a_workbook(next_week, copy_of, trust):
    warehouse = copy_of(next_week[0], list_size=3)
    own, other = folder_of(warehouse, trust.as_of), folder_of(warehouse, trust.as_of, "unassigned")
    (own / "list.xlsx").write_text("answers")
    score(warehouse, republish="shorter lists")
    replaced = own.with_name(f"replaced-{trust.as_of}-run-2")
    assert [(file.name, file.read_text()) for file in replaced.glob("list.*")] == [("list.xlsx", "answers")]
    (own / "list.xlsx").write_text("more answers")
    other.rename(other.with_name(".draft"))  # as a kill would leave it
    score(warehouse)
    assert (own / "list.xlsx").read_text() == "more answers"
    assert len(rows_under(read_page(other / "list.html"), "To review")) == 3


def test_explain_gives_any_scored_patients_published_score_and_says_why_another_has_none(next_week, trust):
    warehouse, _, who = next_week
    query = "select patient_id, probability from risk.scores where week = %s and is_champion and rank = 900"
    ((patient_id, probability),) = table(warehouse, query, trust.as_of)
    explained = explain(warehouse, record_number(warehouse, patient_id))
    assert explained.patient.probability == probability
    assert patient_id not in str(explained.page)
    page = read_page(explained.page)
    assert "900 of" in words(page)
    assert [label.split()[0] for label in page.xpath("//figure//@alt | //figure//@aria-label")] == [
        "Waterfall",
        "Timeline",
    ]
    in_crisis = explain(warehouse, who["admitted"])
    assert "no score, as they were in crisis" in describe(in_crisis)
    for said in (
        "On a ward since 27 Feb 2026",
        "not mean that they are safe",
        "27 Feb 2026 Unplanned ward stay, not ended",
    ):
        assert said in words(read_page(in_crisis.page))
    query = "select patient_id from risk.not_scored where week = %s and reason = 'no_recent_record'"
    with pytest.raises(Refusal, match=r"no open referral.*not mean that they are safe"):
        explain(warehouse, table(warehouse, query, trust.as_of)[0][0])
    with pytest.raises(Refusal, match="No patient has"):
        explain(warehouse, "7")


@given(CODES, CODES)
def test_two_teams_never_share_a_folder_and_none_leaves_its_own(first, second):
    for other in {second, first.swapcase(), f"{first}/.."} - {first}:
        assert folder_name(first).lower() != folder_name(other).lower()
    assert folder_name(first)[0].isalnum()
    assert "/" not in folder_name(first)


def test_a_forgotten_patient_is_nowhere_and_no_load_brings_them_back(next_week, copy_of, trust, tmp_path):
    warehouse, merged = copy_of(next_week[0], list_size=30), next_week[2]["merged"]
    score(warehouse, republish="to fill the archive")
    explain(warehouse, "007")
    assert (page := patient_page(warehouse.settings.folder("patients"), "007")).exists()
    book = openpyxl.load_workbook(file := folder_of(warehouse, trust.as_of) / "list.xlsx")
    for row in book["List"].iter_rows(min_row=8):
        row[3].value = "Yes"
    book.save(file)
    answered = int(describe(load_feedback(warehouse, file)).split()[3])
    traces = [merged, record_number(warehouse, merged), ">007<", '"007"']

    def found():
        dump = [find_postgres() / "pg_dump", "--data-only", warehouse.dsn]
        contents = {"database": subprocess.run(dump, capture_output=True, check=True).stdout}
        for each in (path for path in warehouse.settings.home.rglob("*") if path.is_file()):
            with zipfile.ZipFile(each) if each.suffix == ".xlsx" else nullcontext() as parts:
                contents[each.name + str(len(contents))] = (
                    b"".join(map(parts.read, parts.namelist())) if parts else each.read_bytes()
                )
        return [name for name, content in contents.items() if any(trace.encode() in content for trace in traces)]

    assert {name.rstrip("0123456789") for name in found()} == {"database", "list.html", "list.xlsx"}
    assert "2 records" in describe(forget(warehouse, merged, "the Caldicott guardian"))
    assert not found()
    assert not page.exists()
    assert table(warehouse, "select count(*), min(forgotten_by) from ops.forgotten") == [(2, "the Caldicott guardian")]
    assert "This record has been erased" in words(read_page(file.with_suffix(".html")))
    assert f"on {answered - 1} listed" in describe(load_feedback(warehouse, file))
    assert "already" in describe(forget(warehouse, "007", "anyone"))
    with pytest.raises(Refusal, match="No patient has"):
        forget(warehouse, "7", "anyone")

    (tmp_path / "manifest.json").write_text(
        json.dumps({"as_of": str(trust.as_of + WEEK), "delta": True, "simulated": True})
    )
    (tmp_path / "patients.csv").write_text(f"patient_id,merged_into\n{merged},\nnew,007\n")
    (tmp_path / "contacts.csv").write_text(f"id,patient_id,occurred_at\na,{merged},2026-03-03\nb,new,2026-03-03\n")
    assert "Rows of forgotten patients, not stored: 4" in describe(
        ingest(warehouse, tmp_path, LoadOptions(as_of=trust.as_of + timedelta(2)))
    )
    assert not table(warehouse, "select patient_id from raw.patients where patient_id in (%s, 'new')", merged)
