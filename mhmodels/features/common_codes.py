"""The commonest codes in `events`, which become features with no set-up."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import polars as pl

from mhmodels.features.declaration import FeatureSource, Signal
from mhmodels.store import Connection

MAX_CHOSEN, MAX_KEPT = 80, 120  # at one time, and ever
_MIN_PATIENTS = 8  # so that no code that names a patient reaches a column's name
_ADVANTAGE = 2  # of a chosen code over a new one, since each change means a build of everything
_MAX_NAME, _MAX_WORDS = 32, 70


def choose_common_codes(connection: Connection, taken: Collection[str]) -> None:
    """Add any code that has become one of the commonest. `taken` are the names of the other features.

    The nth commonest code of a family, such as `lab`, counts as n times rarer. So thousands of tests and drugs leave
    room for housing.
    """
    counts = connection.read_frame(
        """
        select code, coalesce(names.name, code) as words, patients, counted.has_values, counted.has_ends,
            code_id is not null as is_chosen
        from (
            select code, count(*) as patients, bool_or(has_values) as has_values, bool_or(has_ends) as has_ends
            from (
                select code, count(value) > 0 as has_values, count(ended_at) > 0 as has_ends from raw.events
                group by code, patient_id
            ) as by_patient
            group by code having count(*) >= %s
        ) as counted
        left join raw.event_codes as names using (code) left join ops.common_codes using (code)
        """,
        [_MIN_PATIENTS],
    )
    weight = pl.col("patients") * pl.when("is_chosen").then(_ADVANTAGE).otherwise(1)
    family = pl.col("code").str.extract(r"^([^\W\d_]*)").str.to_lowercase()
    commonest = (
        counts.sort(weight, "code", descending=[True, False])
        .sort(weight / pl.int_range(1, pl.len() + 1).over(family), descending=True, maintain_order=True)
        .head(MAX_CHOSEN)
    )
    names = connection.value("select array(select name from ops.common_codes)")
    with connection.transaction():
        for row in commonest.filter(~pl.col("is_chosen")).head(MAX_KEPT - len(names)).iter_rows(named=True):
            words = plain(row["words"])
            name = next(each for each in _names(words, len(names) + 1) if _is_free(each, names, taken))
            names.append(name)
            kinds = {kind: row[kind] for kind in ("code", "has_values", "has_ends")}
            connection.insert("ops.common_codes", code_id=len(names), name=name, words=words, **kinds)


def common_code_sources(connection: Connection) -> list[FeatureSource]:
    signals = [_signal(row).model_dump() for row in connection.rows("select * from ops.common_codes order by code_id")]
    events = {"name": "events", "category": "events", "table": "events", "facts": "stg_common_events"}
    return [FeatureSource.model_validate(events | {"has_ends": True, "is_by_code": True, "signals": signals})] * bool(
        signals
    )


def plain(code: str) -> str:
    """`rx:sertraline` as "sertraline (rx)". It keeps no character that a template would act on."""
    family, rest = found.groups() if (found := re.fullmatch(r"([^\W\d]{1,20})[:/]+(.+)", code)) else ("", code)
    words = " ".join(re.sub(r"[^\w.,:'()+<>=/-]|_", " ", rest.replace("//", ", ")).split())[:_MAX_WORDS] or "unnamed"
    return f"{words} ({family.lower().replace('_', ' ')})" if family else words


def _names(words: str, code_id: int) -> Iterator[str]:
    name = "_".join(re.findall("[a-z0-9]+", words.lower()))[:_MAX_NAME].strip("_")
    yield from (name or "code", f"{name or 'code'}_{code_id}", f"code_number_{code_id}")


def _is_free(name: str, names: Collection[str], taken: Collection[str]) -> bool:
    own = {
        f"event_{name}",
        f"event_{name}_current",
        f"weeks_since_event_{name}",
        f"events_{name}_4w",
        f"events_{name}_26w",
    }
    return name not in names and not name.endswith("_current") and own.isdisjoint(taken)


def _signal(code: Any) -> Signal:
    return Signal(
        name=f"event_{code.name}",
        plural=f"events_{code.name}",
        rows=f"code_id = {code.code_id}",
        one=f"record of {code.words}",
        many=f"records of {code.words}",
        features=["4w", "26w", "weeks_since", *["latest"] * code.has_values, *["current"] * code.has_ends],
        value="value",
        stale_after=52,
        description=f"The latest value of {code.words}, if that was in the last 52 weeks",
        says=f"Latest {code.words} was {{value}}",
        unknown=f"No value of {code.words} in the last 52 weeks",
    )
