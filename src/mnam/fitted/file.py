"""The model file: safetensors, with one JSON document in its metadata. See docs/formats.md.

Reading builds only mnam's own classes from plain values, and imports nothing that the file names.
"""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from mnam.columns.schema import Schema
from mnam.config.plain import from_plain, to_plain
from mnam.config.settings import DataSettings, FitSettings
from mnam.errors import InputError
from mnam.families.target import TargetScale
from mnam.fitted.model import READING_OPTIONS, Findings, Fitted
from mnam.io.writing import replacing
from mnam.model.gates import AdditiveGate, MlpGate, ReorderedGate
from mnam.model.tables import Tables
from mnam.terms.encoder import Encoder
from mnam.terms.placement import Placement
from mnam.terms.term import Term

FORMAT = 1
FILE_NAME = "model.safetensors"


def can_save(settings: FitSettings, predictor: str) -> bool:
    """A user's own gate is code, and the file holds none."""
    return predictor == "glassbox" or settings.gate.plugin is None or settings.starting_modes == 1


def require_savable(settings: FitSettings) -> None:
    if not can_save(settings, settings.predictor):
        raise InputError("An ensemble with a gate of your own cannot be saved. Use predictor=glassbox.")


def save_model(model: Fitted, path: str | Path) -> None:
    require_savable(model.settings)
    names = [name for name in model.predictors if can_save(model.settings, name)]
    tensors: dict[str, torch.Tensor] = {}
    for name in names:
        tables = model.predictors[name]
        tensors |= {f"{name}.values": tables.values, f"{name}.log_prior": tables.log_prior}
        tensors |= tables.gate.state_dict(prefix=f"{name}.gate.")
    if model.findings:
        tensors |= {f"findings.{name}": torch.tensor(x.copy()) for name, x in vars(model.findings).items()}
    plain = to_plain(model.settings)
    document = {
        "format": FORMAT,
        "predictors": names,
        "schema": model.schema and model.schema.to_dict(),
        "inputs": model.inputs,
        "reading": {name: getattr(model.reading, name) for name in READING_OPTIONS},
        "table_columns": model.table_columns,
        "terms": [asdict(term) for term in model.encoder.terms],
        "target": asdict(model.target),
        "settings": {field.name: plain[field.name] for field in fields(FitSettings)},
        "chosen": model.chosen,
        "notes": model.notes,
    }
    content = save(
        {name: x.contiguous().clone() for name, x in tensors.items()}, {"mnam": json.dumps(document)}
    )
    path = Path(path).expanduser()
    with replacing(path / FILE_NAME if path.is_dir() else path) as scratch:
        scratch.write_bytes(content)


def load_model(path: str | Path) -> Fitted:
    """From a model file, or from the folder of a `fit`."""
    path = Path(path).expanduser()
    file = path / FILE_NAME if path.is_dir() else path
    if not file.is_file():
        raise InputError(
            f"There is no model at '{path}'. Give a model file, or the `out` folder of `mnam fit`."
        )
    try:
        with safe_open(file, "pt") as stored:
            document = json.loads(stored.metadata()["mnam"])
            tensors = {name: stored.get_tensor(name).clone() for name in list(stored.keys())}
        if document["format"] <= FORMAT:
            return _model(document, tensors)
    except (SafetensorError, LookupError, AttributeError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"'{file}' is damaged, cut short or not an mnam model. Copy or fit it again."
        ) from error
    raise InputError(f"'{file}' has format {document['format']}, from a newer mnam. Upgrade mnam to open it.")


def _model(document: dict[str, Any], tensors: dict[str, torch.Tensor]) -> Fitted:
    def under(prefix: str) -> dict[str, torch.Tensor]:
        return {name.removeprefix(prefix): x for name, x in tensors.items() if name.startswith(prefix)}

    encoder = Encoder(tuple(Term(**_with_tuples(term)) for term in document["terms"]))
    predictors = {name: _tables(under(f"{name}."), under(f"{name}.gate.")) for name in document["predictors"]}
    if not predictors or not all(_is_sound(tables, encoder) for tables in predictors.values()):
        raise ValueError("the tables do not match the terms")
    findings = {name: x.numpy() for name, x in under("findings.").items()}
    return Fitted(
        encoder,
        TargetScale(**document["target"]),
        predictors,
        from_plain(FitSettings, document["settings"]),
        Findings(**findings) if findings else None,
        document["schema"] and Schema.from_dict(document["schema"]),
        tuple(document["inputs"]),
        document["chosen"],
        tuple(document["notes"]),
        from_plain(DataSettings, {name: document["reading"][name] for name in READING_OPTIONS}),
        tuple(document["table_columns"]),
    )


def _tables(tensors: dict[str, torch.Tensor], gate_state: dict[str, torch.Tensor]) -> Tables:
    gate: torch.nn.Module = AdditiveGate(tensors["log_prior"].shape[1])
    if gate_state:
        with torch.device("meta"):
            gate = ReorderedGate(MlpGate(*gate_state["gate.output.weight"].shape), gate_state["order"])
        gate.load_state_dict(gate_state, assign=True)
    return Tables(tensors["values"], tensors["log_prior"], gate.requires_grad_(False))


def _is_sound(tables: Tables, encoder: Encoder) -> bool:
    """Predicting the intercept alone raises here what would otherwise be raised at prediction."""
    modes = tables.modes(Placement(torch.zeros(1, 1, dtype=torch.long), torch.ones(1, 1)))
    is_finite = tables.values.isfinite().all() and modes.nll(torch.zeros(1)).isfinite().all()
    return len(tables.values) == encoder.offsets[-1] and bool(is_finite)


def _with_tuples(plain: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in plain.items()}
