"""Where the members start."""

import math

import torch
from torch import Tensor
from torch.nn.functional import pad

from mnam.config.settings import FitSettings
from mnam.model.network import AdditiveNetwork
from mnam.training.task import Plan, Task

MOST_ROWS = 20_000


def has_spike(task: Task, plan: Plan, settings: FitSettings) -> bool:
    return task.spike is not None and settings.spare_modes > 0 and plan.starting_modes > 2


def new_network(task: Task, plan: Plan, settings: FitSettings) -> AdditiveNetwork:
    """Its modes are spread over the targets, and each point mass has about its pile's share."""
    piles, is_spiked = task.likelihood.support.piles, has_spike(task, plan, settings)
    ordinary = plan.starting_modes - len(piles) - is_spiked
    is_piled = task.target == task.target.new_tensor(piles)[:, None]
    centres = pad(_centres(task, ~is_piled.any(dim=0), ordinary), (0, len(piles) + is_spiked))
    network = AdditiveNetwork(task.encoder, settings, task.likelihood, centres, plan.smoothness, task.rarity)
    network.level, network.usable = task.level, task.usable
    rows = is_piled.sum(dim=1) + 0.5
    odds = rows.log() - math.log(max(len(task) - float(rows.sum()), 1) / ordinary)
    network.log_prior[:, ordinary + is_spiked :] = odds
    if is_spiked and task.spike is not None:
        network.pin_last_mode(task.spike)
    return network


def _centres(task: Task, is_ordinary: Tensor, k: int) -> Tensor:
    """Each member's first intercepts: one from each of k equal slices of its training targets."""
    members, likelihood = len(task.held_out), task.likelihood
    rows = is_ordinary.nonzero()[:, 0]
    if k == 1 or not len(rows):
        return torch.zeros(members, k)
    rows = rows[:: len(rows) // MOST_ROWS + 1]
    guesses = likelihood.first_guesses(
        task.target[rows].numpy(), None if task.exposure is None else task.exposure[rows].numpy()
    )
    ranked, order = torch.from_numpy((guesses - likelihood.centre) / likelihood.scale).float().sort()
    levels = (torch.arange(k) + torch.rand(members, k)) / k
    seen = (~task.held_out[:, rows[order]]).cumsum(dim=1)
    return ranked[torch.searchsorted(seen, (levels * seen[:, -1:]).long() + 1).clamp(max=len(ranked) - 1)]
