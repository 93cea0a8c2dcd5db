"""The training objectives. `modes` is (members, k, rows), `target` (rows,), and a loss (members, rows).

HT and ST also return each mode's responsibility for each row, which the penalties weight by.
"""

import torch
from torch import Tensor

from mnam.families.mixture import Mixture
from mnam.families.numerics import is_possible


def hard_threshold_loss(modes: Mixture, target: Tensor, gate_weight: float) -> tuple[Tensor, Tensor]:
    """Fit only each row's best mode, and teach the gate to pick it (Algorithm 2)."""
    nll = modes.losses(target)
    best = (
        nll.detach().masked_fill(~is_possible(modes.log_weights), torch.inf).min(dim=1, keepdim=True).indices
    )
    chosen = torch.zeros_like(nll).scatter_(1, best, 1.0)
    return _assigned_loss(nll, modes, chosen, gate_weight), chosen


def soft_threshold_loss(modes: Mixture, target: Tensor, gate_weight: float) -> tuple[Tensor, Tensor]:
    """Fit each mode by its posterior, held constant, and teach the gate that posterior (Algorithm 3)."""
    nll = modes.losses(target)
    posterior = (modes.log_weights.detach() - nll.detach()).softmax(dim=1)
    return _assigned_loss(nll, modes, posterior, gate_weight), posterior


ALGORITHMS = {"ht": hard_threshold_loss, "st": soft_threshold_loss}


def _assigned_loss(nll: Tensor, modes: Mixture, responsibility: Tensor, gate_weight: float) -> Tensor:
    """The responsible modes' NLL, plus the cross-entropy between the responsibilities and the gate."""
    return (responsibility * nll.sub(modes.log_weights, alpha=gate_weight)).sum(dim=1)


def mean_error(modes: Mixture, target: Tensor, spread: float) -> Tensor:
    """Half the squared error of the mixture's mean, over its deviation (held constant) and the target's.

    The likelihood barely minds where a far mode sits while the gate gives it little weight, but the mean
    and CRPS do. This is a proper score too, so the true distribution still minimises the sum.
    """
    mean = modes.mean()
    with torch.no_grad():
        # Any weight will do that ignores the target, so this need not take the time to fold the tails.
        variances = modes.or_points(modes.family.variance(*modes.parameters), torch.zeros_like)
        variances = variances if modes.support.cap is None else variances.clamp(max=spread**2)
        variance = (modes.weights * (variances + (modes.means - mean[:, None]).square())).sum(dim=1)
        precision = (0.5 / spread) * (variance + 0.01 * spread**2).rsqrt()
    return (mean - target).square() * precision
