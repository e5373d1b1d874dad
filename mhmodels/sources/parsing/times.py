"""Dates and times as they are written, read into the trust's local time in whole seconds."""

from datetime import datetime

import polars as pl

LOCAL = pl.Datetime("us")
_EARLIEST = datetime(1800, 1, 1)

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
_MONTH_FIRST = rf"(?<month>[0-9]{{1,2}}){_GAP}{_DAY}{_GAP}{_YEAR}"
_ISO_FORMATS = {19: "%Y-%m-%d %H:%M:%S", 10: "%Y-%m-%d"}  # by their length


def read_times(cells: pl.Series, zone: str, latest_year: int, *, keep_order: bool = False) -> pl.Series:
    """Parse times, with null for unreadable cells. A two-digit year is the last that is not after `latest_year`.

    `keep_order` is for times that put versions in order: see `_local`.
    """
    if cells.dtype == pl.String:
        times = _read_iso(cells)
        for layout in _LAYOUTS:
            unread = (times.is_null() & cells.is_not_null()).arg_true()
            if unread.len():
                times = times.scatter(unread, _read(cells.gather(unread), layout, zone, latest_year, keep_order))
    elif getattr(cells.dtype, "time_zone", None):
        utc = cells.dt.convert_time_zone("UTC").dt.truncate("1s").dt.cast_time_unit("us")
        times = pl.select(_local(pl.lit(utc), zone, keep_order)).to_series()
    else:
        times = cells.dt.truncate("1s").cast(LOCAL) if cells.dtype == pl.Datetime else cells.cast(LOCAL)
    return times.set((times < _EARLIEST).fill_null(False), None).clip(upper_bound=datetime(9999, 12, 31))


def is_placeholder(times: pl.Series) -> pl.Series:
    """Flag dates from 2099 on, and 1900-01-01 with the days before it, where an offset or Excel's calendar moves it."""
    early = times.is_between(datetime(1899, 12, 30), datetime(1900, 1, 2), closed="left")
    return (early | (times >= datetime(2098, 12, 31))).fill_null(False)


def is_month_first(unread: pl.Series, zone: str, latest_year: int) -> pl.Series:
    return _read(unread, _MONTH_FIRST, zone, latest_year).is_not_null()


def _read_iso(cells: pl.Series) -> pl.Series:
    """Parse ISO times directly. That spares most files the regular expressions, which cost twenty times as much."""
    example = cells.drop_nulls().first()
    layout = _ISO_FORMATS.get(len(str(example)))
    if layout is None or str(example)[4] != "-":
        return pl.Series(cells.name, dtype=LOCAL).extend_constant(None, cells.len())
    times = cells.str.to_datetime(
        layout.replace(" ", "T") if "T" in str(example) else layout, time_unit="us", strict=False, cache=False
    )
    # A short year is a day or a month, and a sixtieth second would roll into the next day.
    return times.set(((times < _EARLIEST) | cells.str.ends_with("60")).fill_null(False), None)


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
