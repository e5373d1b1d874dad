"""A simulated trust's extract: its tables, its earlier states, and its files."""

import json
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from pathlib import Path
from typing import Literal, get_args

import polars as pl

from mhmodels.simulate.course import IllnessCourse
from mhmodels.simulate.entry import SOURCES
from mhmodels.simulate.patients import patient_ids
from mhmodels.simulate.true_risk import true_risk

FileFormat = Literal["csv", "parquet"]
_GONE_AT = pl.col("^(died|left)_at$")


@dataclass(frozen=True, eq=False)
class Trust:
    tables: dict[str, pl.DataFrame] = field(repr=False)
    as_of: date
    _course: IllnessCourse = field(repr=False)
    _widowed_at: pl.Series = field(repr=False)  # by patient
    since: date | None = None  # set on a delta

    def as_it_stood(self, day: date) -> Trust:
        """The extract that would have been taken at the start of `day`."""
        start = self._start_of(day)
        tables = {
            name: rows.filter(pl.col("registered_at" if name == "patients" else "recorded_at") < start)
            for name, rows in self.tables.items()
        }
        tables["patients"] = tables["patients"].with_columns(
            pl.when(start > _GONE_AT).then(_GONE_AT),
            marital_status=pl.when(self._is_widowed_from(start)).then(pl.lit("married")).otherwise("marital_status"),
        )
        earlier = replace(self, tables=tables, as_of=day)
        return earlier if self.since is None else earlier.delta(self.since)

    def delta(self, since: date) -> Trust:
        """What brings `as_it_stood(since)` up to this extract."""
        start = self._start_of(since)
        is_changed = (pl.max_horizontal("registered_at", _GONE_AT) >= start) | self._is_widowed_from(start)
        tables = {
            name: rows.filter(is_changed if name == "patients" else pl.col("recorded_at") >= start)
            for name, rows in self.tables.items()
        }
        return replace(self, tables=tables, since=since)

    def snapshot(self) -> Trust:
        """The extract of a system that overwrites its rows: each has its last values, and its first `recorded_at`."""
        first_recorded = pl.col("recorded_at").min().over("id")
        tables = {
            name: rows.with_columns(first_recorded).unique("id", keep="last", maintain_order=True)
            for name, rows in self.tables.items()
            if name != "patients"
        }
        return replace(self, tables=self.tables | tables)

    def true_risk(self) -> pl.DataFrame:
        """patient_id, week and true_risk: the chance, given the hidden state before that Monday, of an onset in that
        week or the next three. It covers every scored patient-week up to the cut-off; for a delta, those after `since`.
        """
        origin = self._course.timeline.origin
        first = 0 if self.since is None else (self.since - origin).days // 7 + 1
        risks = true_risk(self._course, range(first, (self.as_of - origin).days // 7 + 1))
        return risks.select(
            patient_id=patient_ids(len(self._course.cohort)).gather(risks["patient"]),
            week=pl.lit(origin) + pl.duration(weeks="week"),
            true_risk="true_risk",
        )

    def write(self, folder: Path | str, *, file_format: FileFormat = "csv", true_risk: bool = False) -> None:
        """Writes a file per table, then the manifest, which marks the extract as whole.

        An earlier simulated extract in the folder is replaced. Any other extract raises FileExistsError.
        """
        if file_format not in get_args(FileFormat):
            raise ValueError(f"file_format must be csv or parquet, not {file_format!r}")
        folder = Path(folder)
        manifest, truth = folder / "manifest.json", folder / "truth" / "true_risk.parquet"
        earlier = [folder / f"{name}.{suffix}" for name in ("patients", *SOURCES) for suffix in get_args(FileFormat)]
        if any(path.exists() for path in [manifest, *earlier]) and not _is_simulated(manifest):
            raise FileExistsError(f"{folder} holds an extract that is not marked as simulated: choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
        for path in manifest, truth, *earlier:
            path.unlink(missing_ok=True)

        for name, rows in self.tables.items():
            if file_format == "parquet":
                rows.write_parquet(folder / f"{name}.parquet")
            else:
                yes_no = pl.col(pl.Boolean).replace_strict({True: "yes", False: "no"}, return_dtype=pl.String)
                rows.with_columns(yes_no).write_csv(folder / f"{name}.csv", datetime_format="%Y-%m-%d %H:%M:%S")
        if true_risk:
            truth.parent.mkdir(exist_ok=True)
            self.true_risk().write_parquet(truth)
        fields = {"as_of": self.as_of.isoformat(), "delta": self.since is not None, "simulated": True}
        manifest.write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")

    def _is_widowed_from(self, start: datetime) -> pl.Expr:
        is_later = self._widowed_at.is_between(start, datetime.combine(self.as_of, time()), closed="left")
        return pl.col("patient_id").is_in(patient_ids(len(is_later)).filter(is_later).implode())

    def _start_of(self, day: date) -> datetime:
        if day > self.as_of:
            raise ValueError(f"{day} is after this extract's cut-off, {self.as_of}")
        if self.since is not None and day < self.since:
            raise ValueError(f"{day} is before this delta's start, {self.since}")
        return datetime.combine(day, time())


def _is_simulated(manifest: Path) -> bool:
    try:
        fields = json.loads(manifest.read_bytes())
    except OSError, ValueError:
        return False
    return isinstance(fields, dict) and fields.get("simulated") is True
