"""A file's bytes as text, decompressed and decoded a block at a time."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

import charset_normalizer

from mhmodels.core import Refusal
from mhmodels.sources.readers import limits
from mhmodels.sources.readers.table import OnProgress, refusal

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_SAMPLE_BYTES = 1 << 20

# A decoder's own error does not say where in the file it is. No valid text decodes to this lone surrogate.
_UNREADABLE = "\udc80"
codecs.register_error("mhmodels.mark", lambda error: (_UNREADABLE, error.end))


class TextStream:
    """Reads whole lines, each ending in a line feed whatever the file uses. `line` counts those read so far."""

    def __init__(
        self, path: Path, file: BinaryIO, unpacked: BinaryIO, advance: OnProgress, encoding: str | None
    ) -> None:
        self.path, self._file, self._unpacked, self._advance = path, file, unpacked, advance
        self.line = self._position = 0
        self.unterminated = False
        self._stream = io.TextIOWrapper(unpacked, encoding or self._encoding(), errors="mhmodels.mark")

    def read(self, size: int = 0) -> str:
        """Read at least one line, and about `size` characters. Empty at the end of the file."""
        block = self._stream.read(size)
        rest = self._stream.readline(limits.ROW_BYTES)
        if len(rest) == limits.ROW_BYTES:
            raise self.too_long(self.line + block.count("\n") + 1)
        block += rest
        self._check_size()
        self._advance(self._file.tell() - self._position)
        self._position = self._file.tell()
        if (place := block.find(_UNREADABLE)) >= 0:
            raise refusal(
                self.path,
                self.line + block.count("\n", 0, place) + 1,
                f"the bytes are not {self._stream.encoding.upper().replace('_', '-')} as the rest are. "
                "The file is truncated or mixes encodings: export it again.",
            )
        if block and not block.endswith("\n"):
            block += "\n"
            self.unterminated = True
        self.line += block.count("\n")
        return block

    def too_long(self, line: int) -> Refusal:
        return refusal(
            self.path, line, f"the row is longer than {limits.ROW_BYTES // limits.MB} MB, which is the limit."
        )

    def _check_size(self) -> None:
        limits.check_size(self.path, self._unpacked.tell(), self._file.tell())

    def _encoding(self) -> str:
        """Detect the encoding from the first lines that are not ASCII, which may be far into the file."""
        sample = first = self._unpacked.read(_SAMPLE_BYTES)
        while sample and sample.isascii():
            self._check_size()
            sample = self._unpacked.read(_SAMPLE_BYTES)
        rest = self._unpacked.readline(limits.ROW_BYTES)
        sample += rest[: len(rest) // 2 * 2] if b"\0" in rest else rest  # whole characters, in UTF-16 too
        self._unpacked.seek(0)
        matches = charset_normalizer.from_bytes(
            sample or first, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False
        )
        if (match := matches.best()) is None:
            raise Refusal(f"{self.path.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
        return match.encoding


@contextmanager
def open_text(path: Path, advance: OnProgress, encoding: str | None) -> Iterator[TextStream]:
    try:
        with (
            path.open("rb") as file,
            gzip.open(file) if path.suffix.lower() == ".gz" else nullcontext(file) as unpacked,
        ):
            yield TextStream(path, file, unpacked, advance, encoding)  # type: ignore[arg-type]
    except EOFError, gzip.BadGzipFile, zlib.error:
        raise Refusal(f"{path.name} is truncated, damaged or not a gzip file. Export or copy it again.") from None
