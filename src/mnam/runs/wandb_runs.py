"""One W&B run for each job. It is sent once the job's own files are written, so no failure can cost them."""

import os
import shlex
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mnam.config.passwords import one_line
from mnam.config.plain import flattened
from mnam.config.settings import RunSettings
from mnam.io.writing import write_csv
from mnam.runs.folder import Run, recorded
from mnam.runs.outputs import MODEL, RECORD, SWEEP_RECORD

if TYPE_CHECKING:
    from mnam.evaluation.results import Results

CHARTED_TERMS = 12
WITHOUT_CELLS = ("config.yaml", "history.csv", "curves.png", "training.png")
"""Files that hold no cell of the table, and go as they are. So does a report without rows."""
WITH_CELLS = ("metrics.json", "by.csv", "curves.csv", MODEL, "predictions.csv")
TIMEOUTS = {"init_timeout": 30, "finish_timeout": 300, "finish_timeout_raises": True}
# The command line, the console and the working tree can hold passwords and rows.
PRIVATE = {"x_disable_meta": True, "console": "off", "disable_git": True, "disable_code": True}


def log_results(folder: Run, results: "Results") -> None:
    settings, record = results.settings, folder.record()
    wanted = recorded(settings)["logger"]
    if record.get("logged") != wanted and _send(
        folder, settings, record["id"], results.verb, partial(_results, folder, results)
    ):
        folder.note(logged=wanted)


def log_trial(folder: Run, settings: RunSettings, result: dict[str, Any], history: pd.DataFrame) -> None:
    def content(run: Any) -> None:
        _training(run, history.assign(fold=0))
        run.summary.update(
            flattened({"out_of_bag": result["scores"]}, "/") | {"fit_seconds": result["seconds"]}
        )

    _send(folder, settings, result["id"], "trial", content)


def sync_hint(folder: Path) -> str:
    return f"W&B ran offline. To upload: wandb login && wandb sync {shlex.quote(str(folder / 'wandb'))}"


def import_wandb() -> Any:
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    import wandb

    return wandb


def has_login() -> bool:
    settings = import_wandb().setup().settings
    from wandb.sdk.lib.wbauth import read_netrc_auth

    return bool(settings.api_key or settings.identity_token_file or read_netrc_auth(host=settings.base_url))


def _send(
    folder: Run, settings: RunSettings, identity: str, kind: str, content: Callable[[Any], None]
) -> bool:
    """Online if that can be done without a prompt, and otherwise offline. Says whether it worked."""
    logger, sweep = settings.logger, folder.sweep
    home = sweep or folder
    name, group = folder.path.resolve().name, None
    if sweep:
        name = folder.path.resolve().relative_to(sweep.path).as_posix()
        group = f"{sweep.path.name[:100]}-{(sweep.record(SWEEP_RECORD) or sweep.record())['id'][:8]}"
    options: dict[str, Any] = {
        "project": logger.project,
        "entity": logger.entity,
        "tags": logger.tags,
        "dir": home.path,
    }
    options |= {"id": identity, "name": name, "group": logger.group or group, "job_type": kind}
    options["config"] = flattened(recorded(settings))
    for attempt in ("as configured", "offline"):
        mode = "offline"
        try:
            if attempt != "offline":
                mode = _mode()
            _run(options, mode, content)
        except Exception as error:
            # In a sweep the usual streams go to the job's log, where this would not be seen.
            message = f"W&B failed {mode}, and the results in {folder.path} are safe. {one_line(error)}"
            print(message, file=sys.__stderr__, flush=True)
            if mode != "online":
                break
        else:
            if mode == "offline":
                print(sync_hint(home.path))
            return mode != "disabled"
    return False


def _mode() -> str:
    mode = import_wandb().setup().settings.mode
    if mode == "disabled":
        return mode
    return "online" if mode not in ("offline", "dryrun") and has_login() else "offline"


def _run(options: dict[str, Any], mode: str, content: Callable[[Any], None]) -> None:
    wandb = import_wandb()
    settings = wandb.Settings(silent=True, x_disable_stats=True, **TIMEOUTS, **PRIVATE)
    resume = "allow" if mode == "online" else None
    try:
        run = wandb.init(**options, mode=mode, resume=resume, reinit="create_new", settings=settings)
    except Exception:
        # W&B's background process would keep the run's id in use.
        wandb.teardown()
        raise
    with run:
        content(run)
        if mode == "online":
            print(f"W&B: {run.url}")


