"""Settings that an earlier release saved, as today's settings for the same model."""

from typing import Any

LATER_DATA_SETTINGS = {"exposure": None, "header_line": None, "quote": None}


def format_1_settings() -> dict[str, Any]:
    """What format 1 always did, and had no settings for: plain Gaussian modes, and splits of single rows."""
    return {"family": {"name": "gaussian", "exact": False, "balance": False}, "keep_together": False}


def upgraded_config(saved: dict[str, Any]) -> dict[str, Any]:
    if isinstance(saved.get("data"), dict):
        saved = saved | {"data": LATER_DATA_SETTINGS | saved["data"]}
    return saved if "family" in saved else saved | format_1_settings()
