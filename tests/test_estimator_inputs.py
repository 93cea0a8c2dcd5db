"""The right column, row and spelling reach the model."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from mnam import InputError


@pytest.fixture
def xy():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(60, 2)), columns=["a", "b"])
    return X, 3 * X["a"] + rng.normal(0, 0.1, 60)


class Streamed:
    """A frame of some other library, which can only pass its data to Arrow."""

    def __init__(self, frame):
        self.columns = list(frame)
        self.__arrow_c_stream__ = pa.table(frame).__arrow_c_stream__


def test_every_kind_of_frame_matches_by_name(make_estimator, xy):
    X, y = xy
    model = make_estimator(k=1).fit(pa.table(X), y)
    assert model.feature_names_in_.tolist() == ["a", "b"]
    for kind in (pd.DataFrame, pa.table, pa.RecordBatch.from_pandas, Streamed):
        assert_array_equal(model.predict(kind(X[["b", "a"]])), model.predict(X.to_numpy()))
    with pytest.raises(InputError, match="lacks 'b'"):
        model.predict(pa.table(X.rename(columns={"b": "c"})))


def test_rows_in_another_order_are_refused(make_estimator, house_model, new_houses, xy):
    X, y = xy
    for name in ("y", "sample_weight", "groups"):
        with pytest.raises(InputError, match=f"X and {name} have the same index labels in another order"):
            make_estimator().fit(X, **{"y": y, name: y.abs().sort_values()})
    with pytest.raises(InputError, match="another order"):
        house_model.score(new_houses, new_houses["age"][::-1])
    assert np.isfinite(house_model.score(new_houses, pd.Series(range(40), index=range(100, 140))))


def test_it_warns_of_the_columns_that_it_leaves_out(make_estimator, xy):
    X, y = xy
    X = X.assign(same=1, filled=X["b"].where(X["b"] > 0, -999))
    with pytest.warns(UserWarning) as caught:
        make_estimator(k=1, options={"data.drop": ["b"]}).fit(X, y)
    said = " ".join(str(warning.message) for warning in caught)
    assert "'same' was left out: constant" in said and "-999" in said and "'b'" not in said


def test_trainings_file_options_hold_at_prediction(command, tmp_path):
    rows = "in;out\ntown;y\n" + "".join(f"Łódź;{i}\nGdańsk;{i + 50}\n" for i in range(10))
    (tmp_path / "old.csv").write_bytes(rows.encode("cp1250"))
    (tmp_path / "new.csv").write_bytes(rows.removeprefix("in;out\n").encode())
    options = ("data.target=y", "data.encoding=cp1250", "data.header_line=2", "k=1")
    command("fit", "data.path=old.csv", *options, "out=model")
    for name in ("old", "new"):
        said = command("predict", "run=model", f"data.path={name}.csv", f"out={name}")
        assert "Predicted 20 rows" in said and "Flagged" not in said
