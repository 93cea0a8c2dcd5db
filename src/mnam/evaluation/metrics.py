"""Scores of a predictive distribution against held-out targets. Their definitions are in docs/metrics.md."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.stats import wasserstein_distance

from mnam.families.distribution import Mixture

METRICS = ("mae", "rmse", "mode_mae", "nll", "likelihood", "crps", "emd", "coverage90", "concurvity")
EMD_DRAWS = 100_000


class Scorer:
    """Takes a fold's distribution a block of rows at a time, and keeps a few numbers for each row.

    For a `point` predictor, EMD is that of its point predictions, as in the paper.
    """

    def __init__(self, target: np.ndarray, weights: np.ndarray | None, point: bool) -> None:
        self.target, self.point = target, point
        self.weights = np.ones(len(target)) if weights is None else weights
        self._rng = np.random.default_rng(0)
        self._blocks: list[pd.DataFrame] = []
        self._draws: list[np.ndarray] = []
        self._seen = 0

    def add(self, block: Mixture) -> None:
        y = self.target[self._seen : self._seen + len(block)]
        self._seen += len(block)
        scores = {
            "error": block.mean() - y,
            "mode_mae": (block.weights * np.abs(block.means - y[:, None])).sum(axis=1),
            "nll": -block.log_prob(y),
            "crps": block.crps(y),
            "pit": block.cdf(y),
        }
        self._blocks.append(pd.DataFrame(scores))
        per_row = -(-EMD_DRAWS // len(self.target))
        self._draws.append(block.mean()[:, None] if self.point else block.sample(per_row, self._rng))

    def rows(self) -> pd.DataFrame:
        """For each row: `error` (mean - y), `mode_mae`, `nll`, `crps` and `pit` (the CDF at y)."""
        return pd.concat(self._blocks, ignore_index=True)

    def summary(self) -> dict[str, float]:
        rows, draws = self.rows(), np.concatenate(self._draws)

        def average(values: pd.Series) -> float:
            return float(np.average(values, weights=self.weights))

        draw_weights = np.repeat(self.weights, draws.shape[1])
        return {
            "mae": average(rows["error"].abs()),
            "rmse": average(rows["error"] ** 2) ** 0.5,
            "mode_mae": average(rows["mode_mae"]),
            "nll": average(rows["nll"]),
            "likelihood": average(np.exp(-rows["nll"])),
            "crps": average(rows["crps"]),
            "emd": float(wasserstein_distance(self.target, draws.ravel(), self.weights, draw_weights)),
            "coverage90": average(rows["pit"].between(0.05, 0.95)),
        }


def over_folds(folds: Iterable[dict[str, float | None]]) -> dict[str, dict[str, object] | None]:
    """Each metric's mean, sample deviation and values over the folds, or None where it does not apply."""
    table = pd.DataFrame(list(folds), columns=METRICS, dtype=float)
    return {
        name: {"mean": x.mean(), "std": x.std() if len(x) > 1 else 0.0, "folds": x.tolist()}
        if x.notna().all()
        else None
        for name, x in table.items()
    }
