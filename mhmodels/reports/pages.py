"""HTML pages from templates. Every value is escaped, and a content security policy blocks loads and scripts."""

import hashlib
from datetime import date
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from mhmodels.core.files import atomic_write
from mhmodels.core.weeks import DAY_FORMAT
from mhmodels.lists.sections import NOT_SCORED, RISING

HIDDEN = "*"


def write_page(file: Path, template: str, **values: object) -> None:
    with atomic_write(file) as draft:
        draft.write_text(_templates().get_template(template).render(values), encoding="utf-8")


def patient_page(folder: Path, patient_id: str) -> Path:
    """The path of a patient's page. It is named by a hash of the id, so that it can be logged."""
    return folder / f"{hashlib.sha256(patient_id.encode()).hexdigest()[:16]}.html"


def chance(probability: float) -> str:
    return f"{probability:.0%}" if probability >= 0.095 else f"{probability:.1%}"


def day(when: date) -> str:
    return when.strftime(DAY_FORMAT)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("mhmodels.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "chance": chance,
        "day": day,
        "shown": lambda number, form=".3f": HIDDEN if number is None else format(number, form),
        "p": lambda p: HIDDEN if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}",
    }
    templates.globals |= {"NOT_SCORED": NOT_SCORED, "RISING": RISING}
    return templates
