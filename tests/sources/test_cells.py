from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mhmodels.cli.messages import describe
from mhmodels.sources.contract import Category, ColumnKind, IntRange
from mhmodels.sources.parsing.cells import DateContext, clean_cells, parse_cells

LONDON = DateContext("Europe/London", date(2025, 3, 3))
FAILS = object()


def read(cells, column):
    parsed = parse_cells(clean_cells(pl.Series("cells", cells), column), column, LONDON)
    return [FAILS if failed else value for value, failed in zip(parsed.values, parsed.failed, strict=True)]


TIMES = {
    "2024-11-17 23:59:59.9999999": "2024-11-17 23:59:59",
    "2024-07-03": "2024-07-03",
    "2024-07-03T15:04": "2024-07-03 15:04",
    "2024/7/3 5:04:09": "2024-07-03 05:04:09",
    "20240703": "2024-07-03",
    "20240703T150409": "2024-07-03 15:04:09",
    "2024-06-09T23:30:00Z": "2024-06-10 00:30",
    "2024-12-09 23:30:00.5 -05:00": "2024-12-10 04:30",
    "2024-07-03 15:00:00+0530": "2024-07-03 10:30",
    "2024-10-27 01:30:00+01": "2024-10-27 01:30",
    "2024-03-31 01:30:00": "2024-03-31 01:30",
    "03/07/2024 15:04": "2024-07-03 15:04",
    "3.7.2024": "2024-07-03",
    "03-07-24": "2024-07-03",
    "03-JUL-24 12:05 AM": "2024-07-03 00:05",
    "03JUL2024:15:04:09": "2024-07-03 15:04:09",
    "Wednesday, 3rd July 2024": "2024-07-03",
    "Jul  3 2024  3:04PM": "2024-07-03 15:04",
    "Sept 3, 2024 12:30 pm": "2024-09-03 12:30",
    "31/02/2024": FAILS,
    "2024-07-03 25:00": FAILS,
    "2024-07-03 23:59:60": FAILS,
    "2024-07": FAILS,
    "45476": "2024-07-03",
    "45476,628576": "2024-07-03 15:05:09",
    "19907": FAILS,  # as R counts days
    "2024-07-03 15:04:09 UTC": "2024-07-03 16:04:09",
    "0024-07-03": FAILS,
    "\uff14\uff15\uff14\uff17\uff16": FAILS,
    **dict.fromkeys(
        ["0001-01-01 00:00:00", "0000-00-00", "1753-01-01", "31/12/1840", "1900-12-31", "9999", "2958465", "NA"]
    ),
    "2024-07-03 15:00 EST": FAILS,
    " NULL ": None,
}


@pytest.mark.parametrize(
    "first",
    [
        "2020-01-01 00:00:00",
        "2020-01-01T00:00:00",
        "2020-01-01",
        "1 Jan 2020",
        "2020-01-01T00:00:00.5Z",
        "2020-01-01 00:00:00+01:00",
        "2020-01-01 00:00:00 UTC",
    ],
)
def test_times_read_alike_whatever_shares_their_column(first):
    expected = [datetime.fromisoformat(time) if isinstance(time, str) else time for time in TIMES.values()]
    assert dict(zip(TIMES, read([first, *TIMES], ColumnKind.TIME)[1:], strict=True)) == dict(
        zip(TIMES, expected, strict=True)
    )


def test_a_two_digit_birth_year_is_never_in_the_future():
    assert [day.year for day in read(["01/02/30", "01/02/05"], ColumnKind.BIRTH_DATE)] == [1930, 2005]
    assert read(["01/02/30"], ColumnKind.TIME)[0].year == 2030


@settings(max_examples=30)
@given(st.datetimes(datetime(1950, 1, 1), datetime(2035, 1, 1), timezones=st.just(UTC)))
def test_every_spelling_of_an_instant_gives_its_local_second(instant):
    local = instant.astimezone(ZoneInfo("Europe/London"))
    layouts = ("%Y-%m-%d %H:%M:%S.%f", "%d/%m/%Y %H:%M:%S", "%d %B %Y %I:%M:%S %p")
    cells = [instant.isoformat(), instant.astimezone(ZoneInfo("Asia/Tokyo")).isoformat(), *map(local.strftime, layouts)]
    assert {*read(cells, ColumnKind.TIME), *read([instant], ColumnKind.TIME)} == {
        local.replace(microsecond=0, tzinfo=None)
    }


