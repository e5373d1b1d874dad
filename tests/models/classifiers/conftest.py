import numpy as np
import pytest

from mhmodels.models.classifiers import training, vocabulary
from mhmodels.models.classifiers.corpus import Corpus, split_by_patient

SIGNS = {
    "anxiety": "Her anxiety is severe.",
    "psychotic": "He has psychosis with voices.",
    "=sleep": "Insomnia most nights.",
}
PLAIN = [f"Talked about the {thing}." for thing in ("garden", "football", "weather", "<b>rent</b>", "bus", "dog")]


def made_up_notes(count):
    """Each label has a sentence of its own, and one label in twenty is miscoded."""
    random = np.random.default_rng(0)
    present = random.random((count, len(SIGNS))) < 0.35
    texts = [
        " ".join(random.permutation([*random.choice(PLAIN, random.integers(1, 4)), *np.array([*SIGNS.values()])[own]]))
        for own in present
    ]
    ids, patients = (
        np.array([f"{kind}{at // each}" for at in range(count)], object) for kind, each in (("n", 1), ("p", 2))
    )
    return Corpus(tuple(SIGNS), ids, patients, np.array(texts, object), present ^ (random.random(present.shape) < 0.05))


@pytest.fixture(scope="package")
def splits():
    return split_by_patient(made_up_notes(400))


@pytest.fixture(scope="package")
def few_epochs():
    """These notes are learnt in a few epochs, where a real corpus so small would get dozens."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "MAX_EPOCHS", 5)
        patch.setattr(vocabulary, "MAX_READINGS", 2)
        yield
