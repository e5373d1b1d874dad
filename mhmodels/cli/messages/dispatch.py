"""Finds a result's formatter by the name of its type. `singledispatch` would have to import every step."""

from annotationlib import Format, get_annotations
from collections.abc import Callable, Iterable
from typing import Any

Describer = Callable[[Any], Iterable[str]]
_DESCRIBERS: dict[str, Describer] = {}


def describes(describer: Describer) -> Describer:
    """Register a function that yields the lines for the type of its argument."""
    _DESCRIBERS[next(iter(get_annotations(describer, format=Format.STRING).values()))] = describer
    return describer


def describe(result: object) -> str:
    return "\n".join(_DESCRIBERS[type(result).__name__](result))
