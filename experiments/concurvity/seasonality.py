"""Daily and weekly Fourier terms on hourly data, fitted on the first 80%, scored on the last five weeks."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from experiments.concurvity.bench import PENALTY, Bench
from experiments.saving import save_figure, save_table
from mnam.datasets import generated

SEEN, WEEK = 4000, 168
CASES = {"few terms": (3, []), "many terms": (400, []), "many terms, penalty": (400, [PENALTY])}
PUBLISHED = {
    "few terms": (0.385, 0.0),
    "many terms": (4.68e-3, -0.64),
    "many terms, penalty": (4.37e-3, 5.2e-4),
}
"""RMSE and correlation in the slides of Siems et al."""


def run(bench: Bench) -> None:
    frame = generated.seasonal(None, np.random.default_rng(0))
    bench.runs.mkdir(parents=True, exist_ok=True)
    frame[:SEEN].to_csv(path := bench.runs / "seasonal.csv", index=False)
    test = frame[-5 * WEEK :]
    by_hour = test.groupby(test["t"] % 24)["y"].transform("mean").to_numpy()
    truths = {"daily": by_hour - by_hour.mean(), "weekly": test["y"].to_numpy() - by_hour}

    figure, lines = Figure((10, 6), layout="constrained"), []
    for row, (case, (order, penalty)) in zip(figure.subplots(3, 2, sharey=True), CASES.items(), strict=True):
        data = (
            f"data.path={path}",
            "data.target=y",
            "data.features=t",
            f"periodic=t:24:{order},t:{WEEK}:{order}",
        )
        model = bench.fit(f"seasonal-{order}-{len(penalty)}", "model=nam", *data, *penalty)
        parts = model.explain(test).pivot(index="row", columns="term", values="mean")
        parts = (parts - parts.mean()).rename(
            columns={"t (period 24)": "daily", f"t (period {WEEK})": "weekly"}
        )
        rmse, daily_error = _rms(model.predict(test) - test["y"]), _rms(parts["daily"] - truths["daily"])
        lines.append((case, rmse, parts["daily"].corr(parts["weekly"]), daily_error, *PUBLISHED[case]))
        for axes, (name, truth) in zip(row, truths.items(), strict=True):
            axes.plot(truth[:WEEK], color="0.75", linewidth=4, label="true")
            axes.plot(parts[name][:WEEK], label="learned")
            axes.set(title=f"{case}: {name} term", xlabel="hours")
    figure.axes[0].legend()
    header = ["Model", "RMSE", "Correlation", "Daily term's error", "Published RMSE", "Published correlation"]
    save_table(pd.DataFrame(lines, columns=header), bench.results / "seasonality.md")
    save_figure(figure, bench.results / "seasonality.png")


def _rms(values: pd.Series) -> float:
    return float(np.sqrt(np.mean(values**2)))
