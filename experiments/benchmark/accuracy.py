"""Every system on every real table. `measurements.csv` keeps each split's figures between runs."""

import math
from argparse import Namespace
from datetime import date

import pandas as pd

from experiments.benchmark.measuring import measure
from experiments.benchmark.summary import write_summary
from experiments.benchmark.systems import PEERS
from experiments.benchmark.tables import TABLES, load

CALIFORNIA_ONLY = ("mnam k=4", "mnam accurate")


def run(options: Namespace) -> None:
    path = options.results / "measurements.csv"
    lines = pd.read_csv(path) if path.exists() else pd.DataFrame(columns=["table", "system"])
    for name in options.tables:
        if not (table := load(name, options.data)):
            print(f"{name}: skipped, as {TABLES[name].file} is not under the data folder")
            continue
        for system in options.systems:
            is_own = (lines["table"] == name) & (lines["system"] == system)
            own = lines[is_own]
            deserves_longer = len(own) and own["crps"].isna().any() and own["limit"].max() < options.limit
            is_kept = system in PEERS and len(own) and not options.afresh and not deserves_longer
            if is_kept or (system in CALIFORNIA_ONLY and name != "california"):
                continue
            print(f"{name}: {system}", flush=True)
            limit = options.limit if system in PEERS else math.inf
            found = measure(system, *table, TABLES[name].splits(len(table[1])), limit, options.quick)
            found = found.assign(table=name, measured=str(date.today()))
            lines = pd.concat([lines[~is_own], found], ignore_index=True)
            lines.to_csv(path, index=False, float_format="%.7g")
    if (lines["system"] == "mnam").any():
        write_summary(pd.read_csv(path), options.results)
