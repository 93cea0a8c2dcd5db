import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def script(name, *arguments):
    subprocess.run([sys.executable, "-m", f"experiments.{name}", *map(str, arguments)], cwd=ROOT, check=True)


def test_every_concurvity_experiment_writes_its_figure_and_table(tmp_path):
    script("concurvity", "--quick", "--runs", tmp_path / "runs", "--results", tmp_path)
    assert {path.stem for path in tmp_path.glob("*.png")} == {
        "toys",
        "seasonality",
        "tradeoff",
        "importances",
    }
    lines = {path.stem: len(path.read_text().splitlines()) - 2 for path in tmp_path.glob("*.md")}
    assert lines == {"toys": 6, "seasonality": 3, "tradeoff": 7}


def test_the_benchmark_prints_each_systems_ratio_to_the_peer(tmp_path):
    tiny = ["data.rows=100", "folds=2", "members=2", "steps=5", "report=false"]
    script("benchmark", "--results", tmp_path, *tiny, "+model.options={outer_bags:1,max_rounds:2,n_jobs:1}")
    peer, *ours = (line.split(" | ") for line in (tmp_path / "benchmark.md").read_text().splitlines()[2:])
    assert peer[0] == "| additive EBM" and peer[-1] == "1.00 |" and len(ours) == 3
