"""The SQL that a trust writes in a feature or a task."""

import re

_TEXT = r"'(?:[^']|'')*'"
_HINDSIGHT = (
    "select until_week known_week known_until crisis_within_28d died_within_28d opted_out now current_date "
    "current_timestamp localtimestamp random"
)


def check_expression(sql: str) -> str:
    """It must be one expression over one row, as anything else could see what was not yet known."""
    bare = re.sub(_TEXT, "", sql).lower()
    if found := re.search(r"[;'{}$]|--|/\*", bare):
        raise ValueError(f"it must be one SQL expression, with no {found[0]} outside whole quotes")
    depth = 0
    for bracket in re.findall("[()]", bare):
        if (depth := depth + (1 if bracket == "(" else -1)) < 0:
            break
    if depth:
        raise ValueError("its brackets do not pair up")
    for word in sorted(set(re.findall(r"\w+", bare)) & set(_HINDSIGHT.split())):
        raise ValueError(f"it may not use {word}, which could see what was not known before the week")
    return " ".join(sql.splitlines())
