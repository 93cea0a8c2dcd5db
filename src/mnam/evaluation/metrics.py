"""Scores of a predictive distribution against held-out targets. Their definitions are in docs/metrics.md."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.stats import wasserstein_distance
from sklearn.metrics import mean_tweedie_deviance

from mnam.config.settings import METRICS
from mnam.evaluation.reliability import is_covered
from mnam.families.catalogue import is_count
from mnam.families.distribution import Distribution
from mnam.families.family import Family

EMD_DRAWS = 100_000


class Scorer:
    """Takes a fold's distribution a block of rows at a time, and keeps a few numbers for each row.

    For a `point` predictor, EMD is that of its point predictions, as in the paper. `power` is that
    of the Tweedie deviance, if one applies.
    """

    def __init__(
        self, target: np.ndarray, weights: np.ndarray | None, point: bool, power: float | None = None
    ) -> None:
        self.target, self.point, self.power = target, point, power
        self.weights = np.ones(len(target)) if weights is None else weights
        self._rng = np.random.default_rng(0)
        self._blocks: list[pd.DataFrame] = []
        self._draws: list[np.ndarray] = []
        self._seen = 0

    def add(self, block: Distribution) -> None:
        y = self.target[self._seen : self._seen + len(block)]
        self._seen += len(block)
        scores = {
            "error": block.mean() - y,
            "mode_mae": (block.weights * np.abs(block.means - y[:, None])).sum(axis=1),
            "nll": -block.log_prob(y),
            "crps": block.crps(y),
            "pit": block.cdf(y),
            "pit_below": block.cdf_below(y),
        }
        self._blocks.append(pd.DataFrame(scores))
        per_row = -(-EMD_DRAWS // len(self.target))
        self._draws.append(block.mean()[:, None] if self.point else block.sample(per_row, self._rng))

    def rows(self) -> pd.DataFrame:
        """`error` (mean - y), `mode_mae`, `nll`, `crps`, `pit` = P(Y <= y) and `pit_below` = P(Y < y)."""
        return pd.concat(self._blocks, ignore_index=True)

    def summary(self) -> dict[str, float | None]:
        """A metric that does not apply, or is not finite, is None."""
        rows, draws = self.rows(), np.concatenate(self._draws)

        def average(values: pd.Series) -> float:
            return float(np.average(values, weights=self.weights))

        draw_weights = np.repeat(self.weights, draws.shape[1])
        total = average(self.target)
        found = {
            "mae": average(rows["error"].abs()),
            "rmse": average(rows["error"] ** 2) ** 0.5,
            "mode_mae": average(rows["mode_mae"]),
            "nll": average(rows["nll"]),
            "likelihood": average(np.exp(-rows["nll"])),
            "crps": average(rows["crps"]),
            "emd": float(wasserstein_distance(self.target, draws.ravel(), self.weights, draw_weights)),
            "coverage90": average(is_covered(rows)),
            "balance": 1 + average(rows["error"]) / total if total else np.nan,
            "deviance": self._deviance(self.target + rows["error"].to_numpy()),
        }
        return {name: value if np.isfinite(value) else None for name, value in found.items()}

    def _deviance(self, means: np.ndarray) -> float:
        if self.power is None or self.target.min() < 0:
            return np.nan
        means = means.clip(min=np.spacing(self.target.max()))
        return float(mean_tweedie_deviance(self.target, means, sample_weight=self.weights, power=self.power))


def deviance_power(family: Family, target: np.ndarray) -> float | None:
    """Under a log link: Poisson's for counts, the gamma's for amounts, and in between if some are zero.

    `target` is the whole table's, so that all folds have the same metric.
    """
    if family.link != "log":
        return None
    return 1.0 if family.is_discrete or is_count(target) else 2.0 if target.all() else 1.5


def over_folds(folds: Iterable[dict[str, float | None]]) -> dict[str, dict[str, object] | None]:
    """Each metric's mean, sample deviation and values over the folds, or None where it does not apply."""
    table = pd.DataFrame(list(folds), columns=METRICS, dtype=float)
    return {
        name: {"mean": x.mean(), "std": x.std() if len(x) > 1 else 0.0, "folds": x.tolist()}
        if x.notna().all()
        else None
        for name, x in table.items()
    }
