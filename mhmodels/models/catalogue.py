"""The catalogue of models. Other code reads these specs, and never branches on a model's name.

A model's class is imported only when it is used, as its libraries are slow to load.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from mhmodels.core import Refusal

if TYPE_CHECKING:
    from mhmodels.models.classifiers.classifier import Classifier
    from mhmodels.models.crisis.model import Model

TRIALS, CRISIS_MINUTES, CLASSIFIER_MINUTES = 20, 240.0, 45.0
DEFAULT_CLASSIFIER = "fusion"
REFERENCE_MODEL = "struct_xgb"  # the first champion, and the study's comparator for models that use notes
FIRST_MODELS = ("one_year_total", "logreg5", REFERENCE_MODEL)  # what `run` trains when there is no champion
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class Input(Flag):
    FEATURES = auto()
    VECTORS = auto()  # the notes' vectors, without which it cannot be trained
    TEXT = auto()  # the notes' text, and their vectors if there are any
    NOTES = VECTORS | TEXT


@dataclass(frozen=True)
class ModelSpec:
    path: str  # of the class that fits the model, saves it in a folder and loads it
    inputs: Input = Input.FEATURES
    builds_on: tuple[str, ...] = ()  # earlier models, which are trained first and passed to it
    time_share: float = 1  # of --minutes, relative to the other models'
    is_baseline: bool = False  # it has nothing to tune, and needs few crises
    is_trained_by_note_cohort: bool = False  # in the study
    has_word_attributions: bool = False


_CRISIS, _NOTES = "mhmodels.models.crisis", "mhmodels.models.classifiers"
CRISIS_MODELS = {
    "one_year_total": ModelSpec(f"{_CRISIS}.baselines:OneYearTotal", is_baseline=True),
    "logreg5": ModelSpec(f"{_CRISIS}.baselines:LogReg5", is_baseline=True),
    "struct_xgb": ModelSpec(f"{_CRISIS}.trees:Trees", is_trained_by_note_cohort=True),
    "struct_dnn": ModelSpec(f"{_CRISIS}.networks:StructuredNetwork"),
    "unstruct_dnn": ModelSpec(f"{_CRISIS}.networks:NotesNetwork", Input.VECTORS, is_trained_by_note_cohort=True),
    "hybrid_dnn": ModelSpec(
        f"{_CRISIS}.networks:HybridNetwork", Input.FEATURES | Input.VECTORS, is_trained_by_note_cohort=True
    ),
    "ensemble_dnn": ModelSpec(f"{_CRISIS}.ensemble:Ensemble", Input.FEATURES | Input.VECTORS, ("struct_dnn",)),
    "fusion": ModelSpec(f"{_CRISIS}.fusion:Fusion", Input.FEATURES | Input.TEXT, time_share=4),
}
NOTE_CLASSIFIERS = {
    "keyword": ModelSpec(f"{_NOTES}.keyword:Keyword", Input.TEXT, time_share=0.1),
    "lr": ModelSpec(f"{_NOTES}.linear:Logistic", Input.TEXT, time_share=0.1),
    "svm": ModelSpec(f"{_NOTES}.linear:Svm", Input.TEXT, time_share=0.1),
    "fusion": ModelSpec(f"{_NOTES}.fusion:FusionClassifier", Input.TEXT, time_share=4),
    "cnn": ModelSpec(f"{_NOTES}.networks:Cnn", Input.TEXT, has_word_attributions=True),
    "lstm": ModelSpec(f"{_NOTES}.networks:Lstm", Input.TEXT, has_word_attributions=True),
    "bilstm": ModelSpec(f"{_NOTES}.networks:BiLstm", Input.TEXT, has_word_attributions=True),
    "cnn_bilstm": ModelSpec(f"{_NOTES}.networks:CnnBiLstm", Input.TEXT, has_word_attributions=True),
    "cb_atn": ModelSpec(f"{_NOTES}.networks:CbAtn", Input.TEXT, has_word_attributions=True),
    "cb_mh": ModelSpec(f"{_NOTES}.networks:CbMh", Input.TEXT, has_word_attributions=True),
    "bert": ModelSpec(f"{_NOTES}.bert:Bert", Input.TEXT),
}


def spec_of(name: str) -> ModelSpec:
    """A name that is not one of ours is that of an analyst's own estimator."""
    return CRISIS_MODELS.get(name) or ModelSpec(f"{_CRISIS}.estimator:Estimator")


def model_class(name: str) -> type[Model]:
    return resolve_name(spec_of(name).path)


def classifier_class(name: str) -> type[Classifier]:
    return resolve_name(NOTE_CLASSIFIERS[name].path)


def parse_names(names: Iterable[str], models: Collection[str] = CRISIS_MODELS) -> list[str]:
    """Normalise model names as users type them, without duplicates and in the catalogue's order."""
    asked = {name.strip().lower().replace("-", "_") for name in names} - {""}
    if unknown := sorted(asked - set(models)):
        raise Refusal(f"There is no model called {unknown[0]}. The models are {', '.join(models)}.")
    return [name for name in models if name in asked]


def with_base_models(names: Iterable[str]) -> list[str]:
    """The crisis models named, or all of them, with those that they build on."""
    asked = parse_names(names) or list(CRISIS_MODELS)
    return parse_names([*asked, *(base for name in asked for base in CRISIS_MODELS[name].builds_on)])


def baselines() -> list[str]:
    return [name for name, spec in CRISIS_MODELS.items() if spec.is_baseline]


def reads(name: str, inputs: Input) -> bool:
    """Whether a crisis model takes any of these inputs."""
    return bool(spec_of(name).inputs & inputs)


def time_share(name: str, among: Sequence[str], models: Mapping[str, ModelSpec] = CRISIS_MODELS) -> float:
    return models[name].time_share / sum(models[each].time_share for each in among)
