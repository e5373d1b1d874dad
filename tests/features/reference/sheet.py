"""One patient-week's values. Counts and elapsed times follow from a feature's name, and the rest are set one by one."""

import re
from datetime import timedelta
from functools import cache


class SourceTable(dict):
    def __init__(self, week):
        self.week, self._counted, self._timed = week, {}, {}

    def happened(self, days, counted=None, timed=None):
        """Gives `<counted>_ever`, `<counted>_<n>w` and `weeks_since_<timed>`."""
        self._counted[counted] = self._timed[timed] = days

    def within(self, day, weeks):
        return day >= self.week - timedelta(days=7 * weeks)

    def weeks_since(self, day):
        return None if day is None else ((self.week - day).days - 1) // 7

    def __missing__(self, name):
        thing, span = _parts(name)
        days = (self._timed if span == "since" else self._counted).get(thing) if thing else None
        if days is None:
            raise KeyError(name)
        if span == "since":
            return self.weeks_since(max(days, default=None))
        return len(days) if span == "ever" or not days else sum(self.within(day, span) for day in days)


@cache
def _parts(name):
    if found := re.fullmatch(r"weeks_since_(.+)", name):
        return found[1], "since"
    if found := re.fullmatch(r"(.+)_(?:ever|(\d+)w)", name):
        return found[1], int(found[2]) if found[2] else "ever"
    return None, None


def having(facts, column, value):
    return [fact for fact in facts if fact.cells[column] == value]


def starts(facts):
    return [fact.day for fact in facts]


def ends(facts):
    return [fact.end for fact in facts if fact.end]


def still_open(facts):
    return [fact for fact in facts if not fact.end]


def highest(facts, column):
    return max((fact.cells[column] for fact in facts if fact.cells[column] is not None), default=None)
