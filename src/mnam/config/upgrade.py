"""Settings that an earlier release saved, as today's settings for the same model."""

from typing import Any

FORMAT_1_FAMILY = {"name": "gaussian", "exact": False, "balance": False}
"""Format 1 had plain Gaussian modes only, and no `family` to say so."""

LATER_DATA_SETTINGS = {"exposure": None, "header_line": None, "quote": None}


def upgraded_config(saved: dict[str, Any]) -> dict[str, Any]:
    if isinstance(saved.get("data"), dict):
        saved = saved | {"data": LATER_DATA_SETTINGS | saved["data"]}
    return saved if "family" in saved else saved | {"family": dict(FORMAT_1_FAMILY)}
