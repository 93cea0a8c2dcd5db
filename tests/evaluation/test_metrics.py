import numpy as np
import pytest
import scoringrules
from scipy import integrate, stats

from mnam.evaluation.metrics import Scorer, over_folds
from mnam.families.distribution import Mixture


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("point", [False, True])
def test_metrics_match_scipy_and_scoringrules(point, is_weighted):
    rng = np.random.default_rng(0)
    p, m, s = rng.dirichlet(np.ones(3), 60), rng.normal(size=(60, 3)), rng.uniform(0.2, 1, (60, 3))
    y, w = rng.normal(0.3, 1.5, 60), rng.uniform(0, 3, 60) ** 2 if is_weighted else np.ones(60)
    scorer = Scorer(y, w if is_weighted else None, point)
    for rows in (slice(0, 25), slice(25, 60)):
        scorer.add(Mixture(p[rows], m[rows], s[rows]))

    mean = (p * m).sum(axis=1)
    density, pit = ((p * f(y[:, None], m, s)).sum(axis=1) for f in (stats.norm.pdf, stats.norm.cdf))
    per_row = {
        "mae": abs(mean - y),
        "mode_mae": (p * abs(m - y[:, None])).sum(axis=1),
        "nll": -np.log(density),
        "likelihood": density,
        "crps": scoringrules.crps_mixnorm(y, m, s, p),
        "coverage90": abs(pit - 0.5) <= 0.45,
    }
    expected = {name: np.average(values, weights=w) for name, values in per_row.items()}
    expected["rmse"] = np.average((mean - y) ** 2, weights=w) ** 0.5
    grid = np.linspace(-8, 8, 4001)[:, None]
    cdfs = grid >= mean if point else (p * stats.norm.cdf(grid[..., None], m, s)).sum(axis=2)
    emd = integrate.trapezoid(abs((1.0 * cdfs - (grid >= y)) @ w / w.sum()), grid[:, 0])
    found = scorer.summary()
    assert found.pop("emd") == pytest.approx(emd, abs=0.01)
    assert found == pytest.approx(expected, rel=1e-5)


def test_folds_are_summed_up_and_what_does_not_apply_is_none():
    summary = over_folds([{"mae": 1.0, "concurvity": None}, {"mae": 3.0, "concurvity": 0.5}])
    assert summary["mae"] == {"mean": 2, "std": pytest.approx(2**0.5), "folds": [1, 3]}
    assert summary["concurvity"] is None and over_folds([{"mae": 1.0}])["mae"]["std"] == 0
