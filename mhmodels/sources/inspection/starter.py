"""A mapping to start from: our guesses, with what is left to decide in comments."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path

from mhmodels.core import Refusal
from mhmodels.sources.contract import TABLES, Category, Column, Table, normalise_name
from mhmodels.sources.inspection.guesses import guess_columns, guess_table, guess_time, guess_value
from mhmodels.sources.inspection.profile import codes_among, is_coded
from mhmodels.sources.parsing.cells import DateContext, clean_cells, parse_cells
from mhmodels.sources.readers.formats import is_readable, open_table, stem
from mhmodels.sources.readers.table import ANY_NAMES

_BATCHES_READ = 4
_HEADING = """\
# A mapping to start from. Its guesses come from names alone: check each one.
# A column that already has our name needs no line. A value left in a comment is counted as a reject.
tables:"""


def starter_mapping(paths: Sequence[Path], calendar: DateContext, suspect_tables: Collection[str]) -> str:
    parts: dict[str, list[str]] = {table.name: [] for table in TABLES}
    others = []
    for path in filter(is_readable, paths):
        try:
            with open_table(path, ANY_NAMES, lambda _: None) as sheet:
                names = [name[1:] for name in sheet.header.found]
                table = guess_table(stem(path))
                guessed = guess_columns(table, names) if table else {}
                if table is None or not guessed.keys() >= set(table.required):
                    others.append(f"# {_quoted(path.name)}, with {', '.join(names)}")
                    continue
                unknown = {column: Counter[str]() for column in guessed if is_coded(table.columns[column])}
                for cells in islice(sheet.batches, _BATCHES_READ):
                    for column, values in unknown.items():
                        given = clean_cells(
                            cells[f"_{guessed[column]}"].filter(cells["parse_error"].is_null()), table.columns[column]
                        )
                        failed = given.filter(parse_cells(given, table.columns[column], calendar).failed)
                        values.update(dict(failed.value_counts().sort(failed.name).rows()))
            parts[table.name] += _part(table, path, names, guessed, unknown, suspect=table.name in suspect_tables)
        except Refusal:
            others.append(f"# {_quoted(path.name)}, which could not be read")
    lines = [line for name, part in parts.items() if part for line in (f"  {name}:", *part)]
    heading = _HEADING if lines else f"{_HEADING} {{}}"
    return (
        "\n".join([heading, *lines, *(["", "# Files for which no table was guessed:", *others] if others else [])])
        + "\n"
    )


def _part(
    table: Table,
    path: Path,
    names: Sequence[str],
    guessed: dict[str, str],
    unknown: dict[str, Counter[str]],
    *,
    suspect: bool,
) -> Iterator[str]:
    yield f"    - file: {_quoted(path.name)}"
    rules, used = [], set(guessed.values())
    for column, name in guessed.items():
        if column == "recorded_at" and suspect:
            rules.append("recorded_at: ignore  # suspect. If it is right, put confirm_recorded_at: true beside `file`")
        elif time := guess_time(table, column, name, names):
            rules.append(f"{column}: {{from: {_quoted(name)}, time: {_quoted(time)}}}")
            used.add(time)
        elif codes := codes_among(unknown.get(column, Counter())):
            rules += [f"{column}:", f"  from: {_quoted(name)}", *_values(table.columns[column], codes)]
        elif normalise_name(name) != normalise_name(column):
            rules.append(f"{column}: {_quoted(name)}")
    yield from (["      columns:", *(f"        {rule}" for rule in rules)] if rules else [])
    if unused := [name for name in names if name not in used]:
        yield f"      # Not used: {', '.join(unused)}"
        yield f"      # Ours with no source: {', '.join(name for name in table.columns if name not in guessed)}"


def _values(column: Column, codes: Sequence[tuple[str, int]]) -> Iterator[str]:
    guesses = {code: guess_value(column, code) if isinstance(column, Category) else None for code, _ in codes}
    choices = f"  # {column.values}" if isinstance(column, Category) else ""
    yield f"  {'' if any(guesses.values()) else '# '}values:{choices}"
    for code, count in codes:
        yield f"    {_quoted(code)}: {guesses[code]}" if guesses[code] else f"    # {_quoted(code)}:   # {count:,} rows"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
