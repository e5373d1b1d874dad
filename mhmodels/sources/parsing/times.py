"""Dates and times as they are written, read into the trust's local time in whole seconds."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

import polars as pl

LOCAL = pl.Datetime("us")
_EARLIEST = datetime(1753, 1, 1)  # SQL Server's first day. An earlier year is a slip, unless it is the year 1
_FIRST_YEARS = datetime(3, 1, 1)
_EXCEL_DAY_0 = datetime(1899, 12, 30)
# Excel's numbers for 1980 and for 1906. A lower one may be a year, or count from R's 1970 or SAS's 1960.
_FIRST_SERIAL, _FIRST_BIRTH_SERIAL = 29_221, 2_193
_LAST_SERIAL, _SERIAL_FOR_9999 = 73_051, 2_958_465

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {"sept": 9} | {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], str(number), f"{number:02}")
}

_DAY = r"(?<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_MONTH = r"(?<month>[0-9]{1,2}|[a-z]{3,9})"
_YEAR = r"(?<year>[0-9]{4}|[0-9]{2})"
_GAP = r"[-/., ]+"
_CLOCK = (
    r"(?:(?:t|[ ,:]+)(?<hour>[0-9]{1,2})[:.]?(?<minute>[0-9]{2})(?:[:.]?(?<second>[0-9]{2})(?:[.,:][0-9]+)?)?"
    r" ?(?<half>[ap]m)? ?(?<zone>z|utc|gmt|bst)?(?:(?<sign>[-+])(?<ahead>[01][0-9]):?(?<minutes>[0-5][0-9])?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
_LAYOUTS = (
    rf"(?<year>[0-9]{{4}}){_GAP}{_MONTH}{_GAP}{_DAY}",
    rf"{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}",
    rf"(?<month>[a-z]{{3,9}}){_GAP}{_DAY}{_GAP}{_YEAR}",
    r"(?<year>(?:18|19|20|21|99)[0-9]{2})(?<month>[0-9]{2})(?<day>[0-9]{2})",
    rf"{_DAY}(?<month>[a-z]{{3}}){_YEAR}",
)
_SWAPPED = (
    rf"(?<month>[0-9]{{1,2}}){_GAP}{_DAY}{_GAP}{_YEAR}",
    rf"(?<year>[0-9]{{4}}){_GAP}{_DAY}{_GAP}(?<month>[0-9]{{1,2}})",
)
_NO_DAY = r"^(?:0000\D?00\D?00|00\D00\D0000|9999\D?99\D?99|99\D99\D9999|(?:0|1899|1900|9999)$)"
_PARTIAL = {  # each is completed to the middle of its year or month
    r"^((?:18|19|20)\d\d)(?:\.0)?$": "$1-07-01",
    r"^((?:18|19|20)\d\d)[-/](\d\d)$": "$1-$2-15",
    r"^(\d\d?)[-/. ](\d{4})$": "$2-$1-15",
    r"^([A-Za-z]{3,9})[-/. ](\d{4}|\d\d)$": "15 $1 $2",
}
_ISO_FORMATS = {19: "%Y-%m-%d %H:%M:%S", 10: "%Y-%m-%d"}  # by their length
_ISO_ENDING = r"^(?:\.[0-9]+)?(?:Z| UTC|[-+][01][0-9]:[0-5][0-9])?$"


def read_times(cells: pl.Series, zone: str, latest_year: int, *, keep_order: bool = False) -> pl.Series:
    """Parse times, with null for unreadable cells. A two-digit year is the last that is not after `latest_year`.

    `keep_order` is for times that put versions in order: see `_local`.
    """
    if cells.dtype == pl.String:
        written = (
            partial(_read, layout=each, zone=zone, latest_year=latest_year, keep_order=keep_order) for each in _LAYOUTS
        )
        times = _filled(
            _read_iso(cells, zone, keep_order),
            cells,
            *written,
            _read_no_day,
            partial(_read_serial, first=_FIRST_SERIAL),
        )
    elif getattr(cells.dtype, "time_zone", None):
        utc = cells.dt.convert_time_zone("UTC").dt.truncate("1s").dt.cast_time_unit("us")
        times = pl.select(_local(pl.lit(utc), zone, keep_order)).to_series()
    else:
        times = cells.dt.truncate("1s").cast(LOCAL) if cells.dtype == pl.Datetime else cells.cast(LOCAL)
    is_slip = times.is_between(_FIRST_YEARS, _EARLIEST, closed="left").fill_null(False)
    return times.set(is_slip, None).clip(_EARLIEST, datetime(9999, 12, 31))


def read_birth_dates(cells: pl.Series, zone: str, latest_year: int) -> pl.Series:
    """As `read_times`. A year or a month will do as well, since an age needs no more."""
    if cells.dtype != pl.String:
        return read_times(cells, zone, latest_year)
    for pattern, completed in _PARTIAL.items():
        cells = cells.str.replace(pattern, completed)
    return _filled(read_times(cells, zone, latest_year), cells, partial(_read_serial, first=_FIRST_BIRTH_SERIAL))


def is_placeholder(times: pl.Series) -> pl.Series:
    """Flag dates up to 1900 and from 2099 on, with the day beside them, where an offset or a custom puts one."""
    return ((times < datetime(1901, 1, 2)) | (times >= datetime(2098, 12, 31))).fill_null(False)


def is_month_first(unread: pl.Series, zone: str, latest_year: int) -> pl.Series:
    """Whether each would be a date with its day and month exchanged."""
    first, second = (_read(unread, layout, zone, latest_year).is_not_null() for layout in _SWAPPED)
    return first | second


def _filled(times: pl.Series, cells: pl.Series, *readers: Callable[[pl.Series], pl.Series]) -> pl.Series:
    for read in readers:
        if (unread := (times.is_null() & cells.is_not_null()).arg_true()).len():
            times = times.scatter(unread, read(cells.gather(unread)))
    return times


def _read_no_day(cells: pl.Series) -> pl.Series:
    return pl.select(pl.when(cells.str.contains(_NO_DAY)).then(pl.lit(_EARLIEST, LOCAL))).to_series()


def _read_serial(cells: pl.Series, first: int) -> pl.Series:
    """Excel's count of days, which a date becomes when its cell loses its format."""
    days = pl.lit(
        cells.str.extract(r"^(\d{4,7}(?:[.,]\d+)?)$").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    )
    is_date = days.is_between(first, _LAST_SERIAL) | (days.floor() == _SERIAL_FOR_9999)
    seconds = (days * 86_400).round().cast(pl.Int64)
    return pl.select(pl.when(is_date).then(pl.lit(_EXCEL_DAY_0, LOCAL) + pl.duration(seconds=seconds))).to_series()


