"""Models' names as users type them."""

from collections.abc import Collection, Iterable

from mhmodels.core import Refusal


def known(names: Iterable[str], models: Collection[str]) -> list[str]:
    """The names in the models' own order, each once."""
    asked = {name.strip().lower().replace("-", "_") for name in names} - {""}
    if unknown := sorted(asked - set(models)):
        raise Refusal(f"There is no model called {unknown[0]}. The models are {', '.join(models)}.")
    return [name for name in models if name in asked]
