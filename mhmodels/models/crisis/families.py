"""The crisis models by name. Each is imported only when it is used, as their libraries are slow to load."""

from collections.abc import Iterable
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from mhmodels.models.names import known

if TYPE_CHECKING:
    from mhmodels.models.crisis.model import Model

FAMILIES = {
    "one_year_total": "baselines:OneYearTotal",
    "logreg5": "baselines:LogReg5",
    "struct_xgb": "trees:Trees",
    "struct_dnn": "networks:StructuredNetwork",
    "unstruct_dnn": "networks:NotesNetwork",
    "hybrid_dnn": "networks:HybridNetwork",
    "ensemble_dnn": "ensemble:Ensemble",
    "fusion": "fusion:Fusion",
}
BASELINES = ("one_year_total", "logreg5")
FIRST_MODELS = (*BASELINES, "struct_xgb")
NEED_VECTORS = ("unstruct_dnn", "hybrid_dnn", "ensemble_dnn")
READ_NOTES = (*NEED_VECTORS, "fusion")
TRIALS = 20
MINUTES = 240.0


def family(name: str) -> type[Model]:
    found: type[Model] = resolve_name(f"mhmodels.models.crisis.{FAMILIES[name]}")
    return found


def known_names(names: Iterable[str]) -> list[str]:
    return known(names, FAMILIES)
