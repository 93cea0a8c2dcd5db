"""Small tables and quick fits that many tests share."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("mnam", derandomize=True, database=None, deadline=None, max_examples=30)
settings.load_profile("mnam")


@pytest.fixture(scope="session")
def make_houses():
    """Numbers with and without gaps, labels, a boolean and dates. A garden adds a second mode."""

    def make(rows=240, seed=0):
        rng = np.random.default_rng(seed)
        size, garden = rng.uniform(30, 200, rows), rng.random(rows) < 0.4
        town = rng.choice(["Ayr", "Bath", "=Cork", None], rows, p=[0.4, 0.3, 0.2, 0.1])
        hours = rng.integers(0, 3 * 365 * 24, rows)
        return pd.DataFrame(
            {
                "size": size,
                "age": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(0, 9, rows)),
                "town": town,
                "garden": garden,
                "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(hours, unit="h"),
                "price": rng.normal(2 * size + 40 * (town == "Bath") + 300 * garden * (size > 80), 10),
            }
        )

    return make


@pytest.fixture(scope="session")
def make_estimator():
    from mnam import MNAMRegressor

    tiny = {"members": 2, "steps": 20, "k": 2, "spare_modes": 1}
    return lambda **given: MNAMRegressor(**tiny | given)


@pytest.fixture(scope="session")
def house_model(make_houses, make_estimator):
    """A fitted estimator with two Gaussian modes. Tests must not change it."""
    houses = make_houses()
    return make_estimator(steps=60, family="gaussian").fit(houses.drop(columns="price"), houses["price"])


@pytest.fixture(scope="session")
def new_houses(make_houses):
    """Rows to predict. The first four have an unseen level, a new gap, a size and a date out of range."""
    houses = make_houses(40, seed=1).drop(columns="price")
    houses.loc[0, "town"], houses.loc[1, "size"], houses.loc[2, "size"] = "Derby", np.nan, 1e6
    houses.loc[3, "sold"] = pd.Timestamp("2031-05-06 07:30")
    return houses


@pytest.fixture(scope="session")
def families():
    """Every family by name, with the manual's example of a user's own, which `my_family.Gamma` then names."""
    from mnam.families.catalogue import FAMILIES

    spec = spec_from_file_location("my_family", Path(__file__).parents[1] / "examples/own_parts/my_family.py")
    sys.modules["my_family"] = example = module_from_spec(spec)
    spec.loader.exec_module(example)
    return FAMILIES | {"gamma": example.Gamma}


@pytest.fixture(scope="session")
def make_claims():
    """Policies with a target for each family, whose mean rises with x and is 1.5 times as large in the north.

    With `exposed` there is a column of years, and the mean is in proportion to it. `zeros` is the share of
    amounts that are zero over one year.
    """

    def make(family, rows=300, seed=0, exposed=False, zeros=0.0):
        rng = np.random.default_rng(seed)
        x, region = rng.uniform(-1, 1, rows), rng.choice(["north", "south"], rows)
        years = rng.uniform(0.2, 2, rows) if exposed else np.ones(rows)
        mean = 3 * np.exp(x) * np.where(region == "north", 1.5, 1) * years
        y = {
            "gaussian": rng.normal(mean, years**0.5),
            "lognormal": mean * rng.lognormal(-0.08, 0.4, rows),
            "poisson": rng.poisson(mean),
            "negative_binomial": rng.poisson(mean * rng.gamma(4, 1 / 4, rows)),
            "gamma": mean * rng.gamma(6, 1 / 6, rows),
        }[family]
        y = y * (rng.random(rows) > zeros**years) / (1 - zeros**years)
        features = pd.DataFrame({"x": x, "region": region} | ({"years": years} if exposed else {}))
        return features, pd.Series(y, name="claims"), mean

    return make


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run a verb in a scratch folder, with tiny settings. Gives its output, or its one error line."""
    from mnam.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(verb, *arguments, fails=False):
        tiny = {"members": 2, "steps": 20, "folds": 2, "k": 2, "spare_modes": 1, "report": "false"}
        given = {argument.partition("=")[0] for argument in arguments}
        rest = [f"{key}={value}" for key, value in tiny.items() if key not in given and verb != "predict"]
        capsys.readouterr()
        status = main([verb, *arguments, *rest])
        printed = capsys.readouterr()
        assert bool(status) == fails, printed.err
        if fails:
            assert printed.err.startswith("mnam: ") and printed.err.count("\n") == 1, printed.err
        return printed.err if fails else printed.out

    return run
