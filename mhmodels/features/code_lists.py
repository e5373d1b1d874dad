"""The code lists: dbt seeds, each of which a file of the same name in the home's `seeds` folder replaces."""

import csv
import io
from collections import defaultdict
from datetime import date
from pathlib import Path

from mhmodels.bundled import DBT_PROJECT
from mhmodels.core import Refusal
from mhmodels.sources.contract import ColumnKind

CodeList = list[list[str]]
_ANSWERS = dict.fromkeys(("true", "t", "yes", "y", "1"), "true") | dict.fromkeys(
    ("false", "f", "no", "n", "0"), "false"
)


def read_code_lists(home: Path) -> dict[str, CodeList]:
    """Each list in force, with its header."""
    lists = {
        file.stem: list(csv.reader(file.read_text().splitlines())) for file in (DBT_PROJECT / "seeds").glob("*.csv")
    }
    for file in sorted((home / "seeds").glob("[!.~]*")):
        if file.suffix.lower() != ".csv" or file.stem not in lists:
            raise Refusal(
                f"{file} replaces no code list. The lists are {', '.join(f'{name}.csv' for name in sorted(lists))}."
            )
        lists[file.stem] = _read_override(file, lists[file.stem])
    return dict(sorted(lists.items()))


def as_csv(table: CodeList) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(table)
    return text.getvalue()


def by_key(lists: dict[str, CodeList]) -> dict[str, list[str]]:
    """The rows of each list, under `list` and again under `list/first cell`, as features name them."""
    keyed = defaultdict(list)
    for name, table in lists.items():
        for row in table[1:]:
            keyed[name].append(",".join(row))
            keyed[f"{name}/{row[0]}"].append(",".join(row))
    return keyed


def _read_override(file: Path, shipped: CodeList) -> CodeList:
    header = shipped[0]
    allowed = {name: sorted(set(cells)) for name, *cells in zip(*shipped, strict=True)}
    allowed |= {"is_crisis": ["true", "false"], "item": [str(item) for item in range(1, 13)]}
    from mhmodels.sources.parsing.cells import DateContext  # the readers are slow to import, and seldom needed here
    from mhmodels.sources.parsing.forms import read_form

    form = read_form(file, dict.fromkeys(header, ColumnKind.TEXT), DateContext("UTC", date.max)).fill_null("")
    table, seen = [header], dict[tuple[str, ...], int]()
    for number, *row in form.select("line", *header).iter_rows():
        place = f"{file}, line {number}"
        cells = [_cell(place, column, cell, allowed) for column, cell in zip(header, row, strict=True)]
        # A kind or a ward has one row. A factor or a group has several, all different.
        identity = tuple(cells[:1] if "is_crisis" in header else cells)
        if identity in seen:
            raise Refusal(f"{place} repeats line {seen[identity]}.")
        if "first_code" in header and (len(cells[-2]) != len(cells[-1]) or cells[-2] > cells[-1]):
            raise Refusal(f"{place}: a range's codes must be of one length, the lower first. Keep leading zeros.")
        seen[identity] = number
        table.append(cells)
    return table


def _cell(place: str, column: str, cell: str, allowed: dict[str, list[str]]) -> str:
    tidy = "_".join(cell.lower().split())
    if column.endswith("_code"):
        tidy = tidy.upper().replace(".", "")
        if not (tidy.isascii() and tidy.isalnum()):
            raise Refusal(f"{place}, column {column}: must be a code of letters and digits.")
        return tidy
    tidy = _ANSWERS.get(tidy, "") if column == "is_crisis" else tidy.removesuffix(".0")
    if tidy not in allowed[column]:
        raise Refusal(f"{place}, column {column}: must be one of {', '.join(allowed[column])}.")
    return tidy
