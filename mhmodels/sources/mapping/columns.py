"""Makes one of the contract's columns from the trust's own, which are named by `source_column`."""

from collections.abc import Iterable, Mapping

import polars as pl

from mhmodels.sources.contract import Category, Column, ColumnKind, IntRange, normalise_name
from mhmodels.sources.mapping.schema import ColumnRule
from mhmodels.sources.parsing.cells import MISSING, DateContext, clean_cells

UNMAPPED = "(unmapped) "  # a prefix that makes a value unparsable, so that it is a reject
_LEADING_DATE = r"^(?:\d{4}-\d\d-\d\d|\d+/\d+/\d+)[ T]"


def source_column(name: str) -> str:
    """The internal name of a source's column. It matches the same header, and is never `line` or `parse_error`."""
    return f"_{normalise_name(name)}"


def needs(rule: ColumnRule) -> list[list[str]]:
    """The source's columns that it reads. Of each list, one is enough."""
    in_sql = [name for sql in (rule.sql, rule.days_earlier) if sql for name in pl.sql_expr(sql).meta.root_names()]
    return [names for names in (rule.source, *([name] for name in (*rule.join, rule.time, *in_sql) if name)) if names]


def text_of(cells: pl.DataFrame, name: str) -> pl.Series:
    return clean_cells(cells[source_column(name)], ColumnKind.TEXT)


def among(cells: pl.DataFrame, name: str, values: Iterable[str]) -> pl.Series:
    """Whether each cell is one of the values. An empty value stands for an empty cell."""
    given, wanted = text_of(cells, name).fill_null(""), as_code(pl.Series(list(values), dtype=pl.String))
    distinct = given.unique()
    return given.is_in(distinct.filter(as_code(distinct).is_in(wanted.implode())).implode())


def make(cells: pl.DataFrame, rule: ColumnRule, column: Column, calendar: DateContext) -> pl.Series:
    if len(rule.source) == 1 and rule.model_fields_set == {"source"}:  # whoever reads it next cleans it
        return cells[source_column(rule.source[0])]
    made = _gathered(cells, rule, column)
    if rule.values is not None or rule.otherwise is not None:
        made = _recoded(made.cast(pl.String), rule, column)
    if rule.time:
        made = _at_time(made, calendar.read(made), text_of(cells, rule.time))
    if rule.days_earlier:
        read = calendar.read(made, column)
        moved = pl.select(
            read - pl.duration(days=pl.lit(_evaluated(cells, rule.days_earlier)).cast(pl.Int64))
        ).to_series()
        made = moved.cast(pl.String).fill_null(UNMAPPED + made.cast(pl.String))
    return rule.prefix + made.cast(pl.String) if rule.prefix else made


def _gathered(cells: pl.DataFrame, rule: ColumnRule, column: Column) -> pl.Series:
    if rule.value is not None:
        return pl.repeat(rule.value, cells.height, eager=True)
    if rule.sql:
        return clean_cells(_evaluated(cells, rule.sql), column)
    if rule.join:
        parts = [text_of(cells, name) for name in rule.join]
        return pl.select(
            pl.when(parts[0].is_not_null()).then(pl.concat_str([part.fill_null("") for part in parts], separator="-"))
        ).to_series()
    found = [
        clean_cells(cells[source_column(name)], column) for name in rule.source if source_column(name) in cells.columns
    ]
    return found[0] if len(found) == 1 else pl.select(pl.coalesce(each.cast(pl.String) for each in found)).to_series()


def _evaluated(cells: pl.DataFrame, sql: str) -> pl.Series:
    expression = pl.sql_expr(sql)
    named = cells.select(
        "line", *(text_of(cells, name).alias(name) for name in set(expression.meta.root_names()) - {"line"})
    )
    return named.with_columns(expression.alias(" "))[" "]


def as_code[T: (pl.Series, pl.Expr)](cells: T) -> T:
    """Normalise codes, to match in any case and after a spreadsheet has dropped leading zeros or added a point."""
    return cells.str.strip_chars().str.to_lowercase().str.replace(r"^0*(\d+?)(?:\.0+)?$", "$1")


def _recoded(cells: pl.Series, rule: ColumnRule, column: Column) -> pl.Series:
    """Apply a rule's `values`. An unmapped value is kept if it is one of our categories, or the column is free text."""
    given: Mapping[str, str] = rule.values or {}
    codes = dict(zip(as_code(pl.Series(list(given), dtype=pl.String)), given.values(), strict=True))
    is_coded = isinstance(column, IntRange) or column in (ColumnKind.YES_NO, ColumnKind.STRICT_YES_NO)
    ours = set(map(normalise_name, column.values.split())) if isinstance(column, Category) else set()

    def recode(cell: str, code: str) -> str:
        if code in codes or not cell or (cell in MISSING and column not in (ColumnKind.KEY, ColumnKind.TEXT)):
            return codes.get(code, "")
        if rule.otherwise is not None and normalise_name(cell) not in ours:
            return rule.otherwise
        return UNMAPPED + cell if is_coded else cell

    cells = cells.fill_null("")
    distinct = cells.unique()
    return cells.replace(distinct, pl.Series(map(recode, distinct, as_code(distinct), strict=False), dtype=pl.String))


def _at_time(days: pl.Series, read: pl.Series, clocks: pl.Series) -> pl.Series:
    """Join dates to times of day. An unreadable date stays as it is, to be refused or rejected with its own cause."""
    clocks = clocks.replace(MISSING, None)
    joined = read.dt.to_string("%Y-%m-%d ") + clocks.str.replace(_LEADING_DATE, "")
    return joined.fill_null(read.cast(pl.String)).fill_null(days.cast(pl.String))
