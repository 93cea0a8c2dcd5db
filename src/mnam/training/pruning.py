"""Giving up spare modes: one at a time, by the merge that costs a member least on its validation rows."""

import torch
from torch import Tensor

from mnam.families.mixture import Mixture
from mnam.families.numerics import IMPOSSIBLE, is_possible
from mnam.training.task import Validation

WORST_ROW = 12.0
"""The most nats that one row can lose in a merge. Training on will mend a few stranded rows."""


def merge_costs(modes: Mixture, validation: Validation, active: Tensor) -> Tensor:
    """The rise in NLL if mode i's probability went to mode j: (members, i, j), infinite if impossible."""
    log_density = -modes.mode_nlls(validation.target)
    log_joint = modes.log_weights + log_density
    log_total = log_joint.logsumexp(dim=1, keepdim=True)
    remainder = (1 - log_joint.softmax(dim=1)).clamp(min=0)
    costs = []
    for i in range(active.shape[1]):
        handed_over = (modes.log_weights[:, i, None] + log_density - log_total).clamp(-50, 50).exp()
        loss = -(remainder[:, i, None] + handed_over).log()
        costs.append((loss.clamp(-WORST_ROW, WORST_ROW) * validation.weights[:, None]).sum(dim=2))
    possible = active[:, :, None] & active[:, None] & ~torch.eye(len(costs), dtype=torch.bool).to(active)
    return torch.stack(costs, dim=1).nan_to_num(WORST_ROW).masked_fill(~possible, torch.inf)


def merge_cheapest(
    log_prior: Tensor,
    modes: Mixture,
    validation: Validation,
    required: Tensor,
    free_below: float,
    spike: Tensor,
) -> None:
    """Merge in place for the members where that is `required` or nearly free.

    A point mass never goes, and nor does the last other mode. For the members marked in `spike` the last
    mode is pinned, and takes no part. Training on can mend any other merge, but could never bring these back.
    """
    k = log_prior.shape[1]
    active = is_possible(log_prior)
    active[:, -1] &= ~spike
    is_ordinary = active if modes.points is None else active & modes.points[..., 0].isnan()
    may_go = is_ordinary & (is_ordinary.sum(dim=1, keepdim=True) > 1)
    costs = merge_costs(modes, validation, active).masked_fill(~may_go[..., None], torch.inf)
    cost, pair = costs.flatten(1).min(dim=1)
    merging = (required & cost.isfinite()) | (cost < free_below)
    members = merging.nonzero()[:, 0]
    gone, heir = pair[members] // k, pair[members] % k
    shares = (modes.weights * validation.weights[:, None]).sum(dim=2) + 1e-6
    log_prior[members, heir] += (shares[members, gone] / shares[members, heir]).log1p().clamp(max=3)
    log_prior[members, gone] = IMPOSSIBLE
