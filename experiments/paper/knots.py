"""Evidence for the presets' one shortcut: the paper's network on knots, against the same on rows."""

from experiments.paper.output import changes, score, write_table
from experiments.paper.runner import Runner

SMALL = ["experiment=paper_california", "data.rows=6000", "folds=2", "members=2", "trainer.epochs=200"]
WAYS = {"rows": "shape.exact=true", "32-knots": "shape.knots=32", "16-knots": "shape.knots=16"}
METRICS = {"MAE": "mode_mae", "Likelihood": "likelihood", "NLL": "nll", "CRPS": "crps"}
INTRO = f"pNAM from the same seed, with `{' '.join(SMALL)}`."


def main(runner: Runner) -> None:
    rows = []
    for name, way in WAYS.items():
        folder = runner.runs / "paper" / "knots" / name
        if "paper" in runner.settings:
            runner.mnam(["evaluate", *SMALL, "model=pnam", way], folder)
        scores = [score(folder, metric) for metric in METRICS.values()]
        rows.append([name.replace("-", " "), *scores, changes([folder]) or "not run"])
    write_table(runner, "knots", ["Runs on", *METRICS, "Run"], {INTRO: rows})
