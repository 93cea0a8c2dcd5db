"""The curve along `data.time`: what a line and the other terms leave over, smoothed and carried on."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from mnam.config.settings import FitSettings
from mnam.fitting.comparing import with_one_mode
from mnam.fitting.forecast import backtested, smoothed
from mnam.fitting.planning import plan_for
from mnam.model.tables import Tables
from mnam.terms.axes import Trend
from mnam.training.runner import train
from mnam.training.task import Plan, Progress, Task

MEMBERS = 4
FEWEST_KNOTS = 5
BLOCK = 2**15


@dataclass(frozen=True)
class TimeLevel:
    """What each table row adds to every mode's mean, and through the forecast's error to its variance."""

    mean: Tensor
    variance: Tensor


def time_level(task: Task, plan: Plan, settings: FitSettings, progress: Progress) -> TimeLevel | None:
    """Measured against a few one-mode members, in which no mode can stand in for a change of level."""
    found = [(index, axis) for index, axis in enumerate(task.encoder.axes) if isinstance(axis, Trend)]
    if not found:
        return None
    [(index, axis)] = found
    first, knots = task.encoder.rows(index).start, np.array(axis.knots)
    times = (knots - axis.span[0]) / (axis.span[1] - axis.span[0])
    is_seen = np.array(task.encoder.terms[index].counts[: len(knots)]) > 0
    if is_seen.sum() < FEWEST_KNOTS:
        return None

    simple = replace(with_one_mode(task, settings), members=min(MEMBERS, settings.members))
    short = replace(
        plan_for(task, simple), stage="following the level", smoothness=plan.smoothness[: simple.members]
    )
    pilot = train(task.for_members(torch.arange(simple.members)), short, simple, progress).tables
    line = pilot.columns["mean"][first : first + len(knots), :, 0].mean(dim=1).double().numpy()
    misses, noise = (x[is_seen] for x in _misses(pilot, task, index, len(knots)))

    series = line[is_seen] + misses
    relative = 1 / np.array(task.encoder.terms[index].counts[: len(knots)])[is_seen]
    smooth = smoothed(times[is_seen], misses, relative / relative.mean())
    # What the level leaves over is in the modes' own variances already.
    left_over = max(float(np.median(noise)), float(np.mean((misses - smooth) ** 2)))
    level, forecast = np.interp(times, times[is_seen], smooth), backtested(times[is_seen], series, left_over)
    is_later = times > 1
    level[is_later] = forecast.mean(times[is_later] - 1) - line[is_later]
    variance = forecast.variance(np.maximum(times - 1, -times).clip(min=0)) * (is_later | (times < 0))
    columns = torch.zeros(2, int(task.encoder.offsets[-1]))
    columns[:, first : first + len(knots)] = torch.from_numpy(np.stack([level, variance]))
    return TimeLevel(*columns)


def _misses(pilot: Tables, task: Task, index: int, knots: int) -> tuple[np.ndarray, np.ndarray]:
    """How far each knot's rows lie above the pilot, in units of the curves, and that figure's variance."""
    blocks = torch.arange(len(task)).split(BLOCK)
    means = torch.cat([pilot.modes(task.place(rows)).mean().mean(dim=0) for rows in blocks]).double()
    nearest, weights, likelihood = (
        task.positions[:, index].round().long(),
        task.weights.double(),
        task.likelihood,
    )
    total = torch.bincount(nearest, weights, knots).clamp(min=1e-300)

    def average(values: Tensor) -> Tensor:
        return torch.bincount(nearest, weights * values, knots) / total

    actual, predicted = average(task.target), average(means)
    spread = average(weights * (task.target - means - (actual - predicted)[nearest]).square()) / total
    # Half of an event more on both sides, so that a stretch without any still has a logarithm.
    half = (
        task.target.abs().mean() * task.rarity / (2 * torch.bincount(nearest, minlength=knots).clamp(min=1))
    )
    link = likelihood.family.link_function
    misses = link.of((actual + half).numpy()) - link.of((predicted + half).numpy())
    noise = spread / link.slope((actual + predicted) / 2 + half).square()
    return misses / likelihood.scale, noise.numpy() / likelihood.scale**2
