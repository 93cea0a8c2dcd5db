"""The concurvity paper's experiments: python -m experiments.concurvity [NAME ...] [--quick]"""

import argparse
from pathlib import Path

from experiments.concurvity import california, seasonality, toys
from experiments.concurvity.bench import Bench

EXPERIMENTS = {
    "toys": toys.run,
    "seasonality": seasonality.run,
    "tradeoff": california.tradeoff,
    "importances": california.importances,
}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(EXPERIMENTS)}; all by default")
    parser.add_argument("--quick", action="store_true", help="tiny settings, to try the scripts")
    parser.add_argument("--runs", type=Path, default=Path("runs/concurvity"))
    parser.add_argument("--results", type=Path, default=Path(__file__).parents[1] / "results/concurvity")
    given = parser.parse_args(arguments)
    if unknown := set(given.names) - set(EXPERIMENTS):
        parser.error(f"there is no experiment '{unknown.pop()}'")
    for name in given.names or EXPERIMENTS:
        EXPERIMENTS[name](Bench(given.runs, given.results, given.quick))


if __name__ == "__main__":
    main()
