import numpy as np
import pytest
from scipy.stats import norm

from mnam.config.settings import DataSettings
from mnam.datasets.named import GENERATORS, load_frame


@pytest.mark.parametrize("name", GENERATORS)
def test_a_generated_table_has_the_rows_asked_for_and_repeats(name):
    table = load_frame(settings := DataSettings(name, rows=200))
    assert len(table) == 200 and np.isfinite(table["y"]).all() and table.equals(load_frame(settings))


def test_the_four_curves_follow_the_papers_recipe():
    table = load_frame(DataSettings("synthetic"))
    x, y = table["x1"].to_numpy(), table["y"].to_numpy()
    curves = np.c_[np.cos(2 * x) - 4, np.sin(x / 2), np.cos(x) + 9, np.sin(4 * x) + 4]
    repeats = np.array([[48, 0, 0, 0], [0, 48, 0, 0], [16, 16, 24, 0], [8, 4, 16, 20]])
    odds = (repeats / repeats.sum(axis=1, keepdims=True))[table["x2"].astype(int)]
    density = (odds * norm.pdf(y[:, None], curves, [0.5, 0.1, 0.5, 0.1])).sum(axis=1)
    assert len(table) == 200 * 126 and -np.log(density).mean() == pytest.approx(0.62, abs=0.02)
