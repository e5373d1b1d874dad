"""Loads a model and its tokenizer from a folder, with no network, pickle or remote code."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging

from mhmodels.core import Refusal
from mhmodels.models.encoder.files import MAX_TOKENS

_LOCAL: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


def load_tokenizer(name: str, folder: Path) -> Any:
    with _loading(name):
        return AutoTokenizer.from_pretrained(folder, **_LOCAL)


def load_model(name: str, folder: Path, device: str, precision: torch.dtype) -> Any:
    with _loading(name):
        model, report = AutoModel.from_pretrained(
            folder, dtype=precision, use_safetensors=True, output_loading_info=True, **_LOCAL
        )
    if model.config.is_encoder_decoder or model.main_input_name != "input_ids":
        raise Refusal(f"{name} is a {model.config.model_type} model, not a text encoder such as BERT.")
    # transformers fills missing weights at random. The pooler's are never used.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise Refusal(f"The encoder {name} lacks {len(missing)} of its weights, such as {missing[0]}.")
    return model.to(device).eval()


def window_of(tokenizer: Any, model: Any) -> int:
    """The most tokens that are read at once."""
    return min(MAX_TOKENS, tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", MAX_TOKENS))


@contextmanager
def quietly() -> Iterator[None]:
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        with quietly():
            yield
    except Exception as error:  # each library in the chain has its own errors for a damaged file
        cause = str(error).strip().partition("\n")[0]
        raise Refusal(f"The encoder {name} cannot be loaded: {cause}") from None
