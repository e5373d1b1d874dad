"""Which file and line a row came from, where several files feed one table."""

from dataclasses import dataclass

LINES_A_FILE = 10**10  # a row's number is its line, plus this for each file before its own


@dataclass(frozen=True)
class Origin:
    files: tuple[str, ...]

    @property
    def name(self) -> str:
        names = list(dict.fromkeys(self.files))
        return ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} other files"

    def place(self, number: int) -> tuple[str, int]:
        file, line = divmod(number, LINES_A_FILE)
        return self.files[file], line
