"""The Medical Event Data Standard. A row that `mhmodels export meds` wrote also has its `table` and its `record`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from mhmodels.core import Refusal
from mhmodels.sources.contract import DATED_TABLES, PATIENTS
from mhmodels.sources.formats.adapter import Adapter, Spool, left_join
from mhmodels.sources.mapping.files import ROWS_PER_BATCH, numbered_from
from mhmodels.sources.mapping.reading import read_columns
from mhmodels.sources.readers.parquet import refusing_damage

# The first part of a code, as MEDS's own conversion of MIMIC-IV writes it.
ADMISSION, DISCHARGE, SEX = "HOSPITAL_ADMISSION", "HOSPITAL_DISCHARGE", "GENDER"
_ICD = r"^(?:DIAGNOSIS//)?ICD/*(9|10)(?:CM)?/+([^/]+)$"
_RECORDS = {table.name: pl.Struct(dict.fromkeys(table.columns, pl.String)) for table in (PATIENTS, *DATED_TABLES)}


def read_meds(adapter: Adapter) -> None:
    import meds

    files = adapter.files
    paths = files.take([path for path in files.paths if _is_data(files.name_of(path))])
    if not paths:
        raise Refusal(f"{files.folder} has no Parquet file under {meds.data_subdirectory}/, where MEDS keeps its rows.")
    names, spools = tuple(map(files.name_of, paths)), defaultdict[str, Spool](adapter.spool)
    subjects, held, family = [], [], pl.col("family")
    for batch in _batches(paths, names):
        for (table,), own in batch.drop_nulls("record").filter(pl.col("table").is_in([*_RECORDS])).group_by("table"):
            spools[table].add(own.select("line", pl.col("record").str.json_decode(_RECORDS[table])).unnest("record"))
        rows = batch.filter(pl.col("table").is_null()).drop("table", "record")
        rows = rows.with_columns(family=pl.col("code").str.extract("^([^/]*)").str.to_uppercase())
        if rows.height:
            is_held = family.is_in([meds.birth_code, meds.death_code, SEX, "SEX", ADMISSION, DISCHARGE])
            subjects.append(rows.select("line", "subject_id").unique("subject_id", keep="first"))
            held.append(rows.filter(is_held))
            spools["events with codes"].add(_with_diagnoses(rows.filter(~is_held)))
    for name, spool in spools.items():
        adapter.give(f"MEDS {name}", names, spool)
    if held:
        adapter.give("MEDS subjects", names, _subjects(pl.concat(subjects), pl.concat(held)))
        adapter.give("MEDS stays", names, _stays(pl.concat(held)))
    described = files.matching(meds.code_metadata_filepath, optional=True)
    codes = pl.concat(read_columns(files, described, "code! name=description"))
    adapter.name_codes(tuple(map(files.name_of, described)), codes.drop("line"))


def _is_data(name: str) -> bool:
    return name.startswith("data/") and name.endswith(".parquet")


def _batches(paths: Sequence[Path], names: Sequence[str]) -> Iterator[pl.DataFrame]:
    from flexible_schema import SchemaValidationError, TableValidationError
    from meds import DataSchema

    optional = {"numeric_value": pl.Float32, "table": pl.String, "record": pl.String}
    for number, path in enumerate(paths):
        with refusing_damage(path), pq.ParquetFile(path) as file:
            wanted = [name for name in file.schema_arrow.names if name in ("subject_id", "time", "code", *optional)]
            done = 0
            for batch in file.iter_batches(ROWS_PER_BATCH, columns=wanted):
                try:
                    rows = pl.DataFrame(DataSchema.align(pl.DataFrame(batch).to_arrow()))
                except SchemaValidationError, TableValidationError:  # their messages may quote a value
                    raise Refusal(
                        f"{names[number]} is not as MEDS has it: every row needs a whole number as its subject_id "
                        "and text as its code, and the file needs a column of timestamps called time."
                    ) from None
                yield rows.select(
                    pl.int_range(done + 1, (done := done + rows.height) + 1).alias("line"),
                    pl.col("subject_id").cast(pl.String),
                    "time",
                    "code",
                    *(
                        (pl.col(name) if name in rows else pl.lit(None)).cast(pl.String).alias(name)
                        for name in optional
                    ),
                ).with_columns(numbered_from(number))


def _with_diagnoses(rows: pl.DataFrame) -> pl.DataFrame:
    code = pl.col("code")
    return rows.with_columns(
        icd_system="icd" + code.str.extract(_ICD, 1), icd_code=code.str.extract(_ICD, 2), about=pl.lit("with no time")
    )


def _subjects(subjects: pl.DataFrame, held: pl.DataFrame) -> pl.DataFrame:
    from meds import birth_code, death_code

    family = pl.col("family")
    details = held.group_by("subject_id").agg(
        born=pl.col("time").filter(family == birth_code).min().dt.date(),
        died=pl.col("time").filter(family == death_code).min(),
        gender=pl.col("code").filter(family.is_in([SEX, "SEX"])).last().str.extract("([^/]*)$"),
    )
    return left_join(
        subjects.sort("line").unique("subject_id", keep="first", maintain_order=True), details, "subject_id"
    )


def _stays(held: pl.DataFrame) -> pl.DataFrame:
    """Each ends at the first discharge from its time on."""
    admissions, discharges = (held.filter(family=name).sort("time") for name in (ADMISSION, DISCHARGE))
    ends = discharges.drop_nulls("time").select("subject_id", "time", discharged="time")
    stays = admissions.join_asof(ends, on="time", by="subject_id", strategy="forward", check_sortedness=False)
    return stays.sort("line").with_columns(elective=pl.col("code").str.contains("(?i)elective"))
