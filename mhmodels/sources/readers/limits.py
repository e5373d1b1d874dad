"""Limits on a file, set well above what a trust brings."""

from pathlib import Path

from mhmodels.core import Refusal

MB = 1_000_000
FILE_BYTES = 50_000 * MB  # once decompressed
ROW_BYTES = 16 * MB
CELL_BYTES = 4 * MB
COLUMNS = 1_000
HEADER_LINES = 50
MAX_COMPRESSION_RATIO = 200  # real text compresses about fivefold
GZIP_RATIO_CHECKED_FROM_BYTES = 32 * MB
WORKBOOK_RATIO_CHECKED_FROM_BYTES = 4 * MB  # its XML costs far more to read
WORKBOOK_MEMORY_BYTES = 256 * MB  # the parts that cannot be streamed, such as shared strings
WORKBOOK_ROWS = 1_048_576
NESTING, ALIASES = 20, 50  # in a YAML file
FILES, FOLDER_DEPTH = 1_000_000, 10
JSON_BYTES = 256 * MB  # a file that is one document, which is read whole
JSON_NESTING = 100

BATCH_BYTES = 8 * MB
BATCH_CELLS = 1_000_000


def check_file(path: Path) -> None:
    if not path.is_file():
        raise Refusal(f"{path.name} is a broken link, or not an ordinary file.")
    check_size(path, path.stat().st_size)


def check_size(path: Path, unpacked: int, packed: int | None = None) -> None:
    if unpacked > FILE_BYTES:
        raise Refusal(f"{path.name} holds more than {FILE_BYTES // (1000 * MB)} GB, the limit for one file.")
    floor = WORKBOOK_RATIO_CHECKED_FROM_BYTES if path.suffix.lower() == ".xlsx" else GZIP_RATIO_CHECKED_FROM_BYTES
    if packed is not None and unpacked > max(floor, MAX_COMPRESSION_RATIO * packed):
        raise Refusal(
            f"{path.name} expands to more than {MAX_COMPRESSION_RATIO} times its size, which is the limit. "
            "If it is sound, supply it as plain CSV."
        )
