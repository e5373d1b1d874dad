"""The schema of a mapping file."""

import codecs
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from mhmodels.core import Refusal
from mhmodels.sources.contract import TABLES, Category, normalise_name
from mhmodels.sources.readers.yaml_file import read_yaml

SHIPPED = Path(__file__).parents[1] / "formats"
IGNORE = "ignore"


def _listed(given: Any) -> Any:
    return given if isinstance(given, list) else [given]


def _is_sql(text: str) -> str:
    try:
        pl.sql_expr(text)
    except pl.exceptions.PolarsError as error:
        raise ValueError(str(error).partition("\n")[0]) from None
    return text


def _is_encoding(name: str) -> str:
    try:
        b" ".decode(name, "ignore")
    except LookupError:
        raise ValueError(f"{name} is not the name of an encoding") from None
    return codecs.lookup(name).name


Names = Annotated[list[str], BeforeValidator(_listed)]
Sql = Annotated[str, AfterValidator(_is_sql)]
Encoding = Annotated[str, AfterValidator(_is_encoding)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ColumnRule(_Strict):
    source: Names = Field([], alias="from")  # the first that is not empty
    join: Names = []
    value: str | None = None
    sql: Sql | None = None
    time: str | None = None
    values: dict[str, str] | None = None
    otherwise: str | None = None
    prefix: str = ""
    days_earlier: Sql | None = None

    @model_validator(mode="before")
    @classmethod
    def _short_form(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"value": ""} if given == IGNORE else {"from": given}

    @model_validator(mode="after")
    def _one_source(self) -> ColumnRule:
        if sum([bool(self.source), bool(self.join), self.value is not None, bool(self.sql)]) != 1:
            raise ValueError("give one of from, join, value and sql")
        return self


class _Reads(_Strict):
    file: str
    optional: bool = False
    where: dict[str, Names] = {}
    where_not: dict[str, Names] = {}


class Lookup(_Reads):
    match: Names  # columns of that name in both files, or OURS=THEIRS
    take: Names
    first_by: str | None = None
    last_by: str | None = None

    @property
    def keys(self) -> list[tuple[str, str]]:
        return [(pair.split("=")[0].strip(), pair.split("=")[-1].strip()) for pair in self.match]


class TableRule(_Reads):
    """How to read some of one table's rows from a file."""

    lookups: Annotated[list[Lookup], BeforeValidator(_listed)] = []
    columns: dict[str, ColumnRule] = {}
    confirm_recorded_at: bool = False
    join_lines_by: str | None = None  # the column that numbers the rows into which a note is split
    remark: str | None = None  # the load report gives it, with the number of these rows


class MappingFile(_Strict):
    format: str | None = None
    encoding: Encoding | None = None
    empty: Names = []
    mental_health_only: bool = False
    mental_health_care_sites: Names = []
    tables: dict[str, Annotated[list[TableRule], BeforeValidator(_listed), Field(max_length=50)]] = {}

    @model_validator(mode="after")
    def _fits_the_contract(self) -> MappingFile:
        known = {table.name: table.columns for table in TABLES}
        for table, parts in self.tables.items():
            if table not in known:
                raise ValueError(f"there is no table {table}. The tables are {', '.join(known)}")
            if table != "notes" and any(part.join_lines_by for part in parts):
                raise ValueError("join_lines_by is for notes alone")
            for name, rule in (pair for part in parts for pair in part.columns.items()):
                if name not in known[table]:
                    raise ValueError(f"{table} has no column {name}. Its columns are {', '.join(known[table])}")
                if isinstance(column := known[table][name], Category):
                    allowed = {"", "null", *map(normalise_name, column.values.split())}
                    for given in (*(rule.values or {}).values(), rule.otherwise or "", rule.value or ""):
                        if normalise_name(given) not in allowed:
                            raise ValueError(f"{table}.{name} has no category {given}. It has {column.values}")
        return self

    def over(self, other: MappingFile) -> MappingFile:
        given = {name: getattr(self, name) for name in self.model_fields_set}
        return other.model_copy(update=given | {"tables": other.tables | self.tables})


def find_mapping(given: Path) -> Path:
    """The path of a mapping, given a file or the name of one that is shipped."""
    for file in given, SHIPPED / f"{given.name}.yml":
        if file.is_file():
            return file
    raise Refusal(f"The mapping {given} is not a file. `mhmodels inspect EXTRACT` writes one to start from.")


def read_mapping(file: Path) -> MappingFile:
    return read_yaml(file, MappingFile, "mapping")
