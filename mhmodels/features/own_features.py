"""The features that a trust declares in its home, in the same form as ours."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, field_validator

from mhmodels.core import Refusal
from mhmodels.features.catalogue import Feature, catalogue_of
from mhmodels.features.declaration import FeatureSource, Formula, Signal, Strict, for_each_of, sources
from mhmodels.features.own_sql import check_expression
from mhmodels.sources.contract import DATED_TABLES
from mhmodels.sources.readers.yaml_file import place_in_yaml, read_yaml, yaml_files

_TABLES = {f"stg_{table.name}": table for table in DATED_TABLES}
_WITH_VALUES = ("stg_events", "stg_risk_assessments", "stg_wellbeing_assessments")


def _repeated(entry: Any) -> list[Any]:
    if not isinstance(entry, dict) or not isinstance(entry.get("for_each", {}), dict):
        raise ValueError("an entry must be settings, each as NAME: VALUE, and so must its for_each")
    if re.search(r"\{[{%#]", "".join(map(str, (repeats := list(for_each_of(entry)))))):
        raise ValueError("dbt would take {{, {% or {# for a template")
    return repeats


class _OwnSignal(Signal):
    _checked = field_validator("rows", "value")(check_expression)


class _OwnFormula(Formula):
    empty_without: Literal[""] = ""
    _checked = field_validator("sql")(check_expression)


class _OwnFile(Strict):
    category: str = "the trust's own"
    facts: str = "stg_events"
    table: str | None = None  # these two follow from the facts
    has_ends: bool | None = None
    revision: int = 1
    signals: list[Annotated[list[_OwnSignal], BeforeValidator(_repeated)]] = []  # noqa: RUF012
    formulas: list[Annotated[list[_OwnFormula], BeforeValidator(_repeated)]] = []  # noqa: RUF012

    @field_validator("facts")
    @classmethod
    def _is_staged(cls, facts: str) -> str:
        if facts not in _TABLES:
            raise ValueError(f"it must be one of {', '.join(_TABLES)}")
        return facts


def own_sources(home: Path, others: Sequence[FeatureSource]) -> list[FeatureSource]:
    """`others` are those beside ours that a formula may use, or a name clash with."""
    files = {file: read_yaml(file, _OwnFile, "declaration") for file in yaml_files(home / "features")}
    own = [_source(file, given, given.signals, given.formulas) for file, given in files.items()]
    if files and _fault([*others, *own]):
        for number, (file, given) in enumerate(files.items()):
            for path, source in _entry_by_entry(file, given):
                if cause := _fault([*others, *own[:number], source]):
                    raise Refusal(f"{place_in_yaml(file, path)}: {cause}.")
    return own


def _entry_by_entry(file: Path, given: _OwnFile) -> Iterator[tuple[tuple[str, int], FeatureSource]]:
    for at in range(len(given.signals)):
        yield ("signals", at), _source(file, given, given.signals[: at + 1], [])
    for at in range(len(given.formulas)):
        yield ("formulas", at), _source(file, given, given.signals, given.formulas[: at + 1])


def _source(
    file: Path, given: _OwnFile, signals: list[list[_OwnSignal]], formulas: list[list[_OwnFormula]]
) -> FeatureSource:
    if not re.fullmatch(r"[\w -]{1,30}", file.stem, re.ASCII):
        raise Refusal(f"The name of {file} must be up to 30 letters, digits, spaces, - or _.")
    table = _TABLES[given.facts]
    return FeatureSource.model_validate(
        {
            **given.model_dump(include={"category", "facts", "revision"}),
            "name": "own_" + re.sub("[ -]", "_", file.stem.lower()),
            "table": table.name,
            "has_ends": bool(table.ending),
            "is_own": True,
            "signals": [_completed(each) for entry in signals for each in entry],
            "formulas": [
                _completed(each) | {"sql": _as_real(each.sql), "is_ethnicity": "ethnicity" in each.sql.lower()}
                for entry in formulas
                for each in entry
            ],
        }
    )


def _completed(entry: Signal | Formula) -> dict[str, Any]:
    """With plain words for any that it lacks."""
    words = entry.name.replace("_", " ")
    about = entry.description or words.capitalize()
    lacking = {"description": about, "says": f"{about}: {{value}}"}
    if isinstance(entry, Signal):
        lacking |= {"plural": entry.name, "one": words, "value": "value"}
    return lacking | entry.model_dump(exclude_defaults=True)


def _as_real(sql: str) -> str:
    """Through text, which a condition and a number can both be read back from."""
    return f"replace(replace(({sql})::text, 'true', '1'), 'false', '0')::real"


def _fault(added: Sequence[FeatureSource]) -> str | None:
    if len({source.name for source in added}) < len(added):
        return "another file has much the same name"
    try:
        for feature in catalogue_of([*sources(), *added]).values():
            if feature.source.is_own:
                _check(feature)
    except KeyError, IndexError, AttributeError:
        return "its words may have only {value}, {size}, {more} and {s} in braces"
    except ValueError as error:
        return str(error)
    return None


def _check(feature: Feature) -> None:
    source, arrays = feature.source, feature.call.arrays if feature.call else []
    if any(array.value for array in arrays) and source.facts not in _WITH_VALUES:
        raise ValueError(f"`latest` needs the facts {' or '.join(_WITH_VALUES)}")
    if any(array.name.endswith("__ends") for array in arrays) and not source.has_ends:
        raise ValueError(f"{source.table} have no ends, so none is open or current")
    for value in 0.0, 2.0, math.nan:
        feature.reason(value)
