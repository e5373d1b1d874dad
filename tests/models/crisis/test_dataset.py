import numpy as np
import polars as pl
import pytest

from mhmodels.models.crisis.dataset import Dataset

FRAME = pl.DataFrame({"a": [1, None, 3, 4], "b": [300, 2, None, 70_000], "c": [0.5, 1.5, 2.5, None]})
EXPECTED = np.array([[1, 300, 0.5, 9], [np.nan, 2, 1.5, 8], [3, np.nan, 2.5, 7], [4, 70_000, np.nan, 6]], np.float32)


@pytest.mark.parametrize("chosen", [slice(None), slice(1, 9), slice(None, None, 3), [3, 0], [True, False, True, True]])
@pytest.mark.parametrize("names", ["abcd", "ca", "db", "d", ""])
def test_a_frame_and_an_array_give_the_same_columns(chosen, names):
    chosen = chosen if isinstance(chosen, slice) else np.array(chosen)
    rows = Dataset(tuple("abc"), FRAME, *np.zeros((3, 4))).adding(["d"], EXPECTED[:, 3:])
    expected = EXPECTED[chosen][:, ["abcd".index(name) for name in names]]
    for each in rows, rows.for_random_access():
        np.testing.assert_array_equal(each.columns(list(names), chosen), expected, strict=True)
        np.testing.assert_array_equal(each.take(chosen).columns(list(names)), expected, strict=True)
