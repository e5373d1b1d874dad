"""A mapping to start from: our guesses, with what is left to decide in comments."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from mhmodels.core import Refusal
from mhmodels.sources.contract import CRISES, PATIENTS, TABLES, Category, Column, Table, normalise_name
from mhmodels.sources.formats.fhir.export import json_files
from mhmodels.sources.inspection.guesses import guess_columns, guess_table, guess_time, guess_value
from mhmodels.sources.inspection.profile import codes_among, is_coded
from mhmodels.sources.mapping.files import Files
from mhmodels.sources.parsing.cells import DateContext, clean_cells, parse_cells
from mhmodels.sources.readers.formats import is_readable, open_table, stem
from mhmodels.sources.readers.table import ANY_NAMES

_BATCHES_READ = 4
_NO_TABLES = ("snomed_map", "license", "licence", "readme")
_HEADING = """\
# A mapping to start from. Its guesses come from names alone: check each one.
# A column that already has our name needs no line. A value left in a comment is counted as a reject.
tables:"""


@dataclass(frozen=True)
class _Part:
    table: Table
    file: str
    names: Sequence[str]
    guessed: Mapping[str, str]  # our columns, each with the file's
    unknown: Mapping[str, Counter[str]]  # the values of coded columns that are not ours
    latest_by: str | None = None  # for patients, where each has several rows

    def lines(self, *, suspect: bool) -> Iterator[str]:
        yield f"    - file: {_quoted(self.file)}"
        if self.latest_by:
            yield from self._lookups(self.latest_by)
        rules, used = [], set(self.guessed.values())
        for column, name in self.guessed.items():
            if column == "recorded_at" and suspect:
                rules.append(
                    "recorded_at: ignore  # suspect. If it is right, put confirm_recorded_at: true beside `file`"
                )
            elif time := guess_time(self.table, column, name, self.names):
                rules.append(f"{column}: {{from: {_quoted(name)}, time: {_quoted(time)}}}")
                used.add(time)
            elif codes := codes_among(self.unknown.get(column, Counter())):
                rules += [f"{column}:", f"  from: {_quoted(name)}", *_values(self.table.columns[column], codes)]
            elif normalise_name(name) != normalise_name(column):
                rules.append(f"{column}: {_quoted(name)}")
        if self.latest_by and "deleted" in map(normalise_name, self.names):
            rules.append("deleted: ignore")
        yield from (["      columns:", *(f"        {rule}" for rule in rules)] if rules else [])
        if not self.latest_by and (unused := [name for name in self.names if name not in used]):
            yield f"      # Not used: {', '.join(unused)}"
            lacking = (name for name in self.table.columns if name not in self.guessed)
            yield f"      # Ours with no source: {', '.join(lacking)}"

    def _lookups(self, latest_by: str) -> Iterator[str]:
        """A patient's rows may differ, so each detail is taken from the latest row that has it."""
        details = [name for column, name in self.guessed.items() if column != "patient_id"]
        yield from ["      lookups:"] * bool(details)
        for name in map(_quoted, details):
            yield (
                f"        - {{file: {_quoted(self.file)}, match: {_quoted(self.guessed['patient_id'])}, take: {name}, "
                f'where_not: {{{name}: ""}}, last_by: {_quoted(latest_by)}}}'
            )


