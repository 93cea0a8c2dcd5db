"""A grid: every cell as one job, in a folder of its own."""

from mnam.io.console import say
from mnam.runs.folder import finished, require_resumable
from mnam.runs.outputs import LOG
from mnam.sweeps.combinations import Cell
from mnam.sweeps.folder import SweepFolder, say_how_to_sync, show_comparison
from mnam.sweeps.launching import Launcher


def run_grid(cells: list[Cell], launcher: Launcher, at_once: int | None) -> None:
    verb = launcher.verb
    sweep = SweepFolder(launcher.root, verb, "grid", cells)
    loaded = list({placed.folder: placed for placed in sweep.placed if not placed.error}.values())
    sweep.require_free([LOG])
    for placed in loaded:
        require_resumable(verb, placed.settings, placed.data_hash)
    with sweep.held():
        jobs = [p.job for p in loaded if not (p.data_hash and finished(verb, p.settings, p.data_hash))]
        say(f"Jobs: {len(jobs)} to run, {len(loaded) - len(jobs)} already done.")
        sweep.run.reserve(*(f"{job.folder.name}/{LOG}" for job in jobs))
        outcomes = launcher.run(launcher.job, jobs, at_once)
        sweep.conclude({job.folder: end.error for job, end in zip(jobs, outcomes, strict=True) if end.error})
    if verb != "predict":
        show_comparison(launcher.root)
    say(f"Results are in {launcher.root}")
    say_how_to_sync(launcher.root)
    sweep.require_success()
