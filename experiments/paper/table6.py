"""Table 6: earth mover's distance against the baselines."""

from experiments.paper.runner import Runner
from experiments.paper.table3 import against_baselines

INTRO = (
    "The earth mover's distance between all test targets and all predictions, which for MNAM are samples; "
    "lower is better."
)


def main(runner: Runner) -> None:
    against_baselines(runner, "table6", "emd", INTRO)
