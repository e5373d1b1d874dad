"""The trust's calendar. Inside the simulator a time is whole seconds of local time since the record's first Monday."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from mhmodels.core.weeks import bank_holidays
from mhmodels.simulate.draws import Choices, Floats, Ints, Rng

HOUR = 3600
DAY = 24 * HOUR
WEEK = 7 * DAY
BOOKING_WEEKS = 6  # the simulation runs this far past the cut-off, so that appointments can be booked
NEVER = 10**6  # a week, far past the end of any record

_CRISES_BY_HOUR = Choices([[3, 2, 2, 1, 1, 1, 1, 2, 4, 6, 8, 8, 8, 8, 8, 8, 8, 7, 7, 7, 6, 6, 5, 4]])


class Timeline:
    def __init__(self, as_of: date, years: int) -> None:
        self.past_weeks = round(years * 365.25 / 7)  # whole weeks before the cut-off
        self.weeks = self.past_weeks + BOOKING_WEEKS
        self.origin = as_of - timedelta(as_of.weekday() + 7 * self.past_weeks)
        self.cut_off = (as_of - self.origin).days * DAY

        holidays = [day for year in range(self.origin.year, as_of.year + 2) for day in bank_holidays(year)]
        self._first_day = np.datetime64(self.origin)
        self._working = np.busdaycalendar(holidays=holidays)
        days = self._first_day + np.arange(self.weeks * 7).astype("timedelta64[D]")
        closed = ~np.is_busday(days, busdaycal=self._working)
        day_of_year = (days - days.astype("datetime64[Y]")).astype(np.int64)

        routine = np.tile([1.0, 1.06, 1.04, 1.02, 0.88, 0, 0], self.weeks)
        routine[day_of_year >= 357] *= 0.55  # staff leave from Christmas Eve to the new year
        routine[(day_of_year >= 205) & (day_of_year < 243)] *= 0.93  # and in the school summer holiday
        routine[closed] = 0.04
        self._routine_days = Choices(routine.reshape(-1, 7))
        self.routine_by_week: Floats = routine.reshape(-1, 7).sum(axis=1) / 5
        self.crisis_work_by_day: Floats = np.where(closed, 0.85, 1.0)
        self.season_by_week: Floats = np.cos(2 * np.pi * (day_of_year[::7] - 160) / 365.25)  # 1 in early June

    def routine_time(self, rng: Rng, week: Ints) -> Ints:
        """A time in office hours in each week, seldom at a weekend or on a bank holiday."""
        return office_time(rng, week.astype(np.int64) * 7 + self._routine_days.draw(rng, week))

    def working_day_from(self, day: Ints) -> Ints:
        rolled = np.busday_offset(
            self._first_day + day.astype("timedelta64[D]"), 0, roll="forward", busdaycal=self._working
        )
        return np.asarray(rolled - self._first_day).astype(np.int64)

    def local_time(self, seconds: pl.Expr) -> pl.Expr:
        time = ((seconds + int(self._first_day.astype(np.int64)) * DAY) * 1_000_000).cast(pl.Datetime("us"))
        clocks_go_forward = (time.dt.month() == 3) & (time.dt.day() > 24) & (time.dt.weekday() == 7)
        skipped = clocks_go_forward & (time.dt.hour() == 1)
        return pl.when(skipped).then(time + pl.duration(seconds=HOUR - seconds % HOUR)).otherwise(time)


def office_time(rng: Rng, day: Ints) -> Ints:
    return day.astype(np.int64) * DAY + 9 * HOUR + rng.integers(0, 96, len(day)) * 300


def crisis_time(rng: Rng, day: Ints) -> Ints:
    hour = _CRISES_BY_HOUR.draw(rng, np.zeros(len(day), dtype=np.int64))
    return day.astype(np.int64) * DAY + hour * HOUR + rng.integers(0, 60, len(day)) * 60
