"""HTML pages from templates. Every value is escaped, and a content security policy blocks loads and scripts."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import fields
from datetime import date
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from mhmodels.core import counted
from mhmodels.core.files import atomic_write
from mhmodels.core.weeks import DAY_FORMAT, WEEK
from mhmodels.lists.sections import NOT_SCORED, RISING
from mhmodels.lists.timeline import KINDS
from mhmodels.reports.svg_paths import Scored, bars, spans

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

HIDDEN = "*"


def write_page(file: Path, template: str, **values: object) -> None:
    with atomic_write(file) as draft:
        draft.write_text(render(template, **values), encoding="utf-8")


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


def patient_page(folder: Path, patient_id: str) -> Path:
    """The path of a patient's page. It is named by a hash of the id, so that it can be logged."""
    return folder / f"{hashlib.sha256(patient_id.encode()).hexdigest()[:16]}.html"


def from_row[Row: DataclassInstance](kind: type[Row], row: Mapping[str, Any], **more: object) -> Row:
    """An object from those of a row's columns that are its fields."""
    return kind(**{each.name: row[each.name] for each in fields(kind) if each.name in row} | more)


def chance(probability: float) -> str:
    return f"{probability:.0%}" if probability >= 0.095 else f"{probability:.1%}"


def chances(weeks: Iterable[Scored]) -> str:
    return ", ".join("crisis" if each.probability is None else chance(each.probability) for each in weeks)


def day(when: date) -> str:
    return when.strftime(DAY_FORMAT)


def prepare(templates: Environment, *, in_app: bool) -> Environment:
    """Files and the web app share templates. In the app they get its layout, and links and forms."""
    templates.autoescape, templates.undefined = True, StrictUndefined
    templates.trim_blocks = templates.lstrip_blocks = True
    templates.filters |= {
        "chance": chance,
        "chances": chances,
        "day": day,
        "shown": lambda number, form=".3f": HIDDEN if number is None else format(number, form),
        "p": lambda p: HIDDEN if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}",
        "counted": counted,
        "bars": bars,
        "spans": spans,
        "words": lambda code: code.replace("_", " "),
    }
    templates.globals |= {
        "in_app": in_app,
        "layout": "app.html" if in_app else "base.html",
        "EVENT_KINDS": KINDS,
        "NOT_SCORED": NOT_SCORED,
        "RISING": RISING,
        "WEEK": WEEK,
    }
    return templates


@cache
def _templates() -> Environment:
    return prepare(Environment(loader=PackageLoader("mhmodels.reports")), in_app=False)
