import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="memory is measured as only Linux can")


def benchmark(results, *arguments):
    command = [sys.executable, "-m", "experiments.benchmark", *arguments, "--results", results]
    subprocess.run(list(map(str, command)), cwd=Path(__file__).parents[2], check=True)


def read(path):
    header, _, *lines = (line.strip("| \n").split(" | ") for line in path.read_text().splitlines())
    return pd.DataFrame(lines, columns=header)


def test_a_peer_is_compared_on_the_same_folds_and_kept_and_a_slow_one_gives_a_bound(tmp_path):
    given = ("accuracy", "--tables", "diabetes", "wine", "--systems")
    benchmark(tmp_path, *given, "mnam", "additive EBM", "--quick")
    first = pd.read_csv(tmp_path / "measurements.csv")
    benchmark(tmp_path, *given, "additive EBM", "default EBM", "--limit", "0.01")

    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "measurements.csv")[: len(first)], first)
    assert first.groupby("predictor").size().to_dict() == {"ensemble": 5, "glassbox": 5, "own": 5}
    crps, [line] = first.groupby("predictor")["crps"].mean(), read(tmp_path / "summary.md").to_dict("records")
    assert line["against additive EBM"] == f"{crps['glassbox'] / crps['own'] - 1:+.1%}"
    assert line["against default EBM"] == "-"
    assert read(tmp_path / "speed.md")["default EBM"][0].startswith("over ")
    assert (tmp_path / "accuracy_against_time.png").exists()


def test_the_uci_part_scores_the_published_splits(tmp_path):
    np.savetxt(tmp_path / "energy.txt.gz", np.random.default_rng(0).normal(size=(60, 3)))
    benchmark(tmp_path, "uci", "--quick", "--data", tmp_path)
    [line] = read(tmp_path / "uci.md").to_dict("records")
    assert line["Table"] == "energy" and 0 < float(line["mnam's NLL"].split()[0]) < 5


def test_the_families_part_sets_auto_beside_the_best_fixed_family(tmp_path):
    benchmark(tmp_path, "families", "--quick", "--tables", "diabetes")
    [line] = read(tmp_path / "families.md").to_dict("records")
    best = min(float(line[name]) for name in ("gaussian", "lognormal", "negative_binomial"))
    gap = float(line["auto against the best"].rstrip("%"))
    assert gap == pytest.approx(100 * (float(line["Its CRPS"]) / best - 1), abs=0.06)
