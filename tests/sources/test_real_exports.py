"""Files as other programs write them, in any format."""

from datetime import date, timedelta
from textwrap import dedent

import openpyxl
import pytest

from mhmodels.cli.messages import describe
from mhmodels.sources.readers import limits

NOTES = "id,patient_id,written_at,line,text\n"
JOINED = {"m.yml": "tables: {notes: {file: notes, join_lines_by: line}}", "manifest.json": '{"mapping": "m.yml"}'}


@pytest.mark.parametrize(
    "ids",
    [["1.23457E+15", "7"], ["7", "1,2E+11"], ["1234567890123450000", "2234567890123450000"]],
    ids=lambda ids: ids[0],
)
def test_ids_that_excel_has_rounded_are_refused(store, ids):
    assert "column id has long numbers" in store.refusal(
        contacts="id;patient_id;occurred_at\n" + "".join(f"{key};A;2024-01-01\n" for key in ids)
    )


def test_long_ids_are_refused_only_as_a_workbooks_numbers(store):
    def write(key):
        book = openpyxl.Workbook()
        book.active.append(["id", "patient_id", "occurred_at"])
        book.active.append([key, "A", 45476])
        return {"contacts.xlsx": book.save}

    assert "line 2: column id has long numbers" in store.refusal(write(1234567890123450))
    store.load(write("1234567890123450"))
    assert store.select("id, occurred_at from raw.contacts") == [("1234567890123450", "2024-07-03")]


def test_a_snomed_code_among_icd_codes_is_mapped_or_a_reject(store):
    rows = ["58214004", "35489007 |Depressive disorder|", "191736004", "F20", "F21"]
    diagnoses = "id,patient_id,diagnosed_at,code\n" + "".join(
        f"{at},A,2024-01-01,{code}\n" for at, code in enumerate(rows)
    )
    release = """
        active\treferencedComponentId\tmapGroup\tmapPriority\tmapRule\tmapTarget
        0\t58214004\t1\t1\tTRUE\tF99
        1\t58214004\t1\t1\tTRUE\tF20.9
        1\t35489007\t1\t1\tIFA 248152002\tF53.0
        1\t35489007\t1\t2\tOTHERWISE TRUE\tF32.9
        1\t35489007\t1\t3\tTRUE\tF33.9
        1\t35489007\t2\t1\tTRUE\tR45.2
        1\t\t1\t1\tTRUE\tF99
        1\t191736004\t1\t1\tTRUE\t#NC
    """
    assert "a SNOMED CT code where ICD is expected" in store.refusal(diagnoses=diagnoses)
    (in_home := store.warehouse.settings.home / "snomed_map.txt").write_text(dedent(release))
    try:
        said = describe(store.load(diagnoses=diagnoses))
    finally:
        in_home.unlink()
    assert store.select("code from raw.diagnoses order by id") == ["F209", "F329 R452", None, "F20", "F21"]
    assert "line 4, column code: a SNOMED CT code" in said


def test_a_note_that_is_split_into_lines_is_refused_or_joined(store, monkeypatch):
    lines = [f"N{note},A,2024-01-01,{line},Line {line}\n" for note in range(3) for line in (2, 1, *range(3, 40))]
    assert "line 3: an earlier row has this id" in store.refusal(notes=NOTES + "".join(lines))
    monkeypatch.setattr(limits, "BATCH_BYTES", 300)
    store.load(JOINED, notes=NOTES + "".join(lines))
    assert store.select("text from raw.notes") == ["\n".join(f"Line {line}" for line in range(1, 40))] * 3
    assert "sort the file by id" in store.refusal(
        JOINED, notes=NOTES + "".join(sorted(lines, key=lambda line: line[3:]))
    )


def test_quotes_escaped_as_spark_does_read_as_written(store):
    texts = [r'"Said \"no\" twice"', r'"Said \"no\", in C:\\x"', '"Two\n\\"lines\\""']
    store.load(notes=NOTES + "".join(f"{at},A,2024-01-01,1,{text}\n" for at, text in enumerate(texts)))
    assert store.select("text from raw.notes order by id") == ['Said "no" twice', r'Said "no", in C:\x', 'Two\n"lines"']
    store.empty().load(notes=NOTES + r'1,A,2024-01-01,1,"In C:\""x"", or C:\"' + "\n")
    assert store.select("text from raw.notes") == ['In C:\\"x", or C:\\']


def test_stray_quotes_between_tabs_swallow_no_rows(store):
    texts = ['"No, she said', "Settled", 'A cut of 2"', '"Quoted ""properly"""']
    store.load(
        {
            "notes.tsv": NOTES.replace(",", "\t")
            + "".join(f"{at}\tA\t2024-01-01\t1\t{text}\n" for at, text in enumerate(texts))
        }
    )
    assert store.select("text from raw.notes order by id") == [*texts[:3], 'Quoted "properly"']


def test_a_table_may_be_a_folder_of_shards_and_no_folder_is_passed_over(store):
    shards = {
        f"contacts/part-{at}": f"patient_id,occurred_at\nA,2024-01-{at % 28 + 1:02} {at // 28}:00\n" for at in range(60)
    }
    said = describe(
        store.load(shards | {"old/contacts": "patient_id\n", "contacts/part-9": "patient_id,occurred_at\nA,soon\n"})
    )
    assert store.select("count(*) from raw.contacts") == [59]
    assert "contacts/part-9.csv, line 2, column occurred_at: not a date" in said
    assert "Files that name no table, not read: old/." in said


def stays(spell):
    days = [date(2023, 1, 3) + timedelta(days=3 * at) for at in range(200)]
    return "patient_id,admitted_at,discharged_at\n" + "".join(
        f"A,{spell(day)},{spell(day + timedelta(days=9))}\n" for day in days
    )


def test_days_and_months_that_excel_has_exchanged_are_refused(store):
    assert "have it before their start. Are day and month swapped?" in store.refusal(
        admissions=stays(lambda day: day.replace(month=day.day, day=day.month) if day.day <= 12 else day)
    )
    assert "is after the 12th" in store.refusal(admissions=stays(lambda day: f"{day:%m}/{day.day % 12 + 1}/{day:%Y}"))
    assert "month-first" in store.refusal(admissions=stays(lambda day: f"{day:%Y-%d-%m}"))
    store.load(admissions=stays(lambda day: day.replace(day=1)))
    assert store.select("count(*) > 20 from raw.admissions") == [True]


def test_crises_that_are_all_rejects_are_named_though_no_cut_off_can_be_guessed(store):
    said = store.refusal(crisis_events="patient_id,occurred_at\nA,2150-01-01\n", as_of=None)
    assert "line 2, column occurred_at: empty, or a placeholder" in said
