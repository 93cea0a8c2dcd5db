"""A grid: every cell as one job, in a folder of its own."""

from functools import partial
from pathlib import Path

from mnam.cli.app import run_verb
from mnam.cli.cells import Cell
from mnam.cli.console import say
from mnam.cli.launching import Launcher
from mnam.cli.sweep_folder import SweepFolder, say_how_to_sync
from mnam.cli.table import show_comparison
from mnam.runs import finished, require_resumable, wait_for
from mnam.settings import RunSettings


def run_grid(cells: list[Cell], launcher: Launcher, at_once: int | None) -> None:
    verb = launcher.verb
    sweep = SweepFolder(launcher.root, verb, "grid", cells)
    loaded = list({placed.folder: placed for placed in sweep.placed if not placed.error}.values())
    for placed in loaded:
        require_resumable(verb, placed.settings, placed.data_hash)
    with sweep.held():
        jobs = [p.job for p in loaded if not (p.data_hash and finished(verb, p.settings, p.data_hash))]
        say(f"Jobs: {len(jobs)} to run, {len(loaded) - len(jobs)} already done.")
        outcomes = launcher.run(partial(run_job, verb), jobs, at_once)
        sweep.conclude({job.folder: end.error for job, end in zip(jobs, outcomes, strict=True) if end.error})
    if verb != "predict":
        show_comparison(launcher.root)
    say(f"Results are in {launcher.root}")
    say_how_to_sync(launcher.root)
    sweep.require_success()


def run_job(verb: str, settings: RunSettings) -> None:
    """A worker that outlived a killed driver may still hold the folder, and its work counts."""
    wait_for(Path(str(settings.out)))
    run_verb(verb, settings)
