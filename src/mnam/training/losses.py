"""The training objectives. `modes` is (members, k, rows), `target` (rows,), and a loss (members, rows).

HT and ST also return each mode's responsibility for each row, which the penalties weight by.
"""

import torch
from torch import Tensor

from mnam.families.mixture import Modes, is_active


def squared_error_loss(modes: Modes, target: Tensor) -> tuple[Tensor, Tensor]:
    """NAM: the one mode's mean is all that is fitted."""
    return (modes.means[:, 0] - target).square(), torch.ones_like(modes.means)


def hard_threshold_loss(modes: Modes, target: Tensor, gate_weight: float) -> tuple[Tensor, Tensor]:
    """Fit only each row's best mode, and teach the gate to pick it (Algorithm 2)."""
    nll = modes.gaussian_nll(target)
    best = nll.detach().masked_fill(~is_active(modes.log_weights), torch.inf).min(dim=1, keepdim=True).indices
    chosen = torch.zeros_like(nll).scatter_(1, best, 1.0)
    return _assigned_loss(nll, modes, chosen, gate_weight), chosen


def soft_threshold_loss(modes: Modes, target: Tensor, gate_weight: float) -> tuple[Tensor, Tensor]:
    """Fit each mode by its posterior, held constant, and teach the gate that posterior (Algorithm 3)."""
    nll = modes.gaussian_nll(target)
    posterior = (modes.log_weights.detach() - nll.detach()).softmax(dim=1)
    return _assigned_loss(nll, modes, posterior, gate_weight), posterior


def _assigned_loss(nll: Tensor, modes: Modes, responsibility: Tensor, gate_weight: float) -> Tensor:
    """The responsible modes' GNLL, plus the cross-entropy between the responsibilities and the gate."""
    return (responsibility * nll.sub(modes.log_weights, alpha=gate_weight)).sum(dim=1)


def mean_error(modes: Modes, target: Tensor) -> Tensor:
    """Half the squared error of the mixture's mean, over the mixture's deviation, held constant.

    The likelihood barely minds where a far mode sits while the gate gives it little weight, but the mean
    and CRPS do. This is a proper score too, so the true distribution still minimises the sum.
    """
    weights = modes.weights()
    weighted = weights * modes.means
    mean = weighted.sum(dim=1)
    with torch.no_grad():
        second_moment = torch.addcmul(weights * modes.variances, weighted, modes.means).sum(dim=1)
        precision = 0.5 * ((second_moment - mean * mean).clamp(min=0) + 0.01).rsqrt()
    return (mean - target).square() * precision
