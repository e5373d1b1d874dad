"""A feature's value in a clinician's words."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Wording:
    """`if_no` is for 0, `if_yes` for 1 and `unknown` for an empty value. `says` is for the rest.

    `says` may use {value}, its {size} without a sign, {more} for "more" or "fewer", and {s} for a plural's ending.
    """

    says: str | None = None
    if_yes: str | None = None
    if_no: str | None = None
    unknown: str | None = None

    def of(self, value: float) -> str | None:
        if math.isnan(value):
            return self.unknown
        if fixed := {0.0: self.if_no, 1.0: self.if_yes}.get(value):
            return fixed
        number = int(value) if value == int(value) else round(value, 2)
        return self.says and self.says.format(
            value=number, size=abs(number), more="more" if value > 0 else "fewer", s="" if abs(number) == 1 else "s"
        )


def last(weeks: int) -> str:
    return "in the last 7 days" if weeks == 1 else f"in the last {weeks} weeks"


def counted(one: str, many: str, when: str) -> Wording:
    return Wording(says=f"{{value}} {many} {when}", if_yes=f"1 {one} {when}", if_no=f"No {many} {when}")


def elapsed(which: str, one: str) -> Wording:
    return Wording(
        says=f"{which} {one} was {{value}} week{{s}} ago",
        if_no=f"{which} {one} was {last(1)}",
        unknown=f"No {one} on record",
    )


def flag(thing: str) -> Wording:
    return Wording(if_yes=thing[0].upper() + thing[1:], if_no=f"No {thing}")
