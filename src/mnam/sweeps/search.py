"""A search: trials on fold 0's training rows, and then the winner at full size in `best/`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from optuna.trial import FrozenTrial

from mnam.config.passwords import one_line
from mnam.errors import InputError
from mnam.io.console import say
from mnam.io.writing import write_csv
from mnam.runs.folder import (
    Run,
    claim,
    clear,
    differences,
    finished,
    recorded,
    require_resumable,
    wait_for,
)
from mnam.runs.outputs import SEARCH, STUDY, WINNER, planned, trial_files
from mnam.sweeps.folder import Placed, SweepFolder, say_how_to_sync, show_comparison
from mnam.sweeps.launching import Job, Launcher, Outcome
from mnam.sweeps.space import Search
from mnam.sweeps.study import Study, connect, opened, params_of, quiet_optuna, sampler
from mnam.sweeps.trial import Trial


def run_searches(searches: list[Search], launcher: Launcher) -> None:
    with quiet_optuna():
        # A bad sampler or address is refused before anything is written.
        sampler(searches[0], 0)
        if url := searches[0].options.storage:
            connect(url).engine.dispose()
        sweep = SweepFolder(launcher.root, launcher.verb, "search", [search.cell for search in searches])
        pairs = [pair for pair in zip(searches, sweep.placed, strict=True) if not pair[1].error]
        sweep.require_free()
        for search, placed in pairs:
            _require_room(search, placed, launcher)
        with sweep.held():
            errors = {}
            for search, placed in pairs:
                try:
                    _search(search, placed, launcher)
                except InputError as error:
                    if sweep.is_flat:
                        raise
                    errors[placed.folder] = one_line(error)
            sweep.conclude(errors)
    show_comparison(launcher.root, fold=0)
    say(f"Fold 0 is the clean score. Results are in {launcher.root}")
    say_how_to_sync(launcher.root)
    sweep.require_success()


def _require_room(search: Search, placed: Placed, launcher: Launcher) -> None:
    """Refuse now what the search, its trials or its winner would."""
    folder = require_resumable(SEARCH, placed.settings, placed.data_hash, _identity(search, launcher))
    trials = [name for number in range(search.options.n_trials) for name in trial_files(number)]
    folder.require_free([*trials, *(() if search.options.storage else STUDY)])
    Run(folder.path / "best").require_free(planned(launcher.verb, placed.settings))


def _identity(search: Search, launcher: Launcher) -> dict[str, Any]:
    return search.identity | {"verb": launcher.verb}


def _search(search: Search, placed: Placed, launcher: Launcher) -> None:
    is_lone = placed.folder == launcher.root
    with (
        claim(SEARCH, placed.settings, str(placed.data_hash), _identity(search, launcher)) as folder,
        opened(search, folder, is_lone) as study,
    ):
        tuned = ", ".join(search.tuned) or "nothing, as no searched setting applies"
        say(f"\n{'' if is_lone else f'{placed.folder.name}: '}Tuning {tuned}.")
        try:
            _run_trials(study, folder, placed, launcher)
        finally:
            study.release()
        winner = study.winner()
        _write_results(study, winner, folder)
        say(f"Trial {winner.number} wins: {_described(winner)}.")
        folder.reserve(*WINNER)
        _run_winner(search.overrides(winner.params if winner.number else {}), placed, launcher)


def _run_trials(study: Study, folder: Run, placed: Placed, launcher: Launcher) -> None:
    search, options = study.search, study.search.options
    work = Trial(folder.record()["id"], placed.data_hash, options.trial_members, search.objectives)
    n_trials, width = options.n_trials if search.tuned else 1, options.n_jobs or launcher.width
    batch = study.interrupted()
    if done := len(study.trials()) - len(batch):
        say(f"Trials: {done} already done.")
    while batch := batch or [study.ask() for _ in range(min(width, n_trials - len(study.trials())))]:
        jobs = [
            Job(search.overrides(t.params if t.number else {}), folder.path / "trials" / str(t.number))
            for t in batch
        ]
        folder.reserve(*(name for trial in batch for name in trial_files(trial.number)))
        for trial, outcome in zip(batch, launcher.run(work, jobs), strict=True):
            study.tell(trial, outcome)
            say(f"Trial {trial.number}: {_ending(outcome, search.objectives)} ({_described(trial)})")
        write_csv(study.table(), folder.output("trials.csv"))
        batch = []
    write_csv(study.table(), folder.output("trials.csv"))


def _write_results(study: Study, winner: FrozenTrial, folder: Run) -> None:
    objectives = study.search.objectives
    results = {"name": "optuna", "best_params": params_of(winner), "best_value": winner.values[0]}
    results |= {"best_trial": winner.number, "objectives": objectives}
    if len(objectives) > 1:
        from mnam.report.tradeoff import draw_tradeoff

        front = study.study.best_trials
        results["solutions"] = [{"params": params_of(trial), "values": trial.values} for trial in front]
        path = folder.output("tradeoff.png")
        draw_tradeoff(study.table(), objectives, [t.number for t in front], winner.number, path)
    folder.write_output("optimization_results.yaml", results)


def _run_winner(overrides: tuple[str, ...], placed: Placed, launcher: Launcher) -> None:
    best = Run(Path(placed.folder, "best"))
    settings = replace(launcher.settings(overrides), out=str(best.path), overwrite=False)
    if differences(best.record().get("config", recorded(settings)), recorded(settings)):
        # More trials have found a new winner.
        wait_for(best.path)
        clear(best)
    if not finished(launcher.verb, settings, str(placed.data_hash)):
        job = Job(overrides, best.path, "The winner at full size")
        if error := launcher.run(launcher.job, [job])[0].error:
            raise InputError(f"The winner failed at full size: {error}")
    say(f"To use its settings: mnam fit config={best.path}")


def _ending(outcome: Outcome, objectives: list[str]) -> str:
    if outcome.error:
        return f"failed. {outcome.error}"
    return ", ".join(f"{name} {outcome.value['scores'][name]:.4g}" for name in objectives)


def _described(trial: FrozenTrial) -> str:
    pairs = (f"{key}={f'{x:.3g}' if isinstance(x, float) else x}" for key, x in trial.params.items())
    return " ".join(pairs) if trial.number else "the defaults"
