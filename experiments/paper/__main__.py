"""Reproduce tables and figures of the MNAM paper. docs/paper.md describes them."""

import sys
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

from experiments.paper.runner import DATASETS, MODELS, SETTINGS, Runner
from mnam import InputError

TARGETS = (
    *("table1", "table2", "table3", "table4", "table5", "table6", "knots"),
    *("figure1", "figure3", "figure4", "figure5", "figure6", "appendix"),
)


def main(arguments: list[str] | None = None) -> int:
    parser = ArgumentParser("python -m experiments.paper", description=__doc__)
    add = parser.add_argument
    add("target", choices=["all", *TARGETS])
    add("--data", type=Path, help="a folder of data files; with it, nothing is downloaded")
    add("--datasets", nargs="+", choices=DATASETS, default=DATASETS, help="which to run on")
    add(
        "--settings",
        nargs="+",
        choices=[*SETTINGS, "none"],
        default=SETTINGS,
        help="none only rewrites tables",
    )
    add(
        "--set",
        nargs="+",
        default=(),
        metavar="KEY=VALUE",
        help="overrides for every run, noted in the tables",
    )
    add("--models", nargs="+", choices=MODELS, default=MODELS, help="to run for Tables 1, 3 and 6")
    add("--trials", type=int, help="of each search in Table 5: 40, or 2 if quick")
    add("--quick", action="store_true", help="tiny runs that only show that everything works")
    add("--runs", type=Path, help="runs/paper, or runs/paper-quick")
    add("--results", type=Path, help="experiments/results/paper, or if quick, results under the runs")
    given = parser.parse_args(arguments)
    if given.data and not given.data.expanduser().is_dir():
        parser.error(f"'{given.data}' is not a folder.")
    runs = given.runs or Path("runs/paper-quick" if given.quick else "runs/paper")
    runner = Runner(
        runs=runs,
        results=given.results or (runs / "results" if given.quick else Path("experiments/results/paper")),
        data=given.data and given.data.expanduser(),
        datasets=tuple(given.datasets),
        settings=tuple(name for name in SETTINGS if name in given.settings),
        models=tuple(given.models),
        quick=given.quick,
        trials=given.trials or (2 if given.quick else 40),
        overrides=tuple(given.set),
    )
    try:
        for target in TARGETS if given.target == "all" else [given.target]:
            import_module(f"experiments.paper.{target}").main(runner)
    except InputError as error:
        print(f"paper: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("paper: interrupted. The same command continues.", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
