"""Settings that an earlier release saved, as today's settings for the same model."""

from typing import Any


def format_1_settings() -> dict[str, Any]:
    """What format 1 always did, and had no settings for: plain Gaussian modes, and splits of single rows."""
    return {"family": {"name": "gaussian", "exact": False, "balance": False}, "keep_together": False}


def upgraded_config(saved: dict[str, Any]) -> dict[str, Any]:
    if "family" in saved:
        return saved
    data = {"data": {"exposure": None} | saved["data"]} if isinstance(saved.get("data"), dict) else {}
    return saved | data | format_1_settings()
