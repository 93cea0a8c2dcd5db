"""The pictures and the report of a run."""

from pathlib import Path

from mnam.evaluation.results import Results


def write_pages(results: Results, folder: Path) -> None:
    """Write the run's figures, and `report.html` if it is wanted."""
