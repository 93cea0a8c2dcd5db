"""The baselines' regressors, and how the terms are presented to them."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from mnam.config.settings import ModelSettings
from mnam.errors import InputError
from mnam.terms.axes import Knots
from mnam.terms.encoder import Encoder

MOST_LEVELS = 200


def term_frame(encoder: Encoder, features: pd.DataFrame) -> pd.DataFrame:
    """The same terms that mnam sees, calendar terms included: standardised numbers, and labels as text."""
    columns = {}
    for index, axis in enumerate(encoder.axes):
        values: Any = axis.values(features)
        if isinstance(axis, Knots):
            columns[f"t{index}"] = axis.standardised(values)
        else:
            columns[f"t{index}"] = pd.Series(np.append(values.categories, "")[values.codes], dtype=object)
    return pd.DataFrame(columns or {"t0": np.zeros(len(features))})


def parts(model: ModelSettings, seed: int, is_log: bool, rows: int) -> tuple[Any, Any]:
    """How the terms are presented to a regressor, and the regressor.

    Under a log link each minimises the Poisson deviance, which is proper for any mean above zero.
    """
    numbers, labels = (
        make_column_selector(dtype_include="number"),
        make_column_selector(dtype_exclude="number"),
    )
    one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=MOST_LEVELS, sparse_output=False)
    if model.plugin or model.name == "linear":
        filled = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
        regressor = model.plugin(**model.options) if model.plugin else _linear(model.options, is_log, rows)
        return make_column_transformer((filled, numbers), (one_hot, labels)), regressor
    options = {"random_state": seed % 2**31, **model.options}
    if model.name == "gbt":
        transformer = make_column_transformer(("passthrough", numbers), (one_hot, labels))
        return transformer, HistGradientBoostingRegressor(
            **{
                "max_iter": 1000,
                "early_stopping": True,
                "loss": "poisson" if is_log else "squared_error",
                **options,
            }
        )
    try:
        from interpret.glassbox import ExplainableBoostingRegressor
    except ImportError:
        raise InputError("model=ebm needs one more package: pip install interpret-core") from None
    options = {
        "n_jobs": -1,
        "objective": "poisson_deviance" if is_log else "rmse",
        **({} if model.pairs else {"interactions": 0}),
        **options,
    }
    return FunctionTransformer(), ExplainableBoostingRegressor(**options)


def _linear(options: dict[str, Any], is_log: bool, rows: int) -> Any:
    if not is_log:
        return Ridge(**options)
    # Ridge weighs its penalty against the sum over rows, and the GLM against the mean.
    return PoissonRegressor(**{"solver": "newton-cholesky", **options, "alpha": options["alpha"] / rows})
