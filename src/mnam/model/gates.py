"""Gates: from the terms' summed latent outputs (members, latent, rows) to log-odds (members, k, rows).

A gate is built as `Gate(members, k, ...)`, says how many `latent` outputs it wants from each term,
and gives every parameter a leading axis of members.
"""

import torch
from torch import Tensor, nn

from mnam.config.settings import GateSettings
from mnam.model.layers import MemberLinear


class AdditiveGate(nn.Module):
    """Each mode's log-odds are themselves a sum of one curve per term."""

    def __init__(self, k: int) -> None:
        super().__init__()
        self.latent = k

    def forward(self, latent: Tensor) -> Tensor:
        return latent


class MlpGate(nn.Module):
    """Additive log-odds plus one hidden layer over all terms, whose first weights are in the terms."""

    def __init__(self, members: int, k: int, hidden: int) -> None:
        super().__init__()
        self.sizes = [k, hidden]
        self.latent = k + hidden
        self.output = MemberLinear(members, hidden, k)

    def forward(self, latent: Tensor) -> Tensor:
        direct, hidden = latent.split(self.sizes, dim=1)
        return direct + self.output(torch.relu(hidden))


class ReorderedGate(nn.Module):
    """Some of a trained gate's log-odds: `order` is (members, the modes that were not pruned)."""

    gate: nn.Module
    order: Tensor

    def __init__(self, gate: nn.Module, order: Tensor) -> None:
        super().__init__()
        if isinstance(gate, ReorderedGate):
            order = gate.order.gather(1, order)
        self.gate = gate.gate if isinstance(gate, ReorderedGate) else gate
        self.register_buffer("order", order.clone())

    def forward(self, latent: Tensor) -> Tensor:
        return self.gate(latent).gather(1, self.order[..., None].expand(-1, -1, latent.shape[2]))


def build_gate(settings: GateSettings, members: int, k: int) -> nn.Module:
    if k > 1 and settings.plugin:
        return settings.plugin(members, k)
    return MlpGate(members, k, settings.hidden) if k > 1 and settings.name == "mlp" else AdditiveGate(k)
