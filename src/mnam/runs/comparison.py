"""Folders of runs as rows to compare: seeds pooled, the best marked, and paired tests."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mnam.config.plain import flattened
from mnam.errors import InputError
from mnam.runs.folder import INCIDENTAL, Run
from mnam.runs.outputs import RECORD, SEARCH, SWEEP_RECORD

TABLE_KEYS = ("data.name", "data.path", "data._target_", "data.target", "data.sheet", "data.rows")
"""Rows are compared only with those that agree on these."""
NOT_LABELS = (*INCIDENTAL, *TABLE_KEYS, "seed", "quantiles", "above", "by", "explain", "data.id")


@dataclass(frozen=True)
class Entry:
    """One run, or a job that its sweep lists. `problem` says why it has no scores."""

    path: Path
    config: dict[str, Any]
    record: dict[str, Any]
    metrics: dict[str, Any]
    problem: str | None


@dataclass(frozen=True)
class Row:
    """The runs that differ only in seed. `runs` has the scored ones by seed."""

    data: str
    label: str
    runs: dict[int, Entry]
    problems: list[Entry]
    wanted: str | None
    fold: int | None

    @property
    def predictor(self) -> str:
        has_box = all(run.metrics["glassbox"] for run in self.runs.values())
        return "glassbox" if has_box and self.wanted != "ensemble" else "ensemble"

    @property
    def is_optimistic(self) -> bool:
        """Whether a search saw some of the rows that these scores come from."""
        return any(any(self._shown(run.metrics.get("seen_by_search", []))) for run in self.runs.values())

    def scores(self, metric: str, seeds: Sequence[int] | None = None) -> np.ndarray:
        """One value for each seed and fold, or none if a run lacks the metric."""
        found = [self.runs[seed].metrics[self.predictor].get(metric) for seed in seeds or sorted(self.runs)]
        return np.array([x for own in found for x in self._shown(own["folds"])] if all(found) else [])

    def _shown(self, by_fold: list[Any]) -> list[Any]:
        return by_fold if self.fold is None else by_fold[self.fold : self.fold + 1]


def read_rows(folders: Sequence[Path], predictor: str | None = None, fold: int | None = None) -> list[Row]:
    entries = {entry.path.resolve(): entry for folder in folders for entry in _entries(folder)}
    if not entries:
        raise InputError(f"There are no runs of `mnam evaluate` or `mnam fit` in '{folders[0]}'.")
    tables: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries.values():
        tables[repr([entry.config.get(key) for key in TABLE_KEYS])].append(entry)
    firsts = [{key: own[0].config.get(key) for key in TABLE_KEYS} for own in tables.values()]
    names = []
    for table in firsts:
        namesakes = [other for other in firsts if other["data.name"] == table["data.name"]]
        names.append(_labels(namesakes, "data.name")[namesakes.index(table)])
    return [
        Row(name.removeprefix("data="), label, *_by_seed(pool), predictor, fold)
        for name, own in zip(names, tables.values(), strict=True)
        for label, pool in _pools(own)
    ]


def best_rows(rows: Sequence[Row], metric: str) -> list[Row]:
    """The best row on each table that has several. An optimistic row cannot be the best."""
    best = []
    for data in dict.fromkeys(row.data for row in rows):
        rivals = [r for r in rows if r.data == data and len(r.scores(metric)) and not r.is_optimistic]
        means = np.array([row.scores(metric).mean() for row in rivals])
        losses = {"likelihood": -means, "coverage90": abs(means - 0.9), "balance": abs(means - 1)}.get(
            metric, means
        )
        if len(rivals) > 1:
            best += [row for row, loss in zip(rivals, losses, strict=True) if loss == losses.min()]
    return best


def reference_rows(rows: Sequence[Row], against: str) -> dict[str, Row]:
    """On each table, the row that has this label, or some of its words, or a run in a folder of this name."""
    words = set(against.replace(",", " ").split())
    found: dict[str, Row] = {}
    for data in dict.fromkeys(row.data for row in rows):
        own = [row for row in rows if row.data == data and row.runs]
        exact = [r for r in own if against in (r.label, *(run.path.name for run in r.runs.values()))]
        matches = exact or [
            r
            for r in own
            if words <= {*r.label.split(), *(word.partition("=")[2] for word in r.label.split())}
        ]
        if own and len(matches) != 1:
            raise InputError(
                f"against={against} must pick one finished row on {data}, and picks {len(matches)}. "
                f"The rows are: {'; '.join(row.label for row in own)}."
            )
        if matches:
            found[data] = matches[0]
    return found


def paired_test(row: Row, reference: Row, metric: str) -> tuple[float, float] | None:
    """The mean difference and its two-sided p-value, over the seeds that both rows have.

    Folds share training rows, so Nadeau and Bengio (2003) widen the variance of the mean of n
    differences from s^2 / n to s^2 (1 / n + test rows / training rows).
    """
    from scipy.special import stdtr

    if row is reference or not row.runs or row.is_optimistic or reference.is_optimistic:
        return None
    seeds = sorted(row.runs.keys() & reference.runs.keys())
    splits = [[own.runs[seed].record.get("split_hash") for seed in seeds] for own in (row, reference)]
    if not seeds or splits[0] != splits[1]:
        raise InputError(
            f"'{row.label}' and '{reference.label}' were not scored on the same folds, so a paired test "
            "is not valid. Run both with the same data, folds and seed."
        )
    ours, theirs = row.scores(metric, seeds), reference.scores(metric, seeds)
    if len(ours) < 2 or len(ours) != len(theirs):
        return None
    gaps = ours - theirs
    training, test = np.sum([rows for seed in seeds for rows in row.runs[seed].metrics["fold_rows"]], axis=0)
    error = gaps.std(ddof=1) * (1 / len(gaps) + test / training) ** 0.5
    p_value = 2 * stdtr(len(gaps) - 1, -abs(gaps.mean()) / error) if error else float(not gaps.any())
    return float(gaps.mean()), float(p_value)


def _entries(folder: Path) -> Iterator[Entry]:
    if not folder.is_dir():
        raise InputError(f"There is no folder '{folder}'.")
    planned: dict[Path, dict[str, Any]] = {}
    for path in sorted(folder.rglob(SWEEP_RECORD)):
        sweep = Run(path.parent).record(SWEEP_RECORD)
        planned |= {
            path.parent / name: job | {"verb": sweep["verb"]} for name, job in sweep.get("jobs", {}).items()
        }
    for path in dict.fromkeys([*planned, *sorted(path.parent for path in folder.rglob(RECORD))]):
        run, job = Run(path), planned.get(path, {})
        record = job | run.record()
        if record.get("verb") == SEARCH and not Run(path / "best").has(RECORD):
            record |= {"verb": record["search"]["verb"], "state": "unfinished"}
        if record.get("verb") not in ("evaluate", "fit") or "config" not in record:
            continue
        metrics, error = run.record("metrics.json"), record.get("error") or job.get("error")
        if record.get("state") == "finished":
            problem = None if metrics else "no scores"
        else:
            problem = f"failed: {error}" if error else "unfinished" if "state" in record else "missing"
        tuned = {"tuned": True} if run.is_winner or "search" in record else {}
        yield Entry(path, flattened(record["config"]) | tuned, record, metrics, problem)


def _pools(entries: list[Entry]) -> Iterator[tuple[str, list[Entry]]]:
    """The runs on one table, pooled, with labels made of the settings that tell the pools apart."""
    pools: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        config = {
            key: value
            for key, value in _as_given(entry).items()
            if key not in NOT_LABELS and key.partition(".")[0] not in NOT_LABELS
        }
        config["verb"] = entry.record["verb"]
        pools[repr((sorted(config.items()), entry.record.get("data_hash")))].append(
            replace(entry, config=config, record=entry.record | {"seed": entry.config["seed"]})
        )
    labels = _labels([pool[0].config for pool in pools.values()], "model.name")
    for label, pool in zip(labels, pools.values(), strict=True):
        yield (label if labels.count(label) == 1 else f"{label} [{pool[0].path.name}]"), pool


def _as_given(entry: Entry) -> dict[str, Any]:
    """A winner goes by the settings that its search began with, so that searches pool over seeds."""
    if run := Run(entry.path).is_winner and Run(entry.path.resolve().parent).record():
        return flattened(run["config"]) | {"tuned": "+".join(run["search"]["params"]) or True}
    return entry.config


def _labels(configs: list[dict[str, Any]], always: str) -> list[str]:
    keys = dict.fromkeys([always, *(key for config in configs for key in config)])
    telling = [
        key for key in keys if key in (always, "tuned") or len({repr(c.get(key)) for c in configs}) > 1
    ]
    return [
        " ".join(_word(key, config[key]) for key in telling if config.get(key) is not None)
        for config in configs
    ]


def _word(key: str, value: Any) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    if isinstance(value, list):
        text = f"[{','.join(map(str, value))}]"
    return "tuned" if key == "tuned" else f"{key.removesuffix('.name')}={text}"


def _by_seed(pool: list[Entry]) -> tuple[dict[int, Entry], list[Entry]]:
    """A repeat of a seed is the same run again, and counts once."""
    runs = {entry.record["seed"]: entry for entry in pool if not entry.problem}
    return runs, [entry for entry in pool if entry.problem]
