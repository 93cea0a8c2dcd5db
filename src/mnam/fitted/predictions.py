"""The columns of `predictions.csv`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mnam.families.distribution import Distribution

USUAL_QUANTILES = (0.05, 0.5, 0.95)


def prediction_columns(
    block: Distribution, quantiles: Sequence[float], above: Sequence[float], whole: bool, with_modes: bool
) -> pd.DataFrame:
    """`whole` says that the target takes whole numbers, so that "above 3" is cut at 3.5.

    That only matters where the distribution itself is not rounded, as with `family.exact=false`.
    """
    levels = sorted({*USUAL_QUANTILES, *quantiles})
    columns = {"mean": block.mean(), "std": block.std()}
    columns |= dict(zip(map(quantile_name, levels), block.quantile(levels).T, strict=True))
    for threshold in above:
        columns[f"above_{threshold:.15g}"] = 1 - block.cdf(np.floor(threshold) + 0.5 if whole else threshold)
    for mode in range(block.means.shape[1] if with_modes else 0):
        parts = {"prob": block.weights, "mean": block.means, "std": block.stds}
        columns |= {f"mode{mode}_{name}": values[:, mode] for name, values in parts.items()}
    return pd.DataFrame(columns)


def posterior_columns(block: Distribution, target: np.ndarray) -> pd.DataFrame:
    """The mode that most probably gave each known target, and that probability."""
    posterior = block.posterior(np.nan_to_num(target, posinf=0, neginf=0))
    columns = {"posterior_mode": pd.array(posterior.argmax(axis=1)), "posterior_prob": posterior.max(axis=1)}
    return pd.DataFrame(columns).where(pd.Series(np.isfinite(target)), axis=0)


def in_input_order(results: pd.DataFrame, n_rows: int, ids: pd.Series | None) -> pd.DataFrame:
    """One line for every input row, from results whose index is their row. Other rows are left empty."""
    whole_numbers = {name: "Int64" for name in ("fold", "posterior_mode") if name in results}
    table = results.astype(whole_numbers).reindex(range(n_rows)).reset_index(names="row")
    if ids is not None:
        table.insert(1, f"id_{ids.name}" if ids.name in table else ids.name, ids.to_numpy())
    return table


def quantile_name(level: float) -> str:
    """q05, q50, q97.5"""
    whole, _, rest = np.format_float_positional(round(100 * level, 12), trim="-").partition(".")
    return f"q{whole:0>2}{'.' if rest else ''}{rest}"
