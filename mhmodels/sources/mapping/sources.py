"""A table read through a mapping. It looks to the loader like one file with the contract's columns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import polars as pl

from mhmodels.core import Refusal
from mhmodels.sources.contract import ColumnKind, Table, normalise_name
from mhmodels.sources.mapping import columns
from mhmodels.sources.mapping.columns import source_column
from mhmodels.sources.mapping.files import File, Files, names_of, numbered_from
from mhmodels.sources.mapping.schema import ColumnRule, Lookup, TableRule
from mhmodels.sources.parsing import times
from mhmodels.sources.parsing.cells import DateContext
from mhmodels.sources.readers.table import Header, OnProgress, Origin, SourceTable


@dataclass
class MappedSource:
    table: Table
    files: Files
    parts: Sequence[tuple[TableRule, File]]
    remarks: Counter[str] = field(default_factory=Counter)

    @property
    def origin(self) -> Origin:
        return Origin(tuple(name for _, file in self.parts for name in names_of(file)))

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for _, file in self.parts if hasattr(file, "stat"))

    @property
    def is_recorded_at_confirmed(self) -> bool:
        return any(part.confirm_recorded_at for part, _ in self.parts)

    @contextmanager
    def open(self, calendar: DateContext, advance: OnProgress) -> Iterator[SourceTable]:
        with ExitStack() as stack:
            readers = []
            for part, file in self.parts:
                wanted = [
                    *map(source_column, _all_needed(part)),
                    *map(source_column, self.table.columns.keys() - part.columns.keys()),
                ]
                sheet = stack.enter_context(self.files.open(file, list(dict.fromkeys(wanted)), advance))
                readers.append(_RuleReader(self, part, file, sheet, calendar))
            found = list(dict.fromkeys(name for reader in readers for name in reader.rules))
            used = {normalise_name(name) for reader in readers for name in reader.sheet.header.found}
            ignored = [
                name for reader in readers for name in reader.sheet.header.ignored if normalise_name(name) not in used
            ]
            header = Header(found, self.table.columns, readers[0].sheet.header.line, tuple(dict.fromkeys(ignored)))
            yield SourceTable(header, _batches(readers, found))


def _batches(readers: Sequence[_RuleReader], found: Sequence[str]) -> Iterator[pl.DataFrame]:
    before = 0
    for reader in readers:
        absent = {name: pl.lit(None, pl.String) for name in found if name not in reader.rules}
        yield from (batch.with_columns(numbered_from(before), **absent) for batch in reader.batches())
        before += len(names_of(reader.file))


def _filtered(reads: TableRule | Lookup) -> list[str]:
    return [*reads.where, *reads.where_not]


def _needed(part: TableRule) -> list[list[str]]:
    keys = [ours for lookup in part.lookups for ours, _ in lookup.keys]
    return [
        *([name] for name in (*keys, *_filtered(part))),
        *(each for rule in part.columns.values() for each in columns.needs(rule)),
    ]


def _all_needed(part: TableRule) -> list[str]:
    return [name for names in _needed(part) for name in names]


def _is_taken(cells: pl.DataFrame, reads: TableRule | Lookup) -> pl.Series:
    taken = pl.repeat(True, cells.height, eager=True)
    for conditions, wanted in (reads.where, True), (reads.where_not, False):
        for name, values in conditions.items():
            taken &= columns.among(cells, name, values) == wanted
    return taken


def _require(file: File, header: Header, needed: Iterable[Sequence[str]], also: Iterable[str] = ()) -> None:
    there = {*header.found, *map(source_column, also)}
    for names in needed:
        if there.isdisjoint(map(source_column, names)):
            raise Refusal(
                f"{file.name}, line {header.line}: the header has no column {' or '.join(names)}, "
                "which the mapping names."
            )


class _RuleReader:
    def __init__(
        self, source: MappedSource, part: TableRule, file: File, sheet: SourceTable, calendar: DateContext
    ) -> None:
        self._source, self._part, self.file, self.sheet, self._calendar = source, part, file, sheet, calendar
        _require(file, sheet.header, _needed(part), [name for lookup in part.lookups for name in lookup.take])
        # A column that already has the contract's name needs no rule.
        named = {
            name: ColumnRule.model_validate(name)
            for name in source.table.columns
            if source_column(name) in sheet.header.found
        }
        rules = {name: rule for name, rule in (named | part.columns).items() if rule.value != ""}
        # In the file's order, since the last column is the one that truncation would damage.
        places = {
            name: max((sheet.header.found.get(source_column(each), -1) for each in rule.source), default=-1)
            for name, rule in rules.items()
        }
        self.rules = {name: rules[name] for name in sorted(rules, key=places.__getitem__)}

    def batches(self) -> Iterator[pl.DataFrame]:
        part, source, start = self._part, self._source, 0
        lookups = [(lookup, self._read(lookup)) for lookup in part.lookups]
        for cells in self.sheet.batches:
            for lookup, found in lookups:
                keys = [columns.text_of(cells, ours) for ours, _ in lookup.keys]
                matched = pl.DataFrame([key.alias(name) for key, name in zip(keys, found.columns, strict=False)])
                matched = matched.join(found, on=matched.columns, how="left", maintain_order="left").drop(
                    matched.columns
                )
                cells = cells.with_columns(matched)
            taken = _is_taken(cells, part) | cells["parse_error"].is_not_null()  # no filter can be trusted on those
            source.files.mark(self.file, start, taken)
            start, cells = start + cells.height, cells.filter(taken)
            if part.remark:
                source.remarks[part.remark] += cells.height
            if cells.height:
                yield cells.select("line", "parse_error", pl.col("^unterminated$"), *self._made(cells))

    def _made(self, cells: pl.DataFrame) -> Iterator[pl.Series]:
        for name, rule in self.rules.items():
            try:
                yield columns.make(cells, rule, self._source.table.columns[name], self._calendar).alias(name)
            except pl.exceptions.PolarsError as error:  # its message would quote the cells
                raise Refusal(
                    f"{self.file.name}: the mapping's rule for {name} fails on a row from line {cells['line'][0]} on "
                    f"({type(error).__name__}). SQL gets text: use TRY_CAST for a number and DATE for a date."
                ) from None

    def _read(self, lookup: Lookup) -> pl.DataFrame:
        """Read a lookup table: its keys and then the columns that it takes, with one row for each key."""
        order, keys = lookup.first_by or lookup.last_by, [theirs for _, theirs in lookup.keys]
        needed, files, kept = [*keys, *lookup.take, *_filtered(lookup), *filter(None, [order])], self._source.files, []
        names = [*(f"key {at}" for at in range(len(keys))), *map(source_column, lookup.take)]
        for file in files.named(lookup.file, optional=lookup.optional):
            with files.open(file, list(dict.fromkeys(map(source_column, needed))), lambda _: None) as sheet:
                _require(file, sheet.header, ([name] for name in needed))
                for cells in sheet.batches:
                    cells = cells.filter(_is_taken(cells, lookup), pl.col("parse_error").is_null())
                    texts = (columns.text_of(cells, name) for name in (*keys, *lookup.take))
                    frame = pl.DataFrame(dict(zip(names, texts, strict=True)))
                    if order:
                        latest_year = self._calendar.latest_year(ColumnKind.TIME)
                        frame = frame.with_columns(
                            at=times.read_times(columns.text_of(cells, order), self._calendar.zone, latest_year)
                        )
                    kept.append(frame)
        found = (
            pl.concat(kept).drop_nulls(names[: len(keys)])
            if kept
            else pl.DataFrame(schema=dict.fromkeys(names, pl.String))
        )
        if order and kept:
            found = found.sort("at", *names, descending=not lookup.first_by, nulls_last=True).drop("at")
        elif found.unique().select(names[: len(keys)]).is_duplicated().any():
            raise Refusal(
                f"{lookup.file} has differing rows for one {' and '.join(keys)}, so the mapping cannot look it up. "
                "Give the lookup first_by or last_by, with a column of dates."
            )
        return found.unique(names[: len(keys)], keep="first")
