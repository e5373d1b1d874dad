"""The Python API: a home's features, labels and models. docs/python.md has an example."""

from mhmodels.api.home import Home, open_home
from mhmodels.api.model import Metrics, Model
from mhmodels.core import Refusal

__all__ = ["Home", "Metrics", "Model", "Refusal", "open_home"]
