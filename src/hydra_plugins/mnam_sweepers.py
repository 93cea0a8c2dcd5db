"""mnam's two sweepers. Hydra imports this file at every start, so their work is imported only when needed."""

from typing import Any

from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext
from omegaconf import DictConfig


class _VerbSweeper(Sweeper):
    def __init__(self, **options: Any) -> None:
        self.options = options

    def setup(self, *, hydra_context: HydraContext, task_function: Any, config: DictConfig) -> None:
        from mnam.sweeps.launching import Launcher

        self.jobs = Launcher(task_function.verb, task_function.run, hydra_context, config)


class GridSweeper(_VerbSweeper):
    """Every combination of the lists. Unlike Hydra's own, it resumes, and outlives a failed job."""

    def sweep(self, arguments: list[str]) -> None:
        from mnam.sweeps.combinations import expand, parse, written_out

        cells = expand(parse([*written_out(self.options["params"]), *arguments], self.jobs), self.jobs)
        from mnam.sweeps.grid import run_grid

        run_grid(cells, self.jobs, self.options["max_batch_size"])


class OptunaSweeper(_VerbSweeper):
    """One Optuna study for each combination of the lists."""

    def sweep(self, arguments: list[str]) -> None:
        from mnam.sweeps.space import plan_searches

        searches = plan_searches(self.options, arguments, self.jobs)
        from mnam.sweeps.search import run_searches

        run_searches(searches, self.jobs)
