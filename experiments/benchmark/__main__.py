"""mnam beside its peers, one system at a time, each with all the cores. Run it on a quiet Linux machine.

    python -m experiments.benchmark {accuracy,families,claims,uci,scale,interfaces} [--data FOLDER] ...

docs/benchmarks.md has the method.
"""

import argparse
from pathlib import Path

from experiments.benchmark import accuracy, claims, families, interfaces, scale, uci
from experiments.benchmark.systems import SYSTEMS
from experiments.benchmark.tables import TABLES

PARTS = {
    "accuracy": accuracy,
    "families": families,
    "claims": claims,
    "uci": uci,
    "scale": scale,
    "interfaces": interfaces,
}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("part", choices=PARTS)
parser.add_argument(
    "--data", type=Path, help="a folder with the tables' files; a table without one is skipped"
)
parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES), metavar="TABLE")
parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS), metavar="SYSTEM")
parser.add_argument("--afresh", action="store_true", help="measure the peers again, and not only mnam")
parser.add_argument("--limit", type=float, default=600, help="a peer's seconds on one table")
parser.add_argument("--sizes", nargs="+", default=interfaces.SIZES, metavar="ROWSxFEATURES")
parser.add_argument("--quick", action="store_true", help="tiny settings, which only check that all runs")
parser.add_argument(
    "--results", type=Path, help="by default experiments/results/benchmark, or with --quick under runs/"
)
options = parser.parse_args()
committed = Path(__file__).parents[1] / "results" / "benchmark"
options.results = options.results or (Path("runs", "benchmark-quick") if options.quick else committed)
options.results.mkdir(parents=True, exist_ok=True)
PARTS[options.part].run(options)
