"""One vector for each text: the mean of a transformer's last layer over all the text's tokens."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from numpy.typing import NDArray

from mhmodels.core import Refusal
from mhmodels.models.encoder import files
from mhmodels.models.encoder.chunks import Chunk, batches, cut
from mhmodels.models.encoder.hardware import Hardware, detect
from mhmodels.models.encoder.loading import load_model, load_tokenizer, window_of

# Short texts lose the most to rounding, having the fewest tokens to average it over.
_PROBES = (
    "DNA",
    "T/C - no answer.",
    "Sertraline 50mg OD, zopiclone 7.5mg PRN. R/V 2/52.",
    "Seen at home. Low in mood and sleeping poorly since her job ended. No thoughts of self-harm. Plan agreed.",
)
_PROBE_COSINE = 0.9997  # a margin over the 0.999 that every note must reach


class Encoder:
    """Embeds texts with a Hugging Face model or a local folder's. Only a model not yet on disk needs the network."""

    def __init__(self, name: str, hardware: Hardware | None = None) -> None:
        self.name = name
        self._folder = files.fetch(name)
        self.identity = files.identify(self._folder)
        self.hardware = hardware or detect()
        self._load(torch.float32)
        self._tokenizer = load_tokenizer(name, self._folder)
        self.dimension: int = self._model.config.hidden_size
        self.window = window_of(self._tokenizer, self._model)
        self._opening, self._closing = self._special_tokens()
        # Each core takes whole batches. Cores that share a batch wait for each other at every operation,
        # which takes several times as long once anything else is running.
        self._pool = ThreadPoolExecutor(self.hardware.threads, initializer=torch.set_num_threads, initargs=(1,))
        if self.hardware.precision != torch.float32:
            self._lower_precision()

    def encode(self, texts: Sequence[str]) -> NDArray[np.float16]:
        """One vector for each text. A text that is longer than the window is encoded whole, in chunks."""
        means = self._means(texts)
        if not _fits_float16(means) and self.precision != torch.float32:
            self._load(torch.float32)
            means = self._means(texts)
        if not _fits_float16(means):
            raise Refusal(f"The encoder {self.name} gives values that are not finite, or too large to store.")
        return means.astype(np.float16)

    @property
    def operations_a_token(self) -> int:
        """FLOPs per token: a multiplication and an addition for each weight outside the embeddings."""
        return 2 * int(self._model.num_parameters(exclude_embeddings=True))

    def _load(self, precision: torch.dtype) -> None:
        self._model = load_model(self.name, self._folder, self.hardware.device, precision)
        self.precision = precision

    def _lower_precision(self) -> None:
        """Switch to 16 bits, unless the probe texts show that this model loses too much accuracy in them."""
        exact = self._means(_PROBES)
        self._load(self.hardware.precision)
        if not cosines(exact, self._means(_PROBES)).min() >= _PROBE_COSINE:
            self._load(torch.float32)

    def _special_tokens(self) -> tuple[list[int], list[int]]:
        marked = self._tokenizer("a", return_special_tokens_mask=True)
        tokens, special = marked["input_ids"], marked["special_tokens_mask"]
        return tokens[: special.index(0)], tokens[len(tokens) - special[::-1].index(0) :]

    def _chunks(self, texts: Sequence[str]) -> list[Chunk]:
        if not texts:
            return []
        notes = self._tokenizer(
            list(texts),
            add_special_tokens=False,
            return_attention_mask=False,
            return_token_type_ids=False,
            verbose=False,
        )["input_ids"]
        room = self.window - len(self._opening) - len(self._closing)
        return [
            Chunk(note, whole)
            for note, tokens in enumerate(notes)
            for part in cut(tokens, room)
            if (whole := self._opening + part + self._closing)
        ]

    def _means(self, texts: Sequence[str]) -> NDArray[np.float32]:
        sums = np.zeros((len(texts), self.dimension), np.float32)
        counts = np.zeros((len(texts), 1), np.float32)
        work = list(batches(self._chunks(texts), self.hardware.batch_tokens))
        callers_threads = torch.get_num_threads()
        try:
            for batch, totals in zip(work, self._pool.map(self._totals, work), strict=True):
                for chunk, total in zip(batch, totals, strict=True):
                    sums[chunk.note] += total
                    counts[chunk.note] += len(chunk.tokens)
        finally:
            torch.set_num_threads(callers_threads)  # or threads that start later would inherit the pool's 1
        sums /= counts.clip(min=1)
        return sums

    @torch.inference_mode()
    def _totals(self, batch: list[Chunk]) -> NDArray[np.float32]:
        lengths = np.array([len(chunk.tokens) for chunk in batch])
        real = np.arange(lengths.max()) < lengths[:, None]
        tokens = np.full(real.shape, self._tokenizer.pad_token_id or 0, np.int64)
        tokens[real] = np.concatenate([chunk.tokens for chunk in batch])
        mask = torch.from_numpy(real).to(self.hardware.device)
        states = self._model(input_ids=torch.from_numpy(tokens).to(mask.device), attention_mask=mask.long())[0]
        totals: NDArray[np.float32] = states.masked_fill(~mask[..., None], 0).sum(1, dtype=torch.float32).cpu().numpy()
        return totals


def cosines(first: NDArray[np.floating], second: NDArray[np.floating]) -> NDArray[np.float64]:
    """Cosine similarity row by row. It is NaN where a row is not finite."""
    left, right = first.astype(np.float64), second.astype(np.float64)
    with np.errstate(invalid="ignore"):
        return np.asarray((left * right).sum(1) / np.sqrt((left**2).sum(1) * (right**2).sum(1)))


def _fits_float16(values: NDArray[np.float32]) -> bool:
    return bool((np.abs(values) <= np.finfo(np.float16).max).all())
