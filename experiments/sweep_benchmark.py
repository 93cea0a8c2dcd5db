"""The figures in docs/sweeps.md: a search's time and its winner, and a trial's overhead and memory.

    python experiments/sweep_benchmark.py [--full-ebm] [OVERRIDE ...]

Run it on a quiet Linux machine.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

MNAM = Path(sys.executable).with_name("mnam")
TINY = ("data.rows=500", "members=2", "steps=10", "folds=2", "report=false")


def evaluate(out: Path, *overrides: str) -> tuple[float, list[float]]:
    """The wall-clock seconds, and the resident megabytes after each trial."""
    started, memory = time.perf_counter(), []
    with subprocess.Popen(
        [MNAM, "evaluate", *overrides, f"out={out}"], stdout=subprocess.PIPE, text=True
    ) as run:
        for line in run.stdout or ():
            if line.startswith("Trial ") and "wins" not in line:
                status = Path(f"/proc/{run.pid}/status").read_text()
                memory.append(int(status.partition("VmRSS:")[2].split()[0]) / 1024)
    if run.returncode:
        sys.exit(run.returncode)
    return time.perf_counter() - started, memory


def search(folder: Path, trials: int, overrides: list[str]) -> float:
    seconds, _ = evaluate(folder / "search", "search=fast", f"hydra.sweeper.n_trials={trials}", *overrides)
    print(f"A search of {trials} trials, with its winner's run: {seconds:.0f} s")
    evaluate(folder / "defaults", *overrides)
    winner, defaults = (
        pd.read_parquet(folder / run / "folds/0/scores.parquet")["crps"]
        for run in ("search/best", "defaults")
    )
    gaps = winner - defaults
    print(f"CRPS on fold 0: winner {winner.mean():.4f}, defaults {defaults.mean():.4f}")
    print(f"Winner minus defaults: {gaps.mean():+.4f}, with a paired standard error of {gaps.sem():.4f}")
    return seconds


def ebm(out: Path, overrides: list[str], limit: float | None) -> None:
    """With a limit, the time is given as a bound. Its workers are stopped with it."""
    started = time.perf_counter()
    command = [MNAM, "evaluate", "model=ebm", "report=false", *overrides, f"out={out}"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True) as run:
        try:
            if run.wait(limit):
                sys.exit(run.returncode)
            print(f"One default EBM cross-validation: {time.perf_counter() - started:.0f} s")
        except subprocess.TimeoutExpired:
            done = [
                round(json.loads(fold.read_text())["fit_seconds"]) for fold in out.glob("folds/*/fold.json")
            ]
            print(f"One default EBM cross-validation: over {limit:.0f} s. Its finished folds took {done} s")
        finally:
            if run.poll() is None:
                os.killpg(run.pid, signal.SIGTERM)


def overhead(folder: Path, trials: int) -> None:
    """With the random sampler, which takes no time, all but training between two starts is overhead."""
    common = ("search=fast", f"hydra.sweeper.n_trials={trials}", *TINY)
    for sampler in ("random", "gp"):
        _, memory = evaluate(folder / sampler, *common, f"hydra/sweeper/sampler={sampler}")
        table = pd.read_csv(folder / sampler / "trials.csv", parse_dates=["datetime_start"])
        spare = (-table["datetime_start"].diff(-1).dt.total_seconds() - table["seconds"])[1:]
        marks = ", ".join(f"{memory[n - 1]:.0f} MB after {n}" for n in (trials // 5, trials // 2, trials))
        print(f"sampler={sampler}: {spare.mean():.3f} s a trial beyond training; {marks}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full-ebm", action="store_true", help="let the EBM run on once it has lost")
    parser.add_argument("--trials", type=int, default=30)
    parser.add_argument("--overhead-trials", type=int, default=100)
    parser.add_argument("overrides", nargs="*", help="for the search, the defaults and the EBM")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        seconds = search(Path(name), given.trials, given.overrides)
        ebm(Path(name, "ebm"), given.overrides, None if given.full_ebm else 1.1 * seconds)
        overhead(Path(name), given.overhead_trials)


if __name__ == "__main__":
    main()
