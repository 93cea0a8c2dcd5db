"""With about as many columns as rows, chance fits anything. So only clear signals are used."""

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


def screened(data: Dataset, seasons: tuple[Season, ...]) -> tuple[Dataset, list[str]]:
    """Less the columns that show no association with the target, if there is more than one per 2 rows."""
    columns = data.features.shape[1]
    if columns <= max(FEWEST_COLUMNS, len(data) / 2):
        return data, []
    ranks = pd.Series(data.target).rank().to_numpy()
    ranks = (ranks - ranks.mean()) / (ranks.std() or 1)
    p_values = np.array([_p_value(column, ranks) for _, column in data.features.items()])
    found = int((false_discovery_control(p_values) <= FALSE_DISCOVERIES).sum())
    kept = np.argsort(p_values, kind="stable")[: min(found, max(len(data) // 4, FEWEST_COLUMNS))]
    named = [
        data.time_name,
        data.exposure_name,
        *(Header(data.features).resolve(s.column, "periodic") for s in seasons),
    ]
    is_kept = np.isin(np.arange(columns), kept) | data.features.columns.isin(named)
    is_kept |= [dtype.kind == "M" for dtype in data.features.dtypes]
    note = (
        f"With {columns:,} columns for {len(data):,} rows, the model uses only the {is_kept.sum():,} "
        "that are clearly associated with the target."
    )
    return replace(data, features=data.features.loc[:, is_kept]), [note]


def _p_value(column: pd.Series, ranks: np.ndarray) -> float:
    """The Kruskal-Wallis test over levels or quartiles and, for numbers, Spearman's test too."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        bins, monotone = column.cat.codes.to_numpy() + 1, 1.0
    else:
        own = column.rank(pct=True).to_numpy()
        bins, centred = (
            np.nan_to_num(np.ceil(own * BINS)).astype(int),
            np.nan_to_num(own - (1 + 1 / max(column.count(), 1)) / 2),
        )
        monotone = chi2.sf((centred @ ranks) ** 2 / (centred @ centred or 1), 1)
    counts, sums = np.bincount(bins), np.bincount(bins, ranks)
    statistic = (sums**2 / counts.clip(min=1)).sum()
    return min(2 * monotone, 2 * chi2.sf(statistic, max(np.count_nonzero(counts) - 1, 1)), 1.0)
