"""Finds, downloads and fingerprints an encoder's files. Nothing here imports torch."""

import hashlib
import re
from pathlib import Path

from huggingface_hub import constants, snapshot_download
from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError, RepositoryNotFoundError

from mhmodels.core import Refusal

constants.HF_HUB_DISABLE_TELEMETRY = True

MAX_TOKENS = 512
# Any change to chunking or pooling must change this string, or new vectors would be mixed with old ones.
_RECIPE = f"mean of the last layer over all tokens; even chunks of at most {MAX_TOKENS} tokens"

_WEIGHTS = ("model.safetensors", "model-*-of-*.safetensors")
_VOCABULARIES = ("vocab.txt", "vocab.json", "merges.txt", "*.model")
_TOKEN_LISTS = ("special_tokens_map.json", "added_tokens.json")
_CONFIGURATIONS = ("config.json", "tokenizer_config.json")
_WANTED = [*_WEIGHTS, "model.safetensors.index.json", "tokenizer.json", *_VOCABULARIES, *_TOKEN_LISTS, *_CONFIGURATIONS]


def on_disk(name: str) -> Path | None:
    """The local folder of that name, or else the hub model's finished download. It never uses the network."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    try:
        return _snapshot(name, download=False)
    except LocalEntryNotFoundError, HFValidationError:
        return None


def fetch(name: str) -> Path:
    """The encoder's folder, downloaded if it is not on disk. A download is never updated."""
    folder = on_disk(name) or _download(name)
    for patterns, lack in (
        (["config.json"], "config.json"),
        (_WEIGHTS, "weights in model.safetensors. Other formats are not loaded, because they can run code"),
        (["tokenizer.json", *_VOCABULARIES], "tokenizer"),
    ):
        if not _matching(folder, *patterns):
            raise Refusal(f"The encoder {name} has no {lack}.")
    return folder


def identify(folder: Path) -> str:
    """A hash of the encoder's files, whatever their path, so a hub model and a copy of it share their vectors."""
    tokenizer = _matching(folder, "tokenizer.json") or _matching(folder, *_VOCABULARIES)
    files = [*_matching(folder, *_WEIGHTS, *_CONFIGURATIONS, *_TOKEN_LISTS), *tokenizer]
    parts = [_RECIPE, *(f"{file.name} {_sha256(file)}" for file in files)]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:32]


def _snapshot(name: str, *, download: bool) -> Path:
    return Path(snapshot_download(name, allow_patterns=_WANTED, ignore_patterns="*/*", local_files_only=not download))


def _download(name: str) -> Path:
    try:
        return _snapshot(name, download=True)
    except HFValidationError, RepositoryNotFoundError:
        raise Refusal(
            f"The encoder {name} is neither a folder nor a Hugging Face model that you can read. "
            "Check MHMODELS_ENCODER."
        ) from None
    except Exception as error:  # the hub passes on its HTTP library's errors, which share no base with its own
        raise Refusal(
            f"The encoder {name} is not on disk, and could not be downloaded from Hugging Face "
            f"({type(error.__cause__ or error).__name__}). Check the name and the network, "
            "or copy the model's folder here and name it in MHMODELS_ENCODER."
        ) from None


def _matching(folder: Path, *patterns: str) -> list[Path]:
    return sorted({file for pattern in patterns for file in folder.glob(pattern) if file.is_file()})


def _sha256(file: Path) -> str:
    stored = file.resolve()
    if stored.parent.name == "blobs" and re.fullmatch("[0-9a-f]{64}", stored.name):
        return stored.name  # the hub keeps a large file under its SHA-256
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
