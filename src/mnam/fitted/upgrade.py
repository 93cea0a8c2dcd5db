"""A model file of format 1, as the document and tensors of today's."""

from dataclasses import asdict, fields
from typing import Any

import torch
from torch import Tensor

from mnam.config.upgrade import LATER_DATA_SETTINGS, upgraded_config
from mnam.families.likelihood import ORDINARY
from mnam.families.support import Support
from mnam.terms.axes import AXES


def from_format_1(
    document: dict[str, Any], tensors: dict[str, Tensor]
) -> tuple[dict[str, Any], dict[str, Tensor]]:
    terms, target = document["terms"], document["target"]
    tensors = tensors | {
        f"terms.{name}": torch.tensor([x for term in terms for x in term[name]], dtype=torch.float64)
        for name in ("knots", "counts")
    }
    for name in document["predictors"]:
        tensors[f"{name}.piles"] = torch.full(tensors[f"{name}.log_prior"].shape, ORDINARY)
    scales = {"origin": target["centre"], "unit": target["scale"]}
    encoding = document["reading"]["encoding"] or "any"  # Its tables were read with every code page in play.
    return document | {
        "digest": _identity(document),
        "terms": [{"name": term["name"], "axes": [_axis(term)]} for term in terms],
        "exposure": None,
        "target": target | scales | {"family": "gaussian", "support": asdict(Support())},
        "settings": upgraded_config(document["settings"]),
        "reading": LATER_DATA_SETTINGS | document["reading"] | {"encoding": encoding},
        "chosen": {"family": "gaussian"} | document["chosen"],
    }, tensors


def _axis(term: dict[str, Any]) -> dict[str, Any]:
    own = {field.name: term[field.name] for field in fields(AXES[term["kind"]]) if field.name in term}
    return own | {"kind": term["kind"], "knots": len(term["knots"])}


def _identity(document: dict[str, Any]) -> str:
    """The text by which a format 1 run of `mnam predict` knows its model, so that the run still matches."""

    def text(name: str, values: dict[str, Any]) -> str:
        pairs = (f"{key}={tuple(x) if isinstance(x, list) else x!r}" for key, x in values.items())
        return f"{name}({', '.join(pairs)})"

    terms = [text("Term", term) for term in document["terms"]]
    listed = ", ".join(terms) + "," * (len(terms) == 1)
    return f"({text('TargetScale', document['target'])}, Encoder(terms=({listed})))"
