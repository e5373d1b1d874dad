"""The code lists: dbt seeds, each of which a file of the same name in the home's `seeds` folder replaces."""

import csv
import io
from collections import defaultdict
from pathlib import Path

from mhmodels.bundled import DBT_PROJECT
from mhmodels.errors import Refusal

Table = list[list[str]]
_ANSWERS = {
    "true": "true",
    "yes": "true",
    "y": "true",
    "1": "true",
    "false": "false",
    "no": "false",
    "n": "false",
    "0": "false",
}


def read_code_lists(home: Path) -> dict[str, Table]:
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


def as_csv(table: Table) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(table)
    return text.getvalue()


def by_key(lists: dict[str, Table]) -> dict[str, list[str]]:
    """The rows of each list, under `list` and again under `list/first cell`, as features name them."""
    keyed = defaultdict(list)
    for name, table in lists.items():
        for row in table[1:]:
            keyed[name].append(",".join(row))
            keyed[f"{name}/{row[0]}"].append(",".join(row))
    return keyed


def _read_override(file: Path, shipped: Table) -> Table:
    header, keys = shipped[0], {row[0] for row in shipped[1:]}
    # No cell of a code list can hold a separator, so any of them will do.
    lines = file.read_text(encoding="utf-8-sig", errors="replace").translate(str.maketrans(";\t|", ",,,")).splitlines()
    filled = [(number, row) for number, row in enumerate(csv.reader(lines), 1) if "".join(row).strip()]
    named = next((at for at, (_, row) in enumerate(filled) if sorted(map(_as_name, row)) == sorted(header)), None)
    if named is None or named == len(filled) - 1:
        raise Refusal(f"{file} must be UTF-8 text with the header {','.join(header)} and at least one row.")
    order = [list(map(_as_name, filled[named][1])).index(column) for column in header]
    table = [header]
    for number, row in filled[named + 1 :]:
        if len(row) != len(header):
            raise Refusal(f"{file}, line {number}: {len(row)} cells, where the header has {len(header)}.")
        table.append([_cell(f"{file}, line {number}", header[to], row[at]) for to, at in enumerate(order)])
        if table[-1][0] not in keys:
            raise Refusal(f"{file}, line {number}, column {header[0]}: must be one of {', '.join(sorted(keys))}.")
    return table


def _as_name(cell: str) -> str:
    return "_".join(cell.lower().split())


def _cell(place: str, column: str, cell: str) -> str:
    tidy = _as_name(cell)
    if column == "is_crisis":
        tidy = _ANSWERS.get(tidy, "")
    elif column in ("severity", "item"):
        tidy = tidy if tidy.isdecimal() else ""
    elif column.endswith("_code"):
        tidy = tidy.upper().replace(".", "")
    if not tidy:
        raise Refusal(f"{place}, column {column}: the cell is empty or cannot be read.")
    return tidy