def _results(folder: Run, results: "Results", run: Any) -> None:
    from mnam.explain.privacy import without_rare_labels

    settings, model = results.settings, results.model
    with_rows = settings.logger.upload_rows
    model = without_rare_labels(model) if model and not with_rows else model
    if results.folds:
        _training(run, results.history())
        _scores(run, results.metrics)
        run.log({"calibration": _calibration(results.scores)})
    if model and model.findings:
        run.log(_curves(model))
    names = [*WITHOUT_CELLS, *WITH_CELLS * with_rows]
    if settings.report and (with_rows or not settings.report_rows):
        names.append("report.html")
    artifact, written = import_wandb().Artifact(f"results-{run.id}", type="results"), folder.written()
    with tempfile.TemporaryDirectory() as scratch:
        copies = Run(Path(scratch))
        copies.write(RECORD, folder.read(RECORD) | {"error": None})
        if not with_rows:
            _write_without_cells(copies, written, results, model)
        # W&B takes its own copy of each file as it is added.
        for path in (*(folder.path / name for name in names if name in written), *copies.path.iterdir()):
            artifact.add_file(str(path))
    run.log_artifact(artifact)


def _write_without_cells(copies: Run, written: list[str], results: "Results", model: Any) -> None:
    """The run's files less rare labels, small `by` levels and the cells that notes quote."""
    from mnam.evaluation.breakdown import breakdown
    from mnam.explain.curves import curves
    from mnam.explain.privacy import FEWEST_NAMED, discreet
    from mnam.fitted.file import save_model

    if results.folds:
        notes = discreet(results.metrics["notes"], results.model, results.table)
        copies.write("metrics.json", results.metrics | {"notes": notes})
    if results.folds and results.table.by is not None:
        levels = breakdown(results)
        write_csv(levels[levels["rows"] >= FEWEST_NAMED], copies.path / "by.csv")
    if "curves.csv" in written:
        write_csv(curves(model), copies.path / "curves.csv")
    if MODEL in written:
        save_model(model, copies.path)


def _training(run: Any, history: pd.DataFrame) -> None:
    """Each stage's curves, averaged over members and folds."""
    if not len(history):
        return
    for stage, lines in history.groupby(history["stage"].str.replace(" ", ""), sort=False):
        run.define_metric(f"training/{stage}/*", step_metric=f"training/{stage}/step")
        means = lines.groupby("step", as_index=False)[["train_loss", "validation_score"]].mean()
        for line in means.to_dict("records"):
            run.log({f"training/{stage}/{name}": value for name, value in line.items()})


def _scores(run: Any, metrics: dict[str, Any]) -> None:
    """By predictor, and under `score/` the default predictor's, which every run has.

    A search's winner is summed up by fold 0 alone, as in the terminal, since the search saw the others.
    """
    scored = {name: metrics[name] for name in ("ensemble", "glassbox") if metrics[name]}
    scored["score"] = metrics["glassbox"] or metrics["ensemble"]
    found = {f"{predictor}/{name}": x for predictor, own in scored.items() for name, x in own.items() if x}
    run.define_metric("folds/*", step_metric="fold")
    for fold in range(len(metrics["fold_rows"])):
        run.log({"fold": fold} | {f"folds/{name}": own["folds"][fold] for name, own in found.items()})
    if "seen_by_search" in metrics:
        summary = {name: own["folds"][0] for name, own in found.items()}
    else:
        summary = {name: own["mean"] for name, own in found.items()}
        summary |= {f"{name}_std": own["std"] for name, own in found.items()}
    run.summary.update(summary | {x: metrics[x] for x in ("fit_seconds", "seen_by_search") if x in metrics})


def _calibration(scores: pd.DataFrame) -> Any:
    wandb = import_wandb()
    from mnam.evaluation.reliability import share_inside

    points = [(level, share_inside(scores, level)) for level in np.linspace(0.05, 0.95, 19).round(2).tolist()]
    table = wandb.Table(data=points, columns=["nominal", "observed"])
    return wandb.plot.line(table, "nominal", "observed", title="Coverage of central intervals")


def _curves(model: Any) -> dict[str, Any]:
    """Each important term's contribution to each mode's mean, or under a log link its multiplier."""
    from mnam.explain.curves import curves, importances

    wandb, lines, charts = import_wandb(), curves(model), {}
    y = "multiplier" if "multiplier" in lines else "mean"
    ranked = importances(model)[["term", "importance"]]
    charts["importances"] = wandb.plot.bar(
        wandb.Table(dataframe=ranked), "term", "importance", title="Importance"
    )
    for rank, term in enumerate(ranked["term"][:CHARTED_TERMS]):
        own = lines[(lines["term"] == term) & lines["kind"].isin(["knot", "level"])]
        if (own["kind"] == "knot").any():
            table = wandb.Table(dataframe=own[["x", y]].assign(mode="mode " + own["mode"].astype(str)))
            charts[f"curves/{rank}"] = wandb.plot.line(table, "x", y, stroke="mode", title=term)
        else:
            labels = own["level"].astype(str) + ", mode " + own["mode"].astype(str)
            table = wandb.Table(dataframe=own[[y]].assign(level=labels))
            charts[f"curves/{rank}"] = wandb.plot.bar(table, "level", y, title=term)
    return charts
