import numpy as np
import pytest
import scoringrules
from scipy import integrate, special, stats

from mnam.evaluation.metrics import Scorer, deviance_power, over_folds
from mnam.families.distribution import Distribution


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("point", [False, True])
def test_metrics_match_scipy_and_scoringrules(point, is_weighted):
    rng = np.random.default_rng(0)
    p, m, s = rng.dirichlet(np.ones(3), 60), rng.normal(size=(60, 3)), rng.uniform(0.2, 1, (60, 3))
    y, w = rng.normal(0.3, 1.5, 60), rng.uniform(0, 3, 60) ** 2 if is_weighted else np.ones(60)
    scorer = Scorer(y, w if is_weighted else None, point)
    for rows in (slice(0, 25), slice(25, 60)):
        scorer.add(Distribution.of_gaussians(p[rows], m[rows], s[rows]))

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
    expected["balance"] = (w @ mean) / (w @ y)
    grid = np.linspace(-8, 8, 4001)[:, None]
    cdfs = grid >= mean if point else (p * stats.norm.cdf(grid[..., None], m, s)).sum(axis=2)
    emd = integrate.trapezoid(abs((1.0 * cdfs - (grid >= y)) @ w / w.sum()), grid[:, 0])
    found = scorer.summary()
    assert found.pop("deviance") is None
    assert found.pop("emd") == pytest.approx(emd, abs=0.01)
    assert found == pytest.approx(expected, rel=1e-5)


def test_folds_are_summed_up_and_what_does_not_apply_is_none():
    summary = over_folds([{"mae": 1.0, "concurvity": None}, {"mae": 3.0, "concurvity": 0.5}])
    assert summary["mae"] == {"mean": 2, "std": pytest.approx(2**0.5), "folds": [1, 3]}
    assert summary["concurvity"] is None and over_folds([{"mae": 1.0}])["mae"]["std"] == 0


@pytest.mark.parametrize(
    ("power", "unit_deviance"),
    [
        (1.0, lambda y, m: 2 * (special.xlogy(y, y / m) - y + m)),
        (1.5, lambda y, m: 4 * (y**0.5 - m**0.5) ** 2 / m**0.5),
        (2.0, lambda y, m: 2 * (np.log(m / y) + y / m - 1)),
    ],
)
def test_balance_and_deviance_follow_their_formulas(power, unit_deviance):
    y, m, w = np.array([[power // 2, 2, 7], [0.5, 3, 4], [3, 1, 2]])
    scorer = Scorer(y, w, False, power)
    scorer.add(Distribution.of_gaussians(1.0, m[:, None], 1.0))
    found = scorer.summary()
    assert found["balance"] == pytest.approx((w @ m) / (w @ y))
    assert found["deviance"] == pytest.approx(np.average(unit_deviance(y, m), weights=w))


@pytest.mark.parametrize(
    ("family", "target", "power"),
    [
        ("gaussian", [1.0, 2], None),
        ("poisson", [0.0, 2], 1),
        ("negative_binomial", [1.0, 5000], 1),
        ("lognormal", [1.0, 2], 1),
        ("lognormal", [0.5, 2], 2),
        ("lognormal", [0.0, 2.5], 1.5),
    ],
)
def test_the_deviance_goes_by_the_link_and_the_kind_of_target(family, target, power, families):
    assert deviance_power(families[family](), np.array(target)) == power


def test_a_total_of_zero_has_no_balance():
    scorer = Scorer(np.array([-1.0, 1.0]), None, False)
    scorer.add(Distribution.of_gaussians(1.0, np.ones((2, 1)), 1.0))
    assert scorer.summary()["balance"] is None
