"""The accuracy benchmark's tables and plot, from its measurements."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from experiments.benchmark.systems import PEERS, SYSTEMS
from experiments.benchmark.tables import TABLES
from experiments.saving import save_figure, save_table

RIVALS = ("additive EBM", "default EBM", "NGBoost", "CatBoost")
"""Those that mnam's CRPS is judged against. LightGBM is there as a reference for the mean."""
ORDER = {name: place for place, name in enumerate([*TABLES, *SYSTEMS, "glassbox", "ensemble", "own"])}
MARKERS = dict(zip(("mnam", *PEERS), "*ov^sD", strict=True))
MOST_PLOTTED = 10
"""Times the glass box's CRPS. One score beyond this would flatten all the others."""


def write_summary(splits: pd.DataFrame, folder: Path) -> None:
    ours = splits.query("system == 'mnam' and predictor == 'glassbox'").set_index(["table", "split"])
    splits = splits.join(ours["crps"].rename("our_crps"), on=["table", "split"])
    groups = splits.groupby(["table", "system", "predictor"])
    lines = groups.apply(_over_splits).sort_index(key=lambda names: names.map(ORDER)).reset_index()
    mine = lines.query("system == 'mnam' and predictor == 'glassbox'").set_index("table")
    lines["slower"] = lines["fit_seconds"] / lines["table"].map(mine["fit_seconds"])
    lines["is_older"] = lines["measured"] != lines["table"].map(mine["measured"])

    peers = lines[lines["system"].isin(PEERS)].set_index("system")
    tables = [(ours, peers[peers["table"] == name]) for name, ours in mine.iterrows()]
    save_table(pd.DataFrame(_verdict(*table) for table in tables), folder / "summary.md")
    save_table(pd.DataFrame(_speeds(*table) for table in tables), folder / "speed.md")
    save_table(pd.DataFrame(map(_details, lines.itertuples())), folder / "details.md")
    save_figure(_plot(lines[lines["predictor"] != "ensemble"]), folder / "accuracy_against_time.png")


def _over_splits(splits: pd.DataFrame) -> pd.Series:
    """A peer that ran out of time is compared with mnam on the splits that it finished."""
    done, first = splits.dropna(subset="crps"), splits.iloc[0]
    is_bound = len(done) < len(splits)
    return pd.Series(
        {
            **done[["crps", "nll", "mae", "coverage90", "k", "floor"]].mean(),
            **first[["rows", "features", "peak_gb", "measured"]],
            "family": " or ".join(sorted(done["family"].dropna().unique())),
            "relative": done["crps"].mean() / done["our_crps"].mean(),
            "fit_seconds": first["limit"] if is_bound else done["fit_seconds"].sum(),
            "predict_seconds": done["predict_seconds"].sum(min_count=1),
            "splits": f"{len(done)} of {len(splits)}",
            "is_bound": is_bound,
        }
    )


def _verdict(ours: pd.Series, peers: pd.DataFrame) -> dict[str, object]:
    best = peers["relative"][peers.index.isin(RIVALS)].min()
    return {
        "Table": ours.name,
        "Rows": f"{ours['rows']:,.0f}",
        "Chose defaults": "yes" if TABLES[ours.name].tuned else "no",
        "Family": ours["family"],
        "CRPS against the best rival with a score": _change(1 / best),
        **{f"against {name}": _change(1 / peers["relative"].get(name, np.nan)) for name in PEERS},
        "90% coverage": f"{ours['coverage90']:.1%}",
    }


def _speeds(ours: pd.Series, peers: pd.DataFrame) -> dict[str, object]:
    """How many times as long as mnam each peer takes to fit."""
    return {
        "Table": ours.name,
        "mnam, s": ours["fit_seconds"],
        **{line.Index: _times(line) for line in peers.itertuples()},
    }


def _details(line: tuple) -> dict[str, object]:
    return {
        "Table": line.table,
        "System": line.system + {"glassbox": ", glass box", "ensemble": ", ensemble"}.get(line.predictor, ""),
        "Splits": line.splits,
        "CRPS": line.crps,
        "MAE": line.mae,
        "NLL": line.nll,
        "Variance floor": "-" if pd.isna(line.floor) else f"{line.floor:.1e}",
        "90% coverage": line.coverage90,
        "Fit, s": f"over {line.fit_seconds:.0f}" if line.is_bound else line.fit_seconds,
        "Predict, s": line.predict_seconds,
        "Peak, GB": line.peak_gb,
    }


def _change(ratio: float) -> str:
    return "-" if pd.isna(ratio) else f"{ratio - 1:+.1%}"


def _times(line: tuple) -> str:
    return f"{'over ' * line.is_bound}{float(f'{line.slower:.2g}'):g}x{' (older run)' * line.is_older}"


def _plot(lines: pd.DataFrame) -> Figure:
    tables = lines[lines["system"].isin(MARKERS)].groupby("table", sort=False)
    figure = Figure(figsize=(13, 2.7 * -(-len(tables) // 5) + 0.8), layout="constrained")
    grid, handles = figure.subplots(-(-len(tables) // 5), 5, squeeze=False, sharex=True).ravel(), {}
    for axes, (name, own) in zip(grid, tables, strict=False):
        is_plotted = own["relative"] <= MOST_PLOTTED
        absent = [
            f"{line.system}: {'out of time' if pd.isna(line.relative) else 'off the scale'}"
            for line in own[~is_plotted].itertuples()
        ]
        axes.text(0.03, 0.6, "\n".join(absent), transform=axes.transAxes, fontsize="small", va="top")
        for line in own[is_plotted].itertuples():
            colour = f"C{list(MARKERS).index(line.system)}"
            style = {
                "color": colour,
                "marker": MARKERS[line.system],
                "ms": 14 if line.system == "mnam" else 7,
            }
            [handle] = axes.plot(
                line.fit_seconds, line.relative, ls="", mfc="none" if line.is_bound else colour, **style
            )
            handles.setdefault(line.system, handle)
        axes.axhline(1, color="0.8", zorder=0)
        axes.set(xscale="log", title=f"{name}{' (chose defaults)' * TABLES[name].tuned}")
        axes.tick_params(labelbottom=True)
        axes.margins(y=0.12)
    for axes in grid[len(tables) :]:
        axes.remove()
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=len(handles), frameon=False)
    figure.supxlabel(
        "Seconds to fit all splits. A hollow mark ran out of time. Lower and further left is better"
    )
    figure.supylabel("CRPS over the glass box's")
    return figure
