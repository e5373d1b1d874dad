"""The real commands against files of expected values that were made without this project."""

import polars as pl
import pytest

from mhmodels.features.catalogue import CRISIS_LABEL, features
from tests.features.comparing import KEYS, assert_same


def _read_csv(path):
    return pl.read_csv(path, infer_schema=False).with_columns(pl.col("week").str.to_date())


@pytest.mark.parametrize(
    ("folder", "cutoff", "first_week", "out"),
    [
        ("cases/edges", "2025-03-03", "2024-10-07", "features.csv"),
        ("data/mimic-iv-demo", "2020-02-17", "1990-01-01", "features.parquet"),
        ("data/colorectal-readmissions", "2002-06-03", "1990-01-01", "features.parquet"),
    ],
)
def test_features_equals_every_expected_cell(shared, warehouse, command, tmp_path, folder, cutoff, first_week, out):
    out = tmp_path / out
    for arguments in (
        ("ingest", shared / folder / "extract", "--as-of", cutoff),
        ("features", "--from", first_week, "--to", cutoff, "--out", out, "--task", "relapse"),
    ):
        done = command(warehouse, *arguments)
        assert done.returncode == 0, done.stderr
    found = _read_csv(out) if out.suffix == ".csv" else pl.read_parquet(out)
    assert found.columns == [*KEYS, CRISIS_LABEL, *features()]
    assert_same(found, _read_csv(next((shared / folder).glob("expected.csv*"))))
