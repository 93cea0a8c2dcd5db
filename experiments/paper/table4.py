"""Table 4: HT against ST on the four-curve data. The paper's 20 runs are one ensemble's members."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.paper.output import NOT_RUN, changes, number, write_table
from experiments.paper.runner import PUBLISHED, SETTINGS, Runner, read
from mnam import load
from mnam.datasets.generated import synthetic
from mnam.evaluation.metrics import Scorer
from mnam.families.distribution import Distribution

ALGORITHMS = ("ht", "st")
TRAINING_ROWS, TEST_ROWS = 20_160, 5_040
OVERRIDES = {
    "paper": ["experiment=paper_synthetic"],
    "defaults": ["data=synthetic", "family=gaussian", "k=4", "predictor=ensemble"],
}
COLUMNS = [f"{name.upper()} {what}" for name in ALGORITHMS for what in ("stable", "seconds", "MAE", "EMD")]
INTRO = (
    "Each member is scored alone on newly drawn rows, and the scores of those that did not diverge are "
    "averaged. Our seconds are processor time per member. MAE is as in Table 1."
)


def main(runner: Runner) -> None:
    def folder(settings: str, algorithm: str, rate: float) -> Path:
        return runner.runs / settings / "synthetic" / f"{algorithm}-{rate:g}"

    for settings, rate, algorithm in product(runner.settings, PUBLISHED["table4"], ALGORITHMS):
        own = [f"algorithm={algorithm}", f"learning_rate={rate}", f"data.rows={TRAINING_ROWS}"]
        runner.timed_fit([*OVERRIDES[settings], *own], folder(settings, algorithm, rate))

    test, rows = synthetic(TEST_ROWS, np.random.default_rng(1)), []
    for rate, published in PUBLISHED["table4"].items():
        rows.append([f"{rate:g}", "published", *published, ""])
        for settings, label in SETTINGS.items():
            folders = [folder(settings, algorithm, rate) for algorithm in ALGORITHMS]
            cells = [cell for own in folders for cell in _cells(own, test)]
            rows.append(
                [f"{rate:g}", label, *cells, "not run" if set(cells) == {NOT_RUN} else changes(folders)]
            )
    write_table(runner, "table4", ["Learning rate", "Source", *COLUMNS, "Run"], {INTRO: rows})


def _cells(folder: Path, test: pd.DataFrame) -> list[str]:
    if not (seconds := read(folder / "seconds.json")):
        return [NOT_RUN] * 4
    if not (folder / "model.safetensors").exists():
        return ["0%", "NA", "NA", "NA"]
    model = load(folder)
    pool = model.predict_distribution(test.drop(columns="y"))
    # The pool lists each stable member's modes in turn.
    stable = pool.means.shape[1] // model.n_modes_
    parts = (np.hsplit(part, stable) for part in (pool.weights * stable, pool.means, pool.stds))
    scores = pd.DataFrame(
        [
            _scores(Distribution.of_gaussians(*member), test["y"].to_numpy())
            for member in zip(*parts, strict=True)
        ]
    )
    measured = (seconds["cpu"] / model.members, scores["mode_mae"].mean(), scores["emd"].mean())
    return [f"{stable / model.members:.0%}", *map(number, measured)]


def _scores(member: Distribution, target: np.ndarray) -> dict[str, float]:
    scorer = Scorer(target, None, point=False)
    scorer.add(member)
    return scorer.summary()
