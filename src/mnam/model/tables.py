"""The model itself: a piecewise-linear table per member, and a gate (Algorithm 1)."""

import copy
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from mnam.families.mixture import Modes, is_active
from mnam.model.gates import AdditiveGate, ReorderedGate
from mnam.model.lookup import lookup
from mnam.terms.placement import Placement


@dataclass(frozen=True)
class Tables:
    """`values` is (table rows, members, outputs): k means, k variances, then the gate's latent inputs.

    Row 0 is the intercept, whose variance includes the floor. `log_prior` (members, k) is added to the
    gate's log-odds, and is `PRUNED` for a mode that is out of use.
    """

    values: Tensor
    log_prior: Tensor
    gate: nn.Module

    @classmethod
    def joined(cls, parts: list["Tables"]) -> "Tables":
        """The members of all the parts, whose gates are of one kind."""
        gate = copy.deepcopy(parts[0].gate)
        for tensor, *own in zip(gate.parameters(), *(part.gate.parameters() for part in parts), strict=True):
            tensor.data = torch.cat(own)
        values = torch.cat([part.values for part in parts], dim=1)
        return cls(values, torch.cat([part.log_prior for part in parts]), gate)

    @property
    def members(self) -> int:
        return self.log_prior.shape[0]

    @property
    def k(self) -> int:
        return self.log_prior.shape[1]

    @property
    def active(self) -> Tensor:
        return is_active(self.log_prior)

    def parts(self) -> tuple[Tensor, ...]:
        """The tables of means, variances and latent outputs."""
        return self._split(self.values, dim=2)

    def modes(self, rows: Placement) -> Modes:
        """Every member on the same rows."""
        sums = lookup(self.values, rows).flatten(1).T.contiguous()
        return self._modes(sums.view(*self.values.shape[1:], len(rows.index)))

    def own_modes(self, rows: Placement) -> Modes:
        """Each member on rows of its own: `rows` is (members, rows, slots)."""
        member = torch.arange(self.members).to(rows.index)[:, None, None]
        own = Placement(rows.index + member * len(self.values), rows.weight)
        return self._modes(
            lookup(self.values.transpose(0, 1).flatten(0, 1), own).transpose(1, 2).contiguous()
        )

    def select(self, members: Tensor) -> "Tables":
        """A detached copy, on the CPU, of these members."""
        gate = copy.deepcopy(self.gate).requires_grad_(False).eval()
        for tensor in gate.parameters():
            tensor.data = tensor.data[members]
        if isinstance(gate, ReorderedGate):
            gate.order = gate.order[members]
        return Tables(self.values.detach()[:, members].cpu(), self.log_prior[members].cpu(), gate.cpu())

    def averaged(self) -> "Tables":
        """One member with the members' average curves. That only means something when k is 1."""
        return Tables(self.values.mean(dim=1, keepdim=True), self.log_prior[:1], self.gate)

    def reordered(self, order: Tensor) -> "Tables":
        """With each member's modes taken in this order: (members, as many modes or fewer)."""
        gate, columns = self.gate, [order, order + self.k]
        if isinstance(gate, AdditiveGate):
            columns.append(order + 2 * self.k)
        elif order.shape[1] == 1:
            # A lone mode has all the probability whatever its log-odds, so any column can stand for them.
            columns.append(torch.full_like(order, 2 * self.k))
            gate = AdditiveGate(1)
        else:
            columns.append(torch.arange(2 * self.k, self.values.shape[2]).expand(self.members, -1))
            gate = ReorderedGate(gate, order)
        values = self.values.gather(2, torch.cat(columns, dim=1).expand(len(self.values), -1, -1))
        return Tables(values, self.log_prior.gather(1, order), gate)

    def without_pruned(self) -> "Tables":
        """With only as many modes as the member that has most."""
        active = self.active
        return self.reordered((~active).long().argsort(dim=1, stable=True)[:, : int(active.sum(dim=1).max())])

    def _split(self, values: Tensor, dim: int) -> tuple[Tensor, ...]:
        return values.split([self.k, self.k, values.shape[dim] - 2 * self.k], dim=dim)

    def _modes(self, sums: Tensor) -> Modes:
        """Equation 1 is the sum that has been taken. What is left is the gate."""
        means, variances, latent = self._split(sums, dim=1)
        return Modes(means, variances, (self.gate(latent) + self.log_prior[..., None]).log_softmax(dim=1))
