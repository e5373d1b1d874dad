import csv
import gzip
import io
import zipfile
from datetime import UTC, date, datetime
from uuid import UUID

import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mhmodels.sources.ingest import ingest
from mhmodels.sources.readers import limits
from mhmodels.sources.readers.formats import open_table

HEADER = "id,patient_id,written_at,text\n"
NOTES = [
    ("01", "A", "2024-11-17 23:59:59", 'Said “fine”; owes £4, or "so".\nLeft | early.'),
    ("02", "B", "2024-07-03 15:00:00", "Met at the café."),
    ("03", "B", "2024-07-04 15:00:00", None),
]
STORED = "id, patient_id, written_at, text from raw.notes order by id"


def as_text(delimiter=",", ending="\r\n", header=("Id", "PatientID", "Written At", "TEXT"), rows=NOTES, **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=ending, **options).writerows([header, *rows])
    return text.getvalue()


def as_workbook(path, sheets=1):
    book = openpyxl.Workbook()
    book.active.append(["About this export"])
    for _ in range(sheets):
        sheet = book.create_sheet()
        for row in (["Weekly notes"], [], ["ID", "Patient ID", "Written at", "Text"]):
            sheet.append(row)
        for key, patient, time, text in NOTES:
            sheet.append([int(key), patient, datetime.fromisoformat(time), text])
            sheet.cell(sheet.max_row, 1).number_format = "00"
    book.save(path)


def as_parquet(path):
    frame = pl.DataFrame(NOTES, ["id", "PatientId", "written_at", "text"], orient="row")
    times = pl.col("written_at").str.to_datetime(time_unit="ns") + pl.duration(nanoseconds=999_999_900)
    utc = times.dt.replace_time_zone("Europe/London").dt.convert_time_zone("UTC")
    frame.with_columns(utc, pl.col("PatientId").cast(pl.Categorical), tags=pl.lit([1])).write_parquet(path)


FORMS = {
    "excel": ("notes.csv", f'Notes for "March,,,\r\n,,,\r\n{as_text()},,,\r\n\r\n'.encode("cp1252")),
    "semicolons": ("Notes.CSV", ("sep=;\n" + as_text(";", quoting=csv.QUOTE_ALL)).encode("utf-8-sig")),
    "sql server": (
        "notes.txt",
        (
            as_text("\t", rows=[["--"] * 4, *([cell or "NULL" for cell in row] for row in NOTES)])
            + "\r\n(3 rows affected)\r\n\r\nCompletion time: 2025-03-03T06:00:00.1234567+00:00\r\n"
        ).encode("utf-16"),
    ),
    "no byte-order mark": ("notes.tsv", as_text("\t").encode("utf-16-le")),
    "pipes, packed": ("notes.txt.gz", gzip.compress(as_text("|", "\n").rstrip().encode())),
    "joined files": ("notes.csv", (as_text(rows=NOTES[:1]) + as_text(rows=NOTES[1:])).encode()),
    "workbook": ("notes.xlsx", as_workbook),
    "parquet": ("notes.parquet", as_parquet),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_stores_the_same_rows(store, form):
    store.load(dict([FORMS[form]]))
    assert (store.select(STORED), store.select("line from ops.rejects")) == (NOTES, [])


@pytest.mark.parametrize("form", ["as-excel-uk", "as-sql-server", "as-utc-semicolons"])
def test_the_public_cases_store_the_same_rows(store, shared, form):
    ingest(store.warehouse, shared / "cases/edges/extract")
    clean = store.everything()
    ingest(store.empty().warehouse, shared / "cases/edges" / form)
    assert store.everything() == (
        {table: [row.replace("23:59:59", "23:59:00") for row in rows] for table, rows in clean.items()}
        if form == "as-excel-uk"  # which has no seconds
        else clean
    )


@pytest.mark.parametrize(("name", "events"), [("mimic-iv-demo", 222), ("colorectal-readmissions", 861)])
def test_the_real_extracts_load_whole(store, shared, name, events):
    ingest(store.warehouse, shared / "data" / name / "extract")
    assert store.select("count(*) from raw.crisis_events") == [events]
    assert store.select("line from ops.rejects") == []


def test_numbers_in_parquet_name_the_same_patients_as_text(store):
    events = pl.DataFrame({"id": [1, 2], "patient_id": [7.0, 12345678901.0], "occurred_at": [date(2025, 1, 6)] * 2})
    store.load({"crisis_events.parquet": events.write_parquet}, patients="patient_id\n007\n7\n12345678901\n")
    assert store.select("id, patient_id from raw.crisis_events order by 1") == [("1", "7"), ("2", "12345678901")]
    lossy = events.with_columns(patient_id=2.0**60, occurred_at=datetime.now(UTC))
    assert "have lost digits" in store.refusal({"crisis_events.parquet": lossy.write_parquet})


def test_parquet_from_a_database_may_hold_uuids_and_infinity(store):
    stays = {
        "id": pa.array([UUID(int=255).bytes], pa.uuid()),
        "patient_id": ["A"],
        "admitted_at": [date(2025, 1, 6)],
        "discharged_at": pa.array([2**63 - 1], pa.timestamp("us", "+05:30")),
    }
    store.load({"admissions.parquet": lambda path: pq.write_table(pa.table(stays), path)})
    assert store.select("id, discharged_at from raw.admissions") == [("00000000-0000-0000-0000-0000000000ff", None)]


def test_awkward_notes_load_and_lines_stay_true_after_them(store):
    long = "A long note.\n" * 16_000
    rows = f'1,A,2025-01-01,"{long}"\n\n2,A,2025-01-01,N\0UL\n3,A,2025-01-01,5\'10" tall\n4,A,2025-01-01,"a\n\\.\nb"\n'
    rows += '5,A,2025-01-01,"Fine" she said\n6,A,never,x\n7,A,2025-01-01,a,b\n'
    store.load(notes=(HEADER + rows).encode())
    texts = [long.strip(), "NUL", "5'10\" tall", "a\n\\.\nb", "Fine she said"]
    assert store.select("text from raw.notes order by id") == texts
    assert store.select("line from ops.rejects order by 1") == [16_010, 16_011]


def test_a_last_row_with_no_line_break_may_hold_an_unknown_category(store):
    store.load(contacts="patient_id,occurred_at,kind\nA,2025-01-01,video\nB,2025-01-01,\nC,2025-01-01,letter")
    assert store.select("line, column_name from ops.rejects") == [(4, "kind")]


def test_the_encoding_may_show_only_far_into_the_file(store):
    store.load(notes=f"{HEADER}1,A,2025-01-01,{'plain ' * 400_000}\n2,A,2025-01-01,£4 café\n".encode("cp1252"))
    assert store.select("text from raw.notes where id = '2'") == ["£4 café"]


@settings(max_examples=40)
@given(
    st.lists(st.text('ab,;"\n é', min_size=1, max_size=6).map(lambda text: f"x{text}"), max_size=70),
    st.sampled_from(",;\t|"),
    st.integers(1, 60),
)
def test_cells_and_lines_do_not_depend_on_where_blocks_end(tmp_path_factory, notes, delimiter, block):
    notes = ["plain"] * limits.HEADER_LINES + notes
    path = tmp_path_factory.getbasetemp() / "notes.csv"
    path.write_bytes(as_text(delimiter, header=["id", "text"], rows=[("1", note) for note in notes]).encode())
    starts = [2 + row + "".join(notes[:row]).count("\n") for row in range(len(notes))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "BATCH_BYTES", block * 4)
        with open_table(path, ["id", "text"], lambda _: None) as sheet:
            read = [row for batch in sheet.batches for row in batch.select("line", "text").rows()]
    assert read == list(zip(starts, notes, strict=True))


def swollen_workbook(path):
    as_workbook(path)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet9.xml", b" " * 5 * limits.MB)


def cut(write):
    def write_half(path):
        write(path)
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])

    return write_half


