"""mnam beside the explainable boosting machine on California Housing: the same folds, one after the other.

    python -m experiments.benchmark [--with-pairs] [OVERRIDE ...]

Run it on a quiet Linux machine. Each system gets a process of its own and all the cores.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from experiments.saving import save_table

PEER = "additive EBM"
SYSTEMS = {
    PEER: ["model=ebm", "model.pairs=false"],
    "mnam, `k=4 predictor=ensemble`": ["k=4", "predictor=ensemble"],
    "mnam, defaults": [],
}
WITH_PAIRS = {"EBM with pairs (its defaults)": ["model=ebm"]}


def measure(name: str, overrides: list[str]) -> list[dict[str, object]]:
    """A line for each predictor. Memory is the peak of the largest process."""
    with tempfile.TemporaryDirectory() as out:
        command = [Path(sys.executable).with_name("mnam"), "evaluate", *overrides, f"out={out}"]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        if status:
            sys.exit(f"{name} failed.")
        metrics = json.loads(Path(out, "metrics.json").read_text())
    labels = {"glassbox": f"{name}: glass box", "ensemble": f"{name}: its ensemble"}
    return [
        {
            "System": labels[predictor] if metrics["glassbox"] else name,
            **{score: metrics[predictor][score.lower()]["mean"] for score in ("MAE", "NLL", "CRPS")},
            "90% coverage": metrics[predictor]["coverage90"]["mean"],
            "Fit, s": metrics["fit_seconds"],
            "Peak, GB": usage.ru_maxrss / 2**20,
        }
        for predictor in labels
        if metrics[predictor]
    ]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--with-pairs", action="store_true", help="add the default EBM, which takes minutes")
    parser.add_argument("--results", type=Path, default=Path(__file__).parent / "results")
    parser.add_argument("overrides", nargs="*", help="for every system")
    given = parser.parse_args(arguments)
    systems = SYSTEMS | (WITH_PAIRS if given.with_pairs else {})
    table = pd.DataFrame(
        line for name, own in systems.items() for line in measure(name, own + given.overrides)
    )
    table[f"Speed against {PEER}"] = table["Fit, s"].iloc[0] / table["Fit, s"]
    save_table(table, given.results / "benchmark.md")


if __name__ == "__main__":
    main()
