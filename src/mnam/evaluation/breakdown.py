"""Held-out results for each level of one column. They are associations, and say nothing of causes."""

import numpy as np
import pandas as pd

from mnam.evaluation.reliability import is_covered
from mnam.evaluation.results import Results

MOST_LEVELS = 50
NUMBER_BANDS = 5


def breakdown(results: Results) -> pd.DataFrame:
    """For each level of `by`: `rows`, `bias` (predicted - actual), `bias_se`, `mae`, `coverage90`.

    `mode0_share`, ... are those of the run's model on all the level's rows, given their targets, since
    the modes of different folds need not line up.
    """
    table, model = results.table, results.model
    assert table.by is not None
    levels = pd.Series(_levels(table.by), table.rows, name="level")
    lines = results.scores.groupby(levels, observed=True).apply(_held_out_line)
    if model and model.predictor == "glassbox":
        data = table.dataset
        weights = pd.Series(1.0 if data.weights is None else data.weights, table.rows)
        posterior = pd.DataFrame(model.distribution(data.features).posterior(data.target), table.rows)
        served = posterior.mul(weights, axis=0).groupby(levels, observed=True).sum()
        lines = lines.join(served.div(served.sum(axis=1), axis=0).rename(columns="mode{}_share".format))
    return lines.astype({"rows": int}).reset_index()


def _held_out_line(scores: pd.DataFrame) -> pd.Series:
    weights = scores["weight"] / scores["weight"].sum()
    bias, rows = weights @ scores["error"], len(scores)
    spread = (
        np.sqrt(((weights * (scores["error"] - bias)) ** 2).sum() * rows / (rows - 1)) if rows > 1 else np.nan
    )
    coverage = weights @ is_covered(scores)
    return pd.Series(
        {
            "rows": rows,
            "bias": bias,
            "bias_se": spread,
            "mae": weights @ scores["error"].abs(),
            "coverage90": coverage,
        }
    )


def _levels(column: pd.Series) -> pd.Categorical:
    """Labels as they are, with the rarest pooled. Numbers and dates with many values go into fifths."""
    if column.dtype.kind in "fM" and column.nunique() > 2 * NUMBER_BANDS + 2:
        bands = pd.qcut(column, NUMBER_BANDS, duplicates="drop", labels=False)
        ends = column.groupby(bands).agg(["min", "max"])
        labels = bands.map({band: f"{_text(low)} to {_text(high)}" for band, low, high in ends.itertuples()})
    else:
        labels = column.astype(object).map(_text, na_action="ignore")
    common = labels.value_counts().index[:MOST_LEVELS]
    labels = labels.where(labels.isin(common) | labels.isna(), "(other)").fillna("(missing)")
    return pd.Categorical(labels, labels.loc[column.sort_values().index].unique())


def _text(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