def _read_iso(cells: pl.Series, zone: str, keep_order: bool) -> pl.Series:
    """Parse ISO times directly. That spares most files the regular expressions, which cost twenty times as much."""
    example = str(cells.drop_nulls().first())
    layout, has_ending = _ISO_FORMATS.get(len(example[:19])), len(example) > 19
    if layout is None or example[4] != "-":
        return pl.Series(cells.name, dtype=LOCAL).extend_constant(None, cells.len())
    written = cells.str.head(19) if has_ending else cells
    times = written.str.to_datetime(
        layout.replace(" ", "T") if example[10:11] == "T" else layout, time_unit="us", strict=False, cache=False
    )
    # A short year is a day or a month, and a sixtieth second would roll into the next day.
    times = times.set(((times < _EARLIEST) | written.str.ends_with("60")).fill_null(False), None)
    return _with_endings(times, cells.str.slice(19), zone, keep_order) if has_ending else times


def _with_endings(times: pl.Series, endings: pl.Series, zone: str, keep_order: bool) -> pl.Series:
    """Apply what follows an ISO time's seconds: a fraction, an offset, both or neither."""
    distinct = endings.unique().drop_nulls()
    distinct = distinct.filter(distinct.str.contains(_ISO_ENDING))
    offsets = (
        distinct.str.replace("(?:Z| UTC)$", "+00:00")
        .str.extract(r"([-+]\d\d:\d\d)$")
        .str.replace(":", "")
        .cast(pl.Int64)
    )
    minutes = endings.replace_strict(
        distinct, offsets.sign() * (offsets.abs() // 100 * 60 + offsets.abs() % 100), default=None
    )
    utc = (pl.lit(times) - pl.duration(minutes=pl.lit(minutes))).dt.replace_time_zone("UTC")
    is_read = pl.lit(endings).is_in(distinct.implode())
    return pl.select(pl.when(is_read).then(pl.coalesce(_local(utc, zone, keep_order), times))).to_series()


def _local(utc: pl.Expr, zone: str, keep_order: bool) -> pl.Expr:
    """Convert UTC to local time. When the clocks go back, the second 01:10 would sort before the first 01:30.

    To keep their order, the second hour's times become 01:59:59 and a microsecond for each second into that hour.
    """
    zoned = utc.dt.convert_time_zone(zone)
    local = zoned.dt.replace_time_zone(None)
    if not keep_order:
        return local
    hour = local.dt.truncate("1h")
    squeezed = hour + pl.duration(seconds=3599, microseconds=(local - hour).dt.total_seconds() + 1)
    return pl.when(local.dt.replace_time_zone(zone, ambiguous="earliest") < zoned).then(squeezed).otherwise(local)


def _read(cells: pl.Series, layout: str, zone: str, latest_year: int, keep_order: bool = False) -> pl.Series:
    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64).fill_null(0)

    parts = cells.str.to_lowercase().str.extract_groups(f"^{_WEEKDAY}{layout}{_CLOCK}$").struct.unnest()
    year = (
        pl.when(pl.col("year").str.len_bytes() == 2)
        .then(latest_year - (latest_year - number("year")) % 100)
        .otherwise(number("year"))
    )
    month = pl.col("month").replace_strict(_MONTHS, default=None, return_dtype=pl.Int64)
    day = (year * 10_000 + month * 100 + number("day")).cast(pl.String).str.zfill(8).str.to_date("%Y%m%d", strict=False)
    twelve_hour = pl.col("half").is_not_null() & (number("hour") <= 12)
    hour = pl.when(twelve_hour).then(number("hour") % 12 + 12 * (pl.col("half") == "pm")).otherwise(number("hour"))
    written = pl.when(hour < 24, number("minute") < 60, number("second") < 60).then(
        day.cast(LOCAL) + pl.duration(hours=hour, minutes=number("minute"), seconds=number("second"))
    )
    offset = (
        pl.when(pl.col("sign").is_not_null())
        .then((number("ahead") * 60 + number("minutes")) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1))
        .when(pl.col("zone").is_not_null())
        .then(60 * (pl.col("zone") == "bst"))
    )
    converted = _local(
        (pl.col("written") - pl.duration(minutes=pl.col("offset"))).dt.replace_time_zone("UTC"), zone, keep_order
    )
    return parts.select(written=written, offset=offset).select(pl.coalesce(converted, "written")).to_series()
