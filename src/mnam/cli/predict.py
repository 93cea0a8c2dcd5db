"""`mnam predict`: score new rows. It imports neither Lightning nor scikit-learn."""

import numpy as np
import pandas as pd

from mnam.data.named import load_frame
from mnam.data.names import Header, counted
from mnam.data.prepare import id_column, known_target
from mnam.data.writing import write_csv
from mnam.errors import InputError
from mnam.explain.curves import explain
from mnam.fitted import Fitted
from mnam.model_file import load_model
from mnam.predictions import in_input_order, posterior_columns, prediction_columns
from mnam.runs import claim, fingerprint
from mnam.settings import RunSettings


def run(settings: RunSettings) -> None:
    if not settings.run:
        raise InputError("Say which model to use: run=FOLDER, the out folder of `mnam fit`, or a model file.")
    model = load_model(settings.run)
    if settings.predictor == "ensemble":
        model = model.as_ensemble()
    if settings.explain:
        model.readable()
    assert model.schema is not None
    data = settings.data
    frame = load_frame(data)
    features, notes = model.schema.read(frame, data)
    ids = id_column(frame, data.id) if data.id else None
    name = data.target or model.target.name
    target = known_target(frame, name, data) if data.target or name in Header(frame) else None
    for note in (*frame.attrs.get("notes", ()), *notes):
        print(note)

    tables = model.predictors[model.predictor].values.numpy().tobytes()
    identity = fingerprint(features, ids, target, tables, repr((model.target, model.encoder)).encode())
    with claim("predict", settings, identity) as folder:
        results = _predictions(model, features, target, settings)
        write_csv(in_input_order(results, len(frame), ids), folder.path / "predictions.csv")
        if settings.explain:
            write_csv(explain(model, features), folder.path / "explanations.csv")
    if flagged := int((results["flags"] != "").sum()):
        print(f"Flagged {counted(flagged, 'row')} with values that are new to the model: see 'flags'.")
    print(f"Predicted {counted(len(frame), 'row')} into {folder.path / 'predictions.csv'}")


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