class Starter:
    def __init__(self, folder: Path, paths: Sequence[Path], calendar: DateContext) -> None:
        self.questions = list[str]()  # what it cannot tell
        self.files = set[Path]()  # that it maps
        self._calendar, self._parts, files = calendar, list[_Part](), Files(folder, paths)
        shards = defaultdict(list)
        for path in filter(is_readable, paths):
            is_shard = path.parent != folder or files.table_of(path) != stem(path)
            shards[files.table_of(path) if is_shard else path.name].append(path)
        for name, own in shards.items():
            if files.table_of(own[0]).lower() not in _NO_TABLES:
                self._add(name, files.table_of(own[0]), own)
        for path in json_files(paths)[:1]:
            self.questions.append(f"{path.name} is JSON, and not FHIR. Export it as CSV or Parquet.")
        tables = {part.table.name for part in self._parts}
        if PATIENTS.name not in tables:
            for part in [part for part in self._parts if part.table in CRISES]:
                self._add_patients(part, shards[part.file])
                break
            else:
                self.questions.append("Which file has the patients?")
        if tables.isdisjoint(table.name for table in CRISES):
            self.questions.append("Which file has the crisis events or the admissions?")

    def mapping(self, suspect_tables: Collection[str]) -> str:
        lines = []
        for table in TABLES:
            own = [
                line
                for part in self._parts
                if part.table is table
                for line in part.lines(suspect=table.name in suspect_tables)
            ]
            lines += [f"  {table.name}:", *own] if own else []
        questions = [f"# {' '.join(question.split())}" for question in self.questions]
        return (
            "\n".join([_HEADING if lines else f"{_HEADING} {{}}", *lines, *[""] * bool(questions), *questions]) + "\n"
        )

    def _add(self, file: str, name: str, paths: Sequence[Path]) -> None:
        try:
            with open_table(paths[0], ANY_NAMES, lambda _: None) as sheet:
                names = [name[1:] for name in sheet.header.found]
            table = guess_table(name, names)
            guessed = guess_columns(table, names) if table else {}
            if table is None:
                labelled = " If it holds labelled notes, give it to `mhmodels notes compare`." * (
                    {"text", "labels"} <= {*map(normalise_name, names)}
                )
                self.questions.append(f"Which table is {file}, with {', '.join(names)}?{labelled}")
            elif lacking := [column for column in table.required if column not in guessed]:
                self.questions.append(
                    f"{file} looks like {table.name}, but which is its {lacking[0]}? It has {', '.join(names)}."
                )
            else:
                self._parts.append(_Part(table, file, names, guessed, self._unknown_values(table, guessed, paths[0])))
                self.files.update(paths)
        except Refusal as refusal:
            self.questions.append(str(refusal))

    def _add_patients(self, stays: _Part, paths: Sequence[Path]) -> None:
        """From a file of stays or crises that also holds their details."""
        spare = [
            name for name in stays.names if name not in stays.guessed.values() or name == stays.guessed["patient_id"]
        ]
        guessed = {column: name for column, name in guess_columns(PATIENTS, spare).items() if column != "deleted"}
        unknown = self._unknown_values(PATIENTS, guessed, paths[0])
        self._parts.append(
            _Part(PATIENTS, stays.file, stays.names, guessed, unknown, stays.guessed[str(stays.table.date)])
        )

    def _unknown_values(self, table: Table, guessed: Mapping[str, str], path: Path) -> dict[str, Counter[str]]:
        unknown = {column: Counter[str]() for column in guessed if is_coded(table.columns[column])}
        with open_table(path, ANY_NAMES, lambda _: None) as sheet:
            for cells in islice(sheet.batches, _BATCHES_READ):
                for column, values in unknown.items():
                    given = clean_cells(
                        cells[f"_{guessed[column]}"].filter(cells["parse_error"].is_null()), table.columns[column]
                    )
                    failed = given.filter(parse_cells(given, table.columns[column], self._calendar).failed)
                    values.update(dict(failed.value_counts().sort(failed.name).rows()))
        return unknown


def _values(column: Column, codes: Sequence[tuple[str, int]]) -> Iterator[str]:
    guesses = {code: guess_value(column, code) if isinstance(column, Category) else None for code, _ in codes}
    choices = f"  # {column.values}" if isinstance(column, Category) else ""
    yield f"  {'' if any(guesses.values()) else '# '}values:{choices}"
    for code, count in codes:
        yield f"    {_quoted(code)}: {guesses[code]}" if guesses[code] else f"    # {_quoted(code)}:   # {count:,} rows"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
