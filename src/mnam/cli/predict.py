"""`mnam predict`: score new rows. It imports neither Lightning nor scikit-learn."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from mnam.columns.prepare import id_column, known_target, rows_with_exposure
from mnam.config.settings import DataSettings, RunSettings
from mnam.datasets.named import load_frame
from mnam.errors import InputError
from mnam.explain.curves import explain
from mnam.fitted.file import load_model
from mnam.fitted.model import Fitted
from mnam.fitted.predictions import in_input_order, posterior_columns, prediction_columns
from mnam.io.console import say
from mnam.io.names import Header, counted, fold
from mnam.io.writing import write_csv
from mnam.runs.folder import claim, fingerprint


def run(settings: RunSettings) -> None:
    if not settings.run:
        raise InputError("Say which model to use: run=FOLDER, the out folder of `mnam fit`, or a model file.")
    model = load_model(settings.run, settings.family.plugin)
    if settings.predictor == "ensemble":
        model = model.as_ensemble()
    if settings.explain:
        model.readable()
    assert model.schema is not None
    data, trained = settings.data, model.reading
    frame = _read(data, model)
    features, notes = model.schema.read(frame, data)
    id_name = data.id or (trained.id if trained.id and trained.id in Header(frame) else None)
    ids = id_column(frame, id_name) if id_name else None
    # The schema remembers the features' codes and spelling, but not the target's.
    data = replace(data, missing=(*trained.missing, *data.missing), decimal=data.decimal or trained.decimal)
    data = replace(data, numeric=(*trained.numeric, *data.numeric))
    name = data.target or model.target.name
    target = known_target(frame, name, data) if data.target or name in Header(frame) else None
    for note in (*frame.attrs.get("notes", ()), *notes):
        say(note)

    tables = model.predictors[model.predictor].values.numpy().tobytes()
    identity = fingerprint(features, ids, target, tables, model.identity.encode())
    rows = _predictable(model, features, data)
    features, target = features.iloc[rows], None if target is None else target[rows]
    with claim("predict", settings, identity) as folder:
        results = _predictions(model, features, target, settings).set_axis(rows)
        write_csv(in_input_order(results, len(frame), ids), folder.output("predictions.csv"))
        if settings.explain:
            parts = explain(model, features)
            write_csv(parts.assign(row=rows[parts["row"]]), folder.output("explanations.csv"))
    if flagged := int((results["flags"] != "").sum()):
        say(f"Flagged {counted(flagged, 'row')} with values that are new to the model: see 'flags'.")
        say("Intervals allow for an unseen level or a new gap, but not for a number out of range.")
    say(f"Predicted {counted(len(rows), 'row')} into {folder.path / 'predictions.csv'}")


def _predictable(model: Fitted, features: pd.DataFrame, data: DataSettings) -> np.ndarray:
    """The rows that have an exposure, if the model needs one."""
    name = model.encoder.exposure and model.encoder.exposure.column
    if data.exposure and fold(data.exposure) != fold(name or ""):
        fitted = f"takes its exposure from the column '{name}'" if name else "was fitted without an exposure"
        raise InputError(f"This model {fitted}, so data.exposure='{data.exposure}' cannot apply.")
    if not name:
        return np.arange(len(features))
    if not (has := rows_with_exposure(features, name)).all():
        say(
            f"Left {counted(int((~has).sum()), 'row')} empty whose exposure '{name}' is missing, "
            f"first row {has.argmin() + 1:,}."
        )
    return np.flatnonzero(has)


def _read(data: DataSettings, model: Fitted) -> pd.DataFrame:
    """The table as `data` describes it, or if that lacks the model's columns, read as training's file was."""
    assert model.schema is not None
    trained = model.reading
    headed = replace(data, header=data.header and trained.header)
    unset = [name for name in ("header_line", "sheet", "separator", "quote") if getattr(data, name) is None]
    attempts = [data, headed, replace(headed, **{name: getattr(trained, name) for name in unset})]
    for index, attempt in enumerate(attempts):
        if attempt not in attempts[:index]:
            with suppress(InputError):
                header = Header(frame := _load(attempt, model))
                if all(name in header for name in model.schema.names):
                    return frame
    return _load(headed, model)


def _load(data: DataSettings, model: Fitted) -> pd.DataFrame:
    """Without a header, columns go by position, and leaving the target out shifts those after it."""
    frame, known = load_frame(data, model.reading.encoding), model.table_columns
    is_numbered = list(frame.columns) == [f"c{position}" for position in range(frame.shape[1])]
    if data.header or not is_numbered or not known or frame.shape[1] > len(known):
        return frame
    if frame.shape[1] == len(known):
        return frame.set_axis(known, axis=1)
    if frame.shape[1] < len(known) - 1:
        raise InputError(
            f"The table has {counted(frame.shape[1], 'column')} and no header; training's had {len(known)}. "
            "Give the same columns in the same order, with or without the target."
        )
    frame = frame.set_axis([name for name in known if name != model.target.name], axis=1)
    note = "The table has one column fewer than in training, which is taken to be the target."
    frame.attrs = {"notes": (*frame.attrs.get("notes", ()), note)}
    return frame


def _predictions(
    model: Fitted, features: pd.DataFrame, target: np.ndarray | None, settings: RunSettings
) -> pd.DataFrame:
    frames, start, with_modes = [], 0, model.predictor == "glassbox"
    for block in model.blocks(features):
        frame = prediction_columns(block, settings.quantiles, settings.above, model.target.whole, with_modes)
        if with_modes and target is not None:
            frame = frame.join(posterior_columns(block, target[start : (start := start + len(block))]))
        frames.append(frame)
    return pd.concat(frames, ignore_index=True).assign(flags=model.encoder.flags(features))
