"""The model file: safetensors, with one JSON document in its metadata. See docs/formats.md.

Reading builds only mnam's own classes from plain values, and imports nothing that the file names.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from mnam.columns.schema import Schema
from mnam.config.passwords import without_passwords
from mnam.config.plain import from_plain, to_plain
from mnam.config.plugins import Plugin
from mnam.config.settings import DataSettings, FitSettings
from mnam.errors import InputError
from mnam.families.catalogue import by_name, named_family
from mnam.families.family import Family
from mnam.families.isolation import isolated
from mnam.families.likelihood import Likelihood
from mnam.families.support import Support
from mnam.families.target import Target
from mnam.fitted.model import READING_OPTIONS, Findings, Fitted
from mnam.fitted.upgrade import from_format_1
from mnam.io.digest import BLANK, is_intact, sealed
from mnam.io.writing import replacing
from mnam.model.gates import AdditiveGate, MlpGate, ReorderedGate
from mnam.model.tables import Tables
from mnam.terms.axes import AXES, Axis
from mnam.terms.encoder import Encoder, Exposure
from mnam.terms.placement import Placement
from mnam.terms.term import Term

FORMAT = 2
FILE_NAME = "model.safetensors"


class DamagedFile(InputError):
    """A model file that cannot be read, and that fitting again would replace."""


def can_save(settings: FitSettings, predictor: str) -> bool:
    """A user's own gate is code, and the file holds none."""
    return predictor == "glassbox" or settings.gate_in_use.plugin is None or settings.starting_modes == 1


def require_savable(settings: FitSettings) -> None:
    if not can_save(settings, settings.predictor):
        raise InputError("An ensemble with a gate of your own cannot be saved. Use predictor=glassbox.")


@isolated
def save_model(model: Fitted, path: str | Path) -> None:
    require_savable(model.settings)
    names = [name for name in model.predictors if can_save(model.settings, name)]
    terms, target, likelihood = model.encoder.terms, model.target, model.target.likelihood
    knots = [x for term in terms for axis in term.axes for x in axis.knots]
    tensors = {
        "terms.knots": torch.tensor(knots, dtype=torch.float64),
        "terms.counts": torch.from_numpy(model.encoder.counts[1:]),
    }
    for name in names:
        tables = model.predictors[name]
        tensors |= {f"{name}.{part}": getattr(tables, part) for part in ("values", "log_prior", "piles")}
        tensors |= tables.gate.state_dict(prefix=f"{name}.gate.")
    if model.findings:
        tensors |= {f"findings.{name}": torch.tensor(x.copy()) for name, x in vars(model.findings).items()}
    plain = without_passwords(to_plain(model.settings))
    document = {
        "format": FORMAT,
        "digest": BLANK,
        "predictors": names,
        "schema": model.schema and model.schema.to_dict(),
        "inputs": model.inputs,
        "reading": {name: getattr(model.reading, name) for name in READING_OPTIONS},
        "table_columns": model.table_columns,
        "terms": [{"name": term.name, "axes": list(map(_described, term.axes))} for term in terms],
        "exposure": model.encoder.exposure and asdict(model.encoder.exposure),
        "target": {name: getattr(target, name) for name in ("name", "origin", "unit", "whole")}
        | {name: getattr(likelihood, name) for name in ("centre", "scale", "floor")}
        | {"family": target.family.name, "support": asdict(likelihood.support)},
        "settings": {field.name: plain[field.name] for field in fields(FitSettings)},
        "chosen": model.chosen,
        "notes": model.notes,
    }
    content = save(
        {name: x.contiguous().clone() for name, x in tensors.items()}, {"mnam": json.dumps(document)}
    )
    path = Path(path).expanduser()
    with replacing(path / FILE_NAME if path.is_dir() else path) as scratch:
        scratch.write_bytes(sealed(content))


@isolated
def load_model(path: str | Path, family: Plugin | None = None) -> Fitted:
    """From a model file, or from the folder of a `fit`. A `family` of the user's own must be named again."""
    path = Path(path).expanduser()
    file = path / FILE_NAME if path.is_dir() else path
    if not file.is_file():
        raise InputError(
            f"There is no model at '{path}'. Give a model file, or the `out` folder of `mnam fit`."
        )
    with _as_damage(file), safe_open(file, "pt") as stored:
        document = json.loads(stored.metadata()["mnam"])
        is_newer = document["format"] > FORMAT
        tensors = {name: stored.get_tensor(name).clone() for name in list(stored.keys())}
    if is_newer:
        newer = f"'{file}' has format {document['format']}, from a newer mnam"
        if is_intact(file):
            raise InputError(f"{newer}. Upgrade mnam to open it.")
        raise DamagedFile(f"{newer}, or is damaged. Upgrade mnam, copy it again, or repeat its `mnam fit`.")
    with _as_damage(file):
        if not is_intact(file):
            raise ValueError("the digest does not match")
        if document["format"] == 1:
            document, tensors = from_format_1(document, tensors)
        settings = from_plain(FitSettings, document["settings"])
    own = _own_family(settings, family)
    with _as_damage(file):
        return _model(document, tensors, settings, own or by_name(document["target"]["family"], settings))


