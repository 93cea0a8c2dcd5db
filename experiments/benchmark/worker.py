"""One system on one table, in a process of its own: `python -m experiments.benchmark.worker FOLDER`.

It reads the folder's `job.pickle`, touches `started` after its imports, and leaves a pickle for each split.
"""

import pickle
import sys
import time
from pathlib import Path

from experiments.benchmark.systems import set_up


def work(folder: Path) -> None:
    with (folder / "job.pickle").open("rb") as file:
        system, quick, parameters, X, y, splits = pickle.load(file)
    started = time.perf_counter()
    fit = set_up(system, quick, **parameters)
    imports = {"import_seconds": time.perf_counter() - started}
    (folder / "started").touch()
    for index, (training, test) in enumerate(splits):
        rows, new = (X.iloc[training], y[training]), X.iloc[test]
        started = time.perf_counter()
        model = fit(*rows)
        fitted = time.perf_counter()
        model.mean(new)
        facts = {"fit_seconds": fitted - started, "predict_seconds": time.perf_counter() - fitted}
        found = {name: components(new) for name, components in model.distributions.items()}
        (folder / "part").write_bytes(pickle.dumps((imports | facts | model.facts, found)))
        (folder / "part").rename(folder / f"{index}.split")


if __name__ == "__main__":
    work(Path(sys.argv[1]))
