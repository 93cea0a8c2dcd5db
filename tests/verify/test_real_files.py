import numpy as np
import pandas as pd
import pytest

from mnam import MNAMRegressor
from mnam.cli.main import main

pytestmark = pytest.mark.verify

FILES = {
    "housing.csv": ["data.target=median_house_value"],
    "insurance.csv": ["data.target=charges"],
    "hour.csv": ["data.target=cnt", "data.drop=casual,registered"],
    "taxis.csv": ["data.target=tip", "data.drop=total"],
    "winequality-red.csv": ["data.target=quality"],
    "AirQualityUCI.csv": ["data.target=C6H6(GT)", "data.missing=-200"],
    "auto-mpg.data": ["data.target=c0", "data.header=false"],
    "ENB2012_data.xlsx": ["data.target=Y1", "data.drop=Y2"],
    "faithful.csv": ["data.target=eruptions"],
}


@pytest.mark.parametrize("name", FILES)
def test_a_real_file_beats_a_linear_model(name, real_file, scores, tmp_path):
    path = f"data.path={real_file(name)}"
    linear = scores(path, *FILES[name], "model=linear")["ensemble"]
    ours = scores(path, *FILES[name])["glassbox"]
    assert ours["crps"] < linear["crps"]
    if name in ("housing.csv", "insurance.csv", "hour.csv"):
        assert 0.87 <= ours["coverage90"] <= 0.93
    assert main(["fit", path, *FILES[name], "steps=20", "members=2", f"out={tmp_path / 'fit'}"]) == 0
    assert main(["predict", path, f"run={tmp_path / 'fit'}", f"out={tmp_path / 'new'}"]) == 0


def held_out_crps(X, y, spoil=lambda y: y):
    half = len(X) // 2
    model = MNAMRegressor().fit(X[:half], spoil(y[:half]))
    return model.predict_distribution(X[half:]).crps(y[half:]).mean()


@pytest.mark.filterwarnings("ignore:Left 1 row")
def test_units_offsets_and_junk_change_little():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-2, 2, (4000, 3)), columns=list("abc"))
    y = 5 + np.sin(2 * X["a"].to_numpy()) * X["b"].to_numpy() + rng.normal(0, 0.3, len(X))
    found = {
        "x 1e6": held_out_crps(X, y * 1e6) / 1e6,
        "x 1e-6": held_out_crps(X, y * 1e-6) / 1e-6,
        "target + 1e9": held_out_crps(X, y + 1e9),
        "feature + 1e9": held_out_crps(X.assign(a=X["a"] + 1e9), y),
        "junk columns": held_out_crps(X.assign(copy=X["a"], constant=1.0, empty=np.nan), y),
        "one typo": held_out_crps(X, y, lambda y: np.append(1000 * y[0], y[1:])),
    }
    ratios = pd.Series(found) / held_out_crps(X, y)
    print(ratios)
    assert (ratios - 1).abs().max() < 0.02


@pytest.mark.filterwarnings("ignore:With 2,000 columns")
def test_two_thousand_columns_for_two_hundred_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 2000))
    y = 2 * X[:, 0] - X[:, 1] + rng.normal(0, 0.5, 400)
    crps, blind = held_out_crps(X, y), y.std() / np.sqrt(np.pi)
    print(f"CRPS {crps:.3f}, blind {blind:.3f}")
    assert crps < blind / 2
