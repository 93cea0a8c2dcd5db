"""Settings that an earlier release saved, as today's settings for the same model."""

from typing import Any

FORMAT_1_FAMILY = {"name": "gaussian", "exact": False, "balance": False}
"""Format 1 had plain Gaussian modes only, and no `family` to say so."""


def upgraded_config(saved: dict[str, Any]) -> dict[str, Any]:
    if "family" in saved:
        return saved
    data = {"data": {"exposure": None} | saved["data"]} if isinstance(saved.get("data"), dict) else {}
    return saved | data | {"family": dict(FORMAT_1_FAMILY)}
