"""With about as many columns as rows, chance fits anything. So only clear signals are used.

Each member goes by its own training rows, so that its validation rows can still judge it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import chi2, false_discovery_control

from mnam.columns.dataset import Dataset
from mnam.config.settings import Season
from mnam.io.names import Header

FEWEST_COLUMNS = 50
FALSE_DISCOVERIES = 0.1
BINS = 4


def screened(
    data: Dataset, seasons: tuple[Season, ...], held_out: np.ndarray
) -> tuple[Dataset, pd.DataFrame | None, list[str]]:
    """If there is more than one column per 2 rows, only those that are associated with the target.

    Also gives which of them each member may use: (members, columns).
    """
    columns = data.features.shape[1]
    if columns <= max(FEWEST_COLUMNS, len(data) / 2):
        return data, None, []
    # Each member's standardised ranks of the target, with 0 on its validation rows.
    ranks = pd.DataFrame(np.where(held_out, np.nan, data.target).T).rank()
    ranks = ((ranks - ranks.mean()) / ranks.std(ddof=0)).fillna(0).to_numpy().T
    p_values = np.stack([_p_values(column, ranks, ~held_out) for _, column in data.features.items()], axis=1)
    found = (false_discovery_control(p_values, axis=1) <= FALSE_DISCOVERIES).sum(axis=1, keepdims=True)
    places = p_values.argsort(axis=1, kind="stable").argsort(axis=1)
    usable = places < found.clip(max=max(len(data) // 4, FEWEST_COLUMNS))
    named = [data.time_name, data.exposure_name]
    named += [Header(data.features).resolve(season.column, "periodic") for season in seasons]
    usable |= data.features.columns.isin(named) | [dtype.kind == "M" for dtype in data.features.dtypes]
    is_kept = usable.any(axis=0)
    note = (
        f"With {columns:,} columns for {len(data):,} rows, the model uses only those "
        f"that are clearly associated with the target: {is_kept.sum():,}."
    )
    features = data.features.loc[:, is_kept]
    return (
        replace(data, features=features),
        pd.DataFrame(usable[:, is_kept], columns=features.columns),
        [note],
    )


def _p_values(column: pd.Series, ranks: np.ndarray, trains_on: np.ndarray) -> np.ndarray:
    """Each member's Kruskal-Wallis test over levels or quartiles and, for numbers, Spearman's test too."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        bins, monotone = column.cat.codes.to_numpy() + 1, np.ones(len(ranks))
    else:
        own = column.rank(pct=True).to_numpy()
        bins = np.nan_to_num(np.ceil(own * BINS)).astype(int)
        centred = np.nan_to_num(own - (1 + 1 / max(column.count(), 1)) / 2)
        monotone = chi2.sf((ranks @ centred) ** 2 / (trains_on @ centred**2).clip(min=1e-12), 1)
    in_bin = (bins[:, None] == np.unique(bins)).astype(float)
    counts, sums = trains_on @ in_bin, ranks @ in_bin
    statistic, freedom = (sums**2 / counts.clip(min=1)).sum(axis=1), np.count_nonzero(counts, axis=1) - 1
    return (2 * np.minimum(monotone, chi2.sf(statistic, freedom.clip(min=1)))).clip(max=1)
