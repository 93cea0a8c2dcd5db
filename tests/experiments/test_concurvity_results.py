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
