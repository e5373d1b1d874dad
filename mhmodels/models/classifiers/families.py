"""The note classifiers by name. Each is imported only when it is used."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mhmodels.models.classifiers.classifier import Classifier

NETWORKS = {
    "cnn": "networks:Cnn",
    "lstm": "networks:Lstm",
    "bilstm": "networks:BiLstm",
    "cnn_bilstm": "networks:CnnBiLstm",
    "cb_atn": "networks:CbAtn",
    "cb_mh": "networks:CbMh",
}
FAMILIES = {
    "keyword": "keyword:Keyword",
    "lr": "linear:Logistic",
    "svm": "linear:Svm",
    "fusion": "fusion:Fusion",
    **NETWORKS,
    "bert": "bert:Bert",
}
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MINUTES = 45.0


def family(name: str) -> type[Classifier]:
    found: type[Classifier] = resolve_name(f"mhmodels.models.classifiers.{FAMILIES[name]}")
    return found
