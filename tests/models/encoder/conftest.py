import shutil

import numpy as np
import pytest

SMALL = "google/bert_uncased_L-2_H-128_A-2"


@pytest.fixture(scope="session")
def encoder():
    import torch

    from mhmodels.models.encoder.encoder import Encoder
    from mhmodels.models.encoder.hardware import Hardware

    return Encoder(SMALL, Hardware("cpu", torch.float32, batch_tokens=512, threads=2))


@pytest.fixture
def folder(tmp_path):
    """A copy of the small encoder."""
    from mhmodels.models.encoder.files import fetch

    return shutil.copytree(fetch(SMALL), tmp_path / "encoder")


@pytest.fixture(scope="session")
def plain():
    """The definition of a vector: transformers in fp32, one chunk at a time, with no padding."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    from mhmodels.models.encoder.files import fetch

    def encode(texts, name=SMALL):
        tokenizer, model = AutoTokenizer.from_pretrained(fetch(name)), AutoModel.from_pretrained(fetch(name))
        means = []
        for text in texts:
            first, *tokens, last = tokenizer(text, verbose=False)["input_ids"]
            count = max(1, -(-len(tokens) // 510))
            chunks = [tokens[len(tokens) * at // count : len(tokens) * (at + 1) // count] for at in range(count)]
            with torch.no_grad():
                states = [model(torch.tensor([[first, *chunk, last]])).last_hidden_state[0] for chunk in chunks]
            means.append(torch.cat(states).mean(0).numpy())
        return np.stack(means)

    return encode
