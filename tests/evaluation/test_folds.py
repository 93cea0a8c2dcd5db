from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from mnam.columns.prepare import prepare
from mnam.config.plain import from_plain
from mnam.config.settings import DataSettings, RunSettings
from mnam.evaluation.folds import Fold, run_fold
from mnam.evaluation.results import Results
from mnam.explain.curves import explain

SPLIT = np.arange(160), np.arange(160, 240)


def tiny(**given):
    return from_plain(RunSettings, {"members": 2, "steps": 20, "k": 2, "spare_modes": 1, **given})


@pytest.fixture
def table(make_houses):
    return prepare(make_houses().round({"price": 0}), DataSettings(target="price"))


@pytest.mark.parametrize("model", ["mnam", "nam", "linear"])
def test_a_folds_test_rows_teach_it_nothing(table, model):
    settings, data = tiny(model={"name": model}, above=300), table.dataset
    features, target = data.features.copy(), data.target.copy()
    target[160:], features.loc[239, "size"] = 1e4 * target[160:] + 0.25, 1e9
    spoilt = replace(table, dataset=replace(data, features=features, target=target))
    before, after = (run_fold(own, SPLIT, settings).predictions for own in (table, spoilt))
    columns = [name for name in before if not name.startswith("posterior")]
    assert_frame_equal(before[columns][:-1], after[columns][:-1], check_exact=True)


def test_held_out_concurvity_is_that_of_the_explanations(table):
    fold, test = run_fold(table, SPLIT, tiny(family={"name": "gaussian"})), table.dataset.take(SPLIT[1])
    served, expected = fold.model.distribution(test.features).posterior(test.target), 0
    for mode, parts in explain(fold.model, test.features).query("term != 'intercept'").groupby("mode"):
        terms = parts.pivot(index="term", columns="row", values="mean").to_numpy()
        pairs = [np.cov(a, b, aweights=served[:, mode]) for a, b in combinations(terms, 2)]
        expected += served[:, mode].mean() * np.mean(
            [abs(c[0, 1]) / (c[0, 0] * c[1, 1]) ** 0.5 for c in pairs]
        )
    assert fold.facts["metrics"]["glassbox"]["concurvity"] == pytest.approx(expected, rel=1e-3)


def test_folds_with_different_numbers_of_modes_share_one_table(table):
    frames = [
        pd.DataFrame({"mode0_prob": 1.0}, [2]),
        pd.DataFrame({"mode0_prob": 0.4, "mode1_prob": 0.6}, [0]),
    ]
    found = Results("evaluate", tiny(), table, [], [Fold({}, f, f) for f in frames], None).predictions()
    assert len(found) == 240 and found.iloc[1, 1:].isna().all()
    assert found.loc[[0, 2], ["fold", "mode0_prob", "mode1_prob"]].to_numpy().tolist() == [
        [1, 0.4, 0.6],
        [0, 1, 0],
    ]
    assert found["y"][2] == table.dataset.target[2]