GOOD = HEADER + "1,A,2025-01-01,CANARY\n"
REFUSED = {
    "line 3: a quote opens": ("notes", GOOD + '2,A,2025-01-01,"CANARY\n3,A,2025-01-01,x\n4,A,2025-01-01,"y"\n'),
    "line 4: a quote opens": ("notes", GOOD + '\n2,A,2025-01-01,"CANARY'),
    "line 3: the file is truncated: it stops": ("notes", GOOD + "2,A,2025-0"),
    "line 2: the file is truncated": ("notes", "text,patient_id,written_at\nCANARY,A,2025-0"),
    "contacts.csv, line 2: the file is truncated": ("contacts", "patient_id,occurred_at,kind\nA,2025-01-01,tele"),
    "line 4: the file is truncated: it should have 2 rows": ("notes", GOOD + "\n(2 rows affected)\n"),
    "line 3: the bytes are not": ("notes", (GOOD + "x" * 600_000).encode("utf-16")[:-1]),
    "line 3: column written_at has a month-first date": ("notes", GOOD + "2,A,01/13/2025,CANARY\n"),
    "line 1: the header has no column written_at": ("notes", "id,patient_id,text\n1,A,CANARY\n"),
    "line 1: two columns are named patient_id": ("notes", "patient_id,Patient ID,written_at\n"),
    "notes.csv: none of its first 50 lines names a column": ("notes", "1,A,2025-01-01,CANARY\n"),
    "If it has no header, add one": ("notes.txt", ""),
    "notes.csv.gz is truncated": ("notes.csv.gz", gzip.compress(GOOD.encode())[:-9]),
    "notes.xlsx is truncated": ("notes.xlsx", cut(as_workbook)),
    "notes.parquet is truncated": ("notes.parquet", cut(as_parquet)),
    "more than one worksheet": ("notes.xlsx", lambda path: as_workbook(path, sheets=2)),
    "notes.xlsx expands": ("notes.xlsx", swollen_workbook),
    "notes.csv.gz expands": ("notes.csv.gz", gzip.compress(GOOD.encode()) + gzip.compress(b"\n" * limits.MB) * 5000),
    "line 3: column text is longer than 4 MB": (
        "notes",
        lambda path: path.write_text(f"{GOOD}2,A,,{'x' * 4_000_001}\n"),
    ),
    "line 3: the row is longer than 16 MB": ("notes", lambda path: path.write_text(GOOD + "x" * 17 * limits.MB)),
    "line 3: there are more than 1,000 columns": ("notes", GOOD + "," * 1000 + "\n"),
    "line 1: there are more than 1,000 columns": ("notes", "patient_id" + ",x" * 1000 + "\n"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_is_refused(store, cause):
    message = store.refusal(dict([REFUSED[cause]]), allow=["older", "shrink", "rejects"])
    assert cause in message and "CANARY" not in message


def test_too_many_files_or_levels_of_folders_are_refused(store, monkeypatch):
    assert "10 levels of folders" in store.refusal({"/".join("abcdefghijkl"): ""})
    monkeypatch.setattr("mhmodels.sources.readers.limits.FILES", 5)
    assert "limit of 5 files" in store.refusal({f"contacts/{number}": "" for number in range(6)})
