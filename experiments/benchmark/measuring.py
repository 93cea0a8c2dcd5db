"""Running a system on a table's splits under a time limit, and scoring what it predicts."""

import pickle
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from experiments.benchmark.tables import Split
from mnam.evaluation.metrics import Scorer
from mnam.families.distribution import Distribution
from mnam.families.support import Support
from mnam.families.target import is_whole

SCORES = ("crps", "nll", "mae", "coverage90")


def measure(
    system: str, X: pd.DataFrame, y: np.ndarray, splits: list[Split], limit: float, quick: bool, **parameters
) -> pd.DataFrame:
    """A line for each split and predictor. A split that the limit cut off has no scores and no time."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "job.pickle").write_bytes(pickle.dumps((system, quick, parameters, X, y, splits)))
        worker = psutil.Popen([sys.executable, "-m", "experiments.benchmark.worker", folder])
        peak = _watch(worker, limit, folder / "started")
        lines = []
        for index, (_, test) in enumerate(splits):
            path = folder / f"{index}.split"
            facts, found = pickle.loads(path.read_bytes()) if path.exists() else ({}, {"own": None})
            for predictor, predicted in found.items():
                if isinstance(predicted, tuple):
                    # A peer's Gaussian is rounded to whole numbers where mnam's would be.
                    support = Support(half=0.5, rounds=True) if is_whole(y) else None
                    predicted = Distribution.of_gaussians(*predicted, support)
                scores = {} if predicted is None else _scores(predicted, y[test])
                lines.append({"system": system, "predictor": predictor, "split": index, **scores, **facts})
    return pd.DataFrame(lines).assign(rows=len(X), features=X.shape[1], peak_gb=peak, limit=limit)


def _watch(process: psutil.Popen, limit: float, started: Path) -> float:
    """The peak GB of a process and its children, with shared pages counted once. That needs Linux.

    They are ended `limit` seconds after the file `started` appears.
    """
    peak, began = 0, time.perf_counter()
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [*process.children(recursive=True), process]
            # Proportional sizes alone would leave out half of the libraries that this process has too.
            sizes = [member.memory_full_info() for member in family]
            peak = max(peak, sum(size.pss for size in sizes), *(size.rss for size in sizes))
            if not started.exists():
                began = time.perf_counter()
            elif time.perf_counter() - began > limit:
                for member in family:
                    member.kill()
                process.wait()
                return peak / 2**30
        time.sleep(0.25)
    if process.returncode:
        sys.exit(f"{' '.join(map(str, process.args))} failed.")
    return peak / 2**30


def _scores(predicted: Distribution, y: np.ndarray) -> dict[str, float]:
    scorer = Scorer(y, None, point=True)
    scorer.add(predicted)
    summary = scorer.summary()
    return {name: summary[name] for name in SCORES}