def saved_model(folder: Path, family: Plugin | None) -> Fitted | None:
    """The model that a run left in its folder, unless there is none or it is damaged."""
    try:
        return load_model(folder, family) if (folder / FILE_NAME).is_file() else None
    except DamagedFile:
        return None


@contextmanager
def _as_damage(file: Path) -> Iterator[None]:
    try:
        yield
    except (SafetensorError, LookupError, AttributeError, TypeError, ValueError, RuntimeError) as error:
        raise DamagedFile(
            f"'{file}' is damaged, cut short or not an mnam model. Copy it again, or repeat its `mnam fit`."
        ) from error


def _own_family(settings: FitSettings, given: Plugin | None) -> Family | None:
    if not (stored := settings.family.plugin):
        return None
    if not given or given.path.replace(":", ".") != stored.path.replace(":", "."):
        raise InputError(
            f"This model needs the family {stored.path}, and opening a file imports nothing unasked. If you "
            f"trust that code, add +family._target_={stored.path}, or in Python give it as load(family=...)."
        )
    return named_family(settings)


def _model(
    document: dict[str, Any], tensors: dict[str, torch.Tensor], settings: FitSettings, family: Family
) -> Fitted:
    def under(prefix: str) -> dict[str, torch.Tensor]:
        return {name.removeprefix(prefix): x for name, x in tensors.items() if name.startswith(prefix)}

    encoder, stored = _encoder(document, under("terms.")), document["target"]
    support = Support(**_with_tuples(stored["support"]))
    likelihood = Likelihood(family, stored["centre"], stored["scale"], stored["floor"], support)
    target = Target(stored["name"], likelihood, stored["origin"], stored["unit"], stored["whole"])
    predictors = {
        name: _tables(under(f"{name}."), under(f"{name}.gate."), target) for name in document["predictors"]
    }
    if not predictors or not all(_is_sound(tables, encoder) for tables in predictors.values()):
        raise ValueError("the tables do not match the terms")
    findings = {name: x.numpy() for name, x in under("findings.").items()}
    return Fitted(
        encoder,
        target,
        predictors,
        settings,
        Findings(**findings) if findings else None,
        document["schema"] and Schema.from_dict(document["schema"]),
        tuple(document["inputs"]),
        document["chosen"],
        tuple(document["notes"]),
        from_plain(
            DataSettings, {name: x for name, x in document["reading"].items() if name in READING_OPTIONS}
        ),
        tuple(document["table_columns"]),
        document["digest"],
    )


def _described(axis: Axis) -> dict[str, Any]:
    """The header has room for only so much, so it gives just the number of knots."""
    return vars(axis) | {"kind": axis.kind, "knots": len(axis.knots)}


def _encoder(document: dict[str, Any], tensors: dict[str, torch.Tensor]) -> Encoder:
    knots, counts = (iter(tensors[name].tolist()) for name in ("knots", "counts"))

    def axis(kind: str, **stored: Any) -> Axis:
        stored["knots"] = list(islice(knots, stored["knots"]))
        return AXES[kind](**_with_tuples(stored))

    terms = (Term(term["name"], tuple(axis(**own) for own in term["axes"])) for term in document["terms"])
    counted = tuple(replace(term, counts=tuple(islice(counts, term.size))) for term in terms)
    return Encoder(counted, document["exposure"] and Exposure(**document["exposure"]))


def _tables(tensors: dict[str, torch.Tensor], gate_state: dict[str, torch.Tensor], target: Target) -> Tables:
    gate: torch.nn.Module = AdditiveGate(tensors["log_prior"].shape[1])
    if gate_state:
        with torch.device("meta"):
            gate = ReorderedGate(MlpGate(*gate_state["gate.output.weight"].shape), gate_state["order"])
        gate.load_state_dict(gate_state, assign=True)
    parts = tensors["values"], tensors["log_prior"], tensors["piles"]
    return Tables(*parts, gate.requires_grad_(False), target.for_training)


def _is_sound(tables: Tables, encoder: Encoder) -> bool:
    """Predicting the intercept alone raises here what would otherwise be raised at prediction."""
    modes = tables.modes(Placement(torch.zeros(1, 1, dtype=torch.long), torch.ones(1, 1)))
    is_finite = tables.values.isfinite().all() and modes.mean().isfinite().all()
    return len(tables.values) == encoder.offsets[-1] and bool(is_finite)


def _with_tuples(plain: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in plain.items()}