@pytest.mark.parametrize(
    ("column", "cases"),
    [
        (
            Category("face_to_face dna"),
            {"Face-to-face": "face_to_face", "FaceToFace": "face_to_face", "DNA": "dna", "x": FAILS},
        ),
        (ColumnKind.YES_NO, {"Y": True, " no ": False, "TRUE": True, "0": False, "1.0": True, "": None, "?": FAILS}),
        (
            IntRange(0, 4, unknown=9),
            {"0": 0, "4.0": 4, "9": None, "2.000": 2, "999": None, "NA": None, "5": FAILS, "2.5": FAILS, "-1": FAILS},
        ),
        (
            ColumnKind.SCORE,
            {
                "2.5": 2.5,
                "2,5": 2.5,
                "1e-300": 0,
                "1,250": FAILS,
                "nan": None,
                "99": None,
                "49": FAILS,
                "-9": FAILS,
                "inf": FAILS,
                "high": FAILS,
            },
        ),
        (
            ColumnKind.DIAGNOSIS,
            {
                "f20.0": "F200",
                "042": "042",
                "NULL": None,
                "NA": None,
                "F 20.0": "F200",
                "||F31.9 ,X61X||F319": "F319 X61X",
                "F20.0 Paranoid schizophrenia": "F200",
            },
        ),
        (
            ColumnKind.KEY,
            {"007": "007", "NA": "NA", "1.2e+07": "12000000", "<b>East</b>": "<b>East</b>", "x" * 201: FAILS},
        ),
        (
            ColumnKind.NOTE,
            {
                "BP <90, pulse >100 & <name> seen": "BP <90, pulse >100 & <name> seen",
                "one\r\ntw\0o": "one\ntwo",
                "<html><style>p {}</style><p>Not <b>safe</b>&nbsp;at caf&eacute;</p><p>Owes<br>&pound;4</p></html>": (
                    "Not safe at café\nOwes\n£4"
                ),
                r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}\f0 Not \b safe\b0  at caf\'e9\par \u-10179?\u-8704?}": (
                    "Not safe at café\n😀"
                ),
                "<p> </p>": None,
                "Seen.<br>Ate <half a meal. Said <b is for bad> and <I give up> to <name>.<!-- unclosed": (
                    "Seen.\nAte <half a meal. Said <b is for bad> and <I give up> to <name>.<!-- unclosed"
                ),
                '<html><body><!-- x --><o:p></o:p><p class="a">One</p></body></html>Added later': "One\nAdded later",
                r"{\rtf1 Calm } but \{hopeless\}.}{\rtf1  Second.} Third.": "Calm  but {hopeless}. Second. Third.",
            },
        ),
    ],
)
def test_cells(column, cases):
    assert dict(zip(cases, read(list(cases), column), strict=True)) == cases


def test_placeholders_are_counted_and_cannot_be_a_rows_own_date(store):
    report = store.load(
        admissions="""
            id,patient_id,admitted_at,discharged_at,recorded_at
            1,A,2025-01-01,9999-12-31 23:59:59.9999999 -05:00,01/01/1900
            2,A,2025-01-09,2025-01-02,
            3,A,1900-01-01,,
        """
    )
    assert store.select("id, discharged_at, recorded_at from raw.admissions order by 1") == [
        ("1", None, None),
        ("2", "2025-01-02", None),
    ]
    assert "read as empty: admissions 3." in describe(report)
    assert "line 4, column admitted_at: empty, or a placeholder" in describe(report)


def test_a_birth_date_may_be_a_year_or_a_month():
    births = {
        "1971": "1971-07-01",
        "1971.0": "1971-07-01",
        "1985-06": "1985-06-15",
        "06/1985": "1985-06-15",
        "Jun-85": "1985-06-15",
        "18264": "1950-01-01",
    }
    assert [str(day) for day in read(list(births), ColumnKind.BIRTH_DATE)] == list(births.values())
    assert read(["1900", "9999", "1985-13", "200512"], ColumnKind.BIRTH_DATE) == [None, None, FAILS, FAILS]


@settings(max_examples=30)
@given(
    st.lists(st.sampled_from(["<", ">", "<b", "</", "<!--", "{", "}", " ", " ", "<br>", "word", "<word "]), max_size=12)
)
def test_no_typed_word_is_lost_to_markup(parts):
    typed = "".join(parts).replace("</", "</ ") + " end"
    for note in f"Seen<br>{typed}", rf"{{\rtf1 Seen {typed}}}":
        (text,) = read([note], ColumnKind.NOTE)
        assert (text.count("word"), text[-3:]) == (typed.count("word"), "end")
