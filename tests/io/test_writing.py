import csv

import numpy as np
import pandas as pd
import pytest

from mnam.io.writing import replacing, write_csv


def test_floats_read_back_exactly(tmp_path):
    frame = pd.DataFrame({"row": range(5), "mean": [0.1 + 0.2, -1e-300, 1e22 / 3, np.nan, -2.0]})
    write_csv(frame, tmp_path / "out.csv")
    np.testing.assert_array_equal(np.genfromtxt(tmp_path / "out.csv", delimiter=",", skip_header=1), frame)


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_formulas_stay_text(tmp_path, dtype):
    labels = ["=1+1", "+a", "-a", "@a", "-5", "007", 'é, "b"\nc', None]
    write_csv(pd.DataFrame({"=label": pd.Series(labels, dtype=dtype), "n": -1}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        first, second = zip(*csv.reader(file), strict=True)
    assert first == ("'=label", "'=1+1", "'+a", "'-a", "'@a", "-5", "007", 'é, "b"\nc', "")
    assert second == ("n", *["-1"] * 8)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(RuntimeError), replacing(path) as scratch:
        scratch.write_text("half")
        raise RuntimeError
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]
