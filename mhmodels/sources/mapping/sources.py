"""A table read through a mapping. It looks to the loader like one file with the contract's columns."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from mhmodels.core import Refusal
from mhmodels.sources.contract import Table, normalise_name
from mhmodels.sources.mapping import columns
from mhmodels.sources.mapping.columns import source_column
from mhmodels.sources.mapping.files import File, Files, numbered_from
from mhmodels.sources.mapping.lookups import filtered_by, is_taken, looked_up, read_lookup, require
from mhmodels.sources.mapping.schema import ColumnRule, TableRule
from mhmodels.sources.parsing.cells import DateContext, clean_cells
from mhmodels.sources.readers.table import LINES_PER_FILE, Header, OnProgress, Origin, SourceTable

Rules = dict[str, ColumnRule]


@dataclass
class MappedSource:
    table: Table
    files: Files
    parts: Sequence[tuple[TableRule, Sequence[File]]]
    amendments: pl.DataFrame | None = None  # stored rows to end or withdraw, unless the files hold them
    remarks: Counter[str] = field(default_factory=Counter)

    @property
    def origin(self) -> Origin:
        return Origin(tuple(name for _, files in self.parts for file in files for name in self.files.names_of(file)))

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for _, files in self.parts for file in files if isinstance(file, Path))

    @property
    def is_recorded_at_confirmed(self) -> bool:
        return any(part.confirm_recorded_at for part, _ in self.parts)

    @contextmanager
    def open(self, calendar: DateContext, advance: OnProgress) -> Iterator[SourceTable]:
        """One file is open at a time, since a table may have thousands of shards."""
        headers, found = [], dict[str, ColumnRule]()
        for part, files in self.parts:
            for file in files:
                with self._open(part, file, lambda _: None) as sheet:
                    headers.append(sheet.header)
                    found |= self._rules(part, file, sheet.header)
        used = {normalise_name(name) for header in headers for name in header.found}
        ignored = dict.fromkeys(
            name for header in headers for name in header.ignored if normalise_name(name) not in used
        )
        names = [*found, *["deleted"] * (self.amendments is not None and "deleted" not in found)]
        with closing(self._batches(calendar, advance)) as batches:
            filled = (
                batch.with_columns(pl.lit(None, pl.String).alias(name) for name in names if name not in batch)
                for batch in batches
            )
            yield SourceTable(Header(names, self.table.columns, headers[0].line, tuple(ignored)), filled)

    def _open(self, part: TableRule, file: File, advance: OnProgress) -> AbstractContextManager[SourceTable]:
        wanted = [
            *(name for names in _needed(part) for name in names),
            *(self.table.columns.keys() - part.columns.keys()),
        ]
        return self.files.open(file, list(dict.fromkeys(map(source_column, wanted))), advance)

    def _rules(self, part: TableRule, file: File, header: Header) -> Rules:
        """In the file's order, since the last column is the one that truncation would damage."""
        require(
            self.files.name_of(file), header, _needed(part), [name for lookup in part.lookups for name in lookup.take]
        )
        # A column that already has the contract's name needs no rule.
        named = {
            name: ColumnRule.model_validate(name) for name in self.table.columns if source_column(name) in header.found
        }
        rules = {name: rule for name, rule in (named | part.columns).items() if rule.value != ""}
        places = {
            name: max((header.found.get(source_column(each), -1) for each in rule.source), default=-1)
            for name, rule in rules.items()
        }
        return {name: rules[name] for name in sorted(rules, key=places.__getitem__)}

    def _batches(self, calendar: DateContext, advance: OnProgress) -> Generator[pl.DataFrame]:
        before, amendments, key = 0, self.amendments, self.table.key
        for part, files in self.parts:
            lookups = [read_lookup(self.files, lookup, calendar, self.remarks) for lookup in part.lookups]
            for file in files:
                batches = self._read(part, file, lookups, calendar, advance)
                for batch in _with_lines_joined(batches, self.files.name_of(file)) if part.join_lines_by else batches:
                    if amendments is not None and key in batch:
                        given = clean_cells(batch[key], self.table.columns[key])
                        amendments = amendments.filter(~pl.col(key).is_in(given.implode()))
                    yield batch.with_columns(numbered_from(before))
                before += len(self.files.names_of(file))
        if amendments is not None and amendments.height:
            for remark, count in amendments["remark"].value_counts().rows():
                self.remarks[remark] += count
            lines = pl.int_range(pl.len()) + LINES_PER_FILE // 2  # past any line of the first file
            yield amendments.drop("remark").with_columns(line=lines, parse_error=pl.lit(None, pl.String))

    def _read(
        self, part: TableRule, file: File, lookups: Sequence[pl.DataFrame], calendar: DateContext, advance: OnProgress
    ) -> Iterator[pl.DataFrame]:
        with self._open(part, file, advance) as sheet:
            rules, start = self._rules(part, file, sheet.header), 0
            for cells in sheet.batches:
                for lookup, found in zip(part.lookups, lookups, strict=True):
                    cells = looked_up(cells, lookup, found)
                taken = is_taken(cells, part) | cells["parse_error"].is_not_null()  # no filter can be trusted on those
                self.files.mark(file, start, taken)
                start, cells = start + cells.height, cells.filter(taken)
                if part.remark:
                    self.remarks[part.remark] += cells.height
                if cells.height:
                    made = [self._make(file, cells, name, rule, calendar) for name, rule in rules.items()]
                    made += [columns.text_of(cells, part.join_lines_by).alias("place")] if part.join_lines_by else []
                    yield cells.select("line", "parse_error", pl.col("^unterminated$"), *made)

    def _make(self, file: File, cells: pl.DataFrame, name: str, rule: ColumnRule, calendar: DateContext) -> pl.Series:
        try:
            return columns.make(cells, rule, self.table.columns[name], calendar).alias(name)
        except pl.exceptions.PolarsError as error:  # its message would quote the cells
            raise Refusal(
                f"{self.files.name_of(file)}: the mapping's rule for {name} fails on a row "
                f"from line {cells['line'][0] % LINES_PER_FILE} on ({type(error).__name__}). "
                "SQL gets text: use TRY_CAST for a number and DATE for a date."
            ) from None


def _needed(part: TableRule) -> list[list[str]]:
    keys = [ours for lookup in part.lookups for ours, _ in lookup.keys]
    return [
        *([name] for name in (*keys, *filtered_by(part), part.join_lines_by) if name),
        *(each for rule in part.columns.values() for each in columns.needs(rule)),
    ]


def _with_lines_joined(batches: Iterator[pl.DataFrame], file: str) -> Iterator[pl.DataFrame]:
    """Make one row of each note's neighbouring rows. The last note of a batch may go on in the next."""

    def joined(rows: pl.DataFrame) -> pl.DataFrame:
        note = pl.struct("id", "parse_error", pl.when(pl.col("id").is_null()).then("line"), pl.col("^recorded_at$"))
        in_order = rows.sort(pl.col("place").cast(pl.Float64, strict=False), "line")
        notes = in_order.group_by(note.alias("note")).agg(
            pl.exclude("text").first(), pl.col("text").cast(pl.String).str.join("\n")
        )
        return notes.drop("note", "place").sort("line")

    held = None
    for batch in batches:
        if not {"id", "text"} <= set(batch.columns):
            raise Refusal(f"{file}: join_lines_by needs the notes' id and text.")
        batch = pl.concat([batch] if held is None else [held, batch], how="diagonal_relaxed")
        is_last = batch["id"].eq_missing(batch["id"][-1])
        held = batch.filter(is_last)
        yield joined(batch.filter(~is_last))
    if held is not None:
        yield joined(held)
