"""The schema of a mapping file. Every value in it is text, so that `01` and `No` stay as they are written."""

import codecs
from pathlib import Path
from typing import Annotated, Any

import polars as pl
import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from mhmodels.core import Refusal
from mhmodels.sources.contract import TABLES, Category, normalise_name
from mhmodels.sources.readers import limits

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


class _Loader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Refuse a duplicate key, of which YAML's loader would silently keep the last."""
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def find_mapping(given: Path) -> Path:
    """The path of a mapping, given a file or the name of one that is shipped."""
    for file in given, SHIPPED / f"{given.name}.yml":
        if file.is_file():
            return file
    raise Refusal(f"The mapping {given} is not a file. `mhmodels inspect EXTRACT` writes one to start from.")


def _check_shape(file: Path, content: bytes) -> None:
    depth = aliases = 0
    for event in yaml.parse(content, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > limits.NESTING or aliases > limits.ALIASES:
            raise Refusal(
                f"{file.name} is past a mapping's limit of {limits.NESTING} levels or {limits.ALIASES} aliases."
            )


def read_mapping(file: Path) -> MappingFile:
    if file.stat().st_size > limits.MB:
        raise Refusal(f"{file.name} is larger than 1 MB, the limit for a mapping.")
    try:
        content = file.read_bytes()
        _check_shape(file, content)
        return MappingFile.model_validate(yaml.load(content, _Loader) or {})
    except yaml.MarkedYAMLError as error:
        raise Refusal(
            f"{file.name}, line {error.problem_mark.line + 1 if error.problem_mark else 1}: {error.problem}."
        ) from None
    except yaml.YAMLError:
        raise Refusal(f"{file.name} is not YAML in UTF-8 or UTF-16.") from None
    except ValidationError as error:
        faults = (
            ".".join(str(part) for part in fault["loc"] if part != 0)
            + ": " * bool(fault["loc"])
            + (
                "a mapping has no such setting"
                if fault["type"] == "extra_forbidden"
                else fault["msg"].removeprefix("Value error, ")
            )
            for fault in error.errors()[:5]
        )
        raise Refusal(f"{file.name}: {'; '.join(faults)}.") from None
