import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from mnam.families.distribution import Distribution
from mnam.fitted.predictions import in_input_order, posterior_columns, prediction_columns


@pytest.mark.parametrize(("whole", "cuts"), [(False, [3, -1.2]), (True, [3.5, -1.5])])
def test_quantiles_and_thresholds_get_columns(whole, cuts):
    table = prediction_columns(
        Distribution.of_gaussians(1.0, [[1.0]], 2.0), [0.975, 0.5, 0.07, 0.001], [3, -1.2], whole, True
    )
    levels = {"q00.1": 0.001, "q05": 0.05, "q07": 0.07, "q50": 0.5, "q95": 0.95, "q97.5": 0.975}
    expected = {
        **{"mean": 1, "std": 2} | {name: norm.ppf(level, 1, 2) for name, level in levels.items()},
        **dict(zip(["above_3", "above_-1.2"], norm.sf(cuts, 1, 2), strict=True)),
        **{"mode0_prob": 1, "mode0_mean": 1, "mode0_std": 2},
    }
    assert list(table) == list(expected) and table.iloc[0].to_dict() == pytest.approx(expected)


def test_the_posterior_mode_is_empty_where_the_target_is_unknown():
    block = Distribution.of_gaussians(
        np.tile([0.8, 0.2], (3, 1)), np.tile([0.0, 2.0], (3, 1)), np.ones((3, 2))
    )
    table = posterior_columns(block, np.array([1.0, 9.0, np.nan]))
    assert table["posterior_mode"][:2].tolist() == [0, 1] and table.iloc[2].isna().all()
    assert table["posterior_prob"][0] == pytest.approx(0.8)


def test_dropped_rows_keep_their_line_and_an_id_never_replaces_a_result():
    table = in_input_order(pd.DataFrame({"mean": [5.0, 6.0]}, [2, 0]), 3, pd.Series([*"abc"], name="mean"))
    assert table.fillna(-1).to_dict("list") == {"row": [0, 1, 2], "id_mean": [*"abc"], "mean": [6, -1, 5]}
