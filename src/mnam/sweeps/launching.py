"""Jobs through any Hydra launcher, with one outcome for each however it ends."""

import copy
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from hydra.errors import HydraException
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf, flag_override

from mnam.config.arguments import escaped, quote
from mnam.config.passwords import one_line, safe_message
from mnam.config.settings import RunSettings
from mnam.errors import InputError
from mnam.runs.folder import dated_folder, wait_for
from mnam.runs.outputs import LOG
from mnam.sweeps.composing import settings_of, swapped
from mnam.sweeps.courier import Courier, delivered

SLURM_TRIALS = 8
"""Trials at once on a cluster. With more, the sampler has little to learn from between batches."""
Work = Callable[[RunSettings], Any]


@dataclass(frozen=True)
class Job:
    """Overrides, and the folder that they run in. A job with a `title` says when it has ended."""

    overrides: tuple[str, ...]
    folder: Path
    title: str = ""


@dataclass(frozen=True)
class Outcome:
    value: Any = None
    error: str | None = None


class Launcher:
    """Composes and runs the jobs of one sweep of `verb`, whose folder is `root`. `job` runs the verb."""

    def __init__(self, verb: str, work: Work, context: HydraContext, config: DictConfig) -> None:
        self.job = partial(_when_free, work)
        self.verb, self.context, self.config = verb, context, copy.deepcopy(config)
        hydra = self.config.hydra
        self.root = Path(hydra.sweep.dir or dated_folder("sweep")).expanduser()
        self.kind = hydra.launcher._target_.rpartition(".")[2].removesuffix("Launcher").lower()
        # Launchers pickle this config into files, so the study's address and its password stay out of it.
        with flag_override(hydra, ["readonly", "struct"], False):
            hydra.sweep.dir = escaped(str(self.root))
            hydra.sweeper = None
            given: Any = OmegaConf.to_container(hydra.overrides.hydra, resolve=False)
            kept = [text for text in given if "hydra.sweeper" not in text]
            hydra.overrides.hydra = [*kept, "++hydra.sweeper.storage=null", "hydra.sweep.subdir=."]

    @property
    def width(self) -> int:
        """How many jobs run at once."""
        if self.kind == "basic":
            return 1
        if self.kind == "slurm":
            return min(self.config.hydra.launcher.array_parallelism, SLURM_TRIALS)
        from joblib import effective_n_jobs

        return effective_n_jobs(self.config.hydra.launcher.n_jobs if self.kind == "joblib" else -1)

    def settings(self, overrides: Sequence[str]) -> RunSettings:
        return settings_of(self._composed(overrides))

    def _composed(self, overrides: Sequence[str]) -> DictConfig:
        config = self.context.config_loader.load_sweep_config(self.config, list(overrides))
        with flag_override(config, "struct", False):
            del config["hydra"]
        return config

    def run(self, work: Work, jobs: Sequence[Job], at_once: int | None = None) -> list[Outcome]:
        # submitit's local executor starts all that it is given at once.
        size = at_once or (self.width if self.kind == "local" else len(jobs)) or 1
        batches = (jobs[start : start + size] for start in range(0, len(jobs), size))
        return [outcome for batch in batches for outcome in self._launch(work, batch)]

    def _launch(self, work: Work, jobs: Sequence[Job]) -> list[Outcome]:
        # submitit pickles into files all that a job is given, and all that it gives back.
        courier = Courier(self._composed if self.kind in ("local", "slurm") else None)
        overrides = [
            [*courier.take(job.overrides), f"out={quote(str(job.folder))}", "overwrite=false"] for job in jobs
        ]
        titles, threads = [job.title for job in jobs], self._threads(len(jobs))
        task = partial(_attempt, work, titles, courier.tickets, threads)
        try:
            with (
                courier.under_way(self.config) as config,
                self._outliving_submitit_jobs(),
                swapped(HydraConfig.instance(), "cfg", None),
            ):
                launcher = Plugins.instance().instantiate_launcher(self.context, task, config)
                return [returned.return_value for returned in launcher.launch(overrides, 0)]
        except BrokenProcessPool:
            # One death takes joblib's whole batch. Halving finds its cause, and finished work is not redone.
            if len(jobs) == 1:
                return [Outcome(error="Its process was killed, perhaps for lack of memory.")]
            return self.run(work, jobs, (len(jobs) + 1) // 2)
        except HydraException:
            raise
        except Exception as error:
            raise InputError(f"The {self.kind} launcher failed: {one_line(error)}") from error

    def _threads(self, jobs: int) -> int | None:
        """Each worker's share of the cores, unless the user has chosen it."""
        if self.kind == "basic" or "OMP_NUM_THREADS" in os.environ:
            return None
        if self.kind == "slurm":
            return self.config.hydra.launcher.cpus_per_task
        from joblib import cpu_count

        return max(cpu_count() // min(self.width, jobs), 1)

    @contextmanager
    def _outliving_submitit_jobs(self) -> Iterator[None]:
        """Hydra's launcher would raise at the first dead job, and lose sight of those still running."""
        if self.kind not in ("local", "slurm"):
            yield
            return
        import submitit

        results = submitit.Job.results

        def always_results(job: Any) -> list[Any]:
            try:
                return results(job)
            except (submitit.core.utils.UncompletedJobError, OSError):
                outcome = Outcome(error=f"Job {job.job_id} was killed or lost. See {job.paths.stderr}")
                return [JobReturn(status=JobStatus.COMPLETED, _return_value=outcome)]

        with swapped(submitit.Job, "results", always_results):
            yield


def _when_free(work: Work, settings: RunSettings) -> None:
    """A worker that outlived a killed driver may still hold the folder, and its work counts."""
    wait_for(Path(str(settings.out)))
    work(settings)


def _attempt(
    work: Work, titles: list[str], tickets: list[int | None], threads: int | None, config: DictConfig
) -> Outcome:
    """One job, in its worker. What it prints goes to its log, so that jobs do not talk over each other."""
    started, hydra, folder = time.perf_counter(), HydraConfig.get(), Path(config.out)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / LOG).open("a", buffering=1, encoding="utf-8") as log, ExitStack() as stack:
        stack.enter_context(redirect_stdout(log))
        if not (sys.stderr.isatty() and hydra.launcher._target_.endswith("BasicLauncher")):
            stack.enter_context(redirect_stderr(log))
        try:
            if threads:
                import torch

                torch.set_num_threads(threads)
            outcome = Outcome(work(settings_of(delivered(config, tickets[hydra.job.num]))))
        except Exception as error:
            print(safe_message(traceback.format_exc()))
            outcome = Outcome(error=one_line(error))
    if title := titles[hydra.job.num]:
        ending = "failed" if outcome.error else "finished"
        print(f"{title}: {ending} after {time.perf_counter() - started:.1f} s.", flush=True)
    return outcome
