"""The pictures and the report of a run."""

import warnings

from mnam.evaluation.results import Results
from mnam.report.curve_figures import overview_figure
from mnam.report.evidence import run_evidence
from mnam.report.figures import training_figure
from mnam.report.report import render
from mnam.report.view import view_of
from mnam.runs.folder import Run


def write_pages(results: Results, run: Run) -> None:
    """Write the run's figures, and `report.html` if it is wanted."""
    view = view_of(results.model, results.table.dataset) if results.model else None
    with warnings.catch_warnings():
        # Matplotlib's own font lacks many scripts. The report shows such names in the browser's fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        if results.folds and len(history := results.history()):
            training_figure(history).savefig(run.output("training.png"))
        if view:
            overview_figure(view).savefig(run.output("curves.png"))
    if results.settings.report:
        render(view, run_evidence(results)).save(run.output("report.html"))
