"""The model itself: a piecewise-linear table per member, a gate and a likelihood (Algorithm 1)."""

import copy
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from mnam.families.likelihood import ORDINARY, Likelihood
from mnam.families.mixture import Mixture
from mnam.families.numerics import is_possible
from mnam.model.gates import AdditiveGate, ReorderedGate
from mnam.model.lookup import lookup
from mnam.terms.placement import Placement

LATENT = "latent"
"""The name of the columns that are the gate's inputs. Those of the additive gate are the modes' log-odds."""


@dataclass(frozen=True)
class Tables:
    """`values` is (table rows, members, outputs): k columns for each parameter, then `LATENT`.

    Row 0 is the intercept, whose variance includes the floor. `log_prior` (members, k) is added to the
    gate's log-odds, and is `IMPOSSIBLE` for a mode that is out of use. `piles` (members, k) has the number
    of the pile that a mode is a point mass on, or `ORDINARY`.
    """

    values: Tensor
    log_prior: Tensor
    piles: Tensor
    gate: nn.Module
    likelihood: Likelihood

    @classmethod
    def joined(cls, parts: list["Tables"]) -> "Tables":
        """The members of all the parts, whose gates are of one kind."""
        gate = copy.deepcopy(parts[0].gate)
        for tensor, *own in zip(gate.parameters(), *(part.gate.parameters() for part in parts), strict=True):
            tensor.data = torch.cat(own)
        values = torch.cat([part.values for part in parts], dim=1)
        log_prior, piles = torch.cat([p.log_prior for p in parts]), torch.cat([p.piles for p in parts])
        return cls(values, log_prior, piles, gate, parts[0].likelihood)

    @property
    def members(self) -> int:
        return self.log_prior.shape[0]

    @property
    def k(self) -> int:
        return self.log_prior.shape[1]

    @property
    def active(self) -> Tensor:
        return is_possible(self.log_prior)

    @property
    def is_point(self) -> Tensor:
        return self.piles != ORDINARY

    @property
    def columns(self) -> dict[str, Tensor]:
        """Views of `values` by name: "mean", "variance" if the family has one, and `LATENT`."""
        return self._named(self.values, dim=2)

    def copied(self) -> "Tables":
        """With values and a log-prior that can be changed in place."""
        return replace(self, values=self.values.clone(), log_prior=self.log_prior.clone())

    def modes(self, rows: Placement, in_units: Likelihood | None = None) -> Mixture:
        """Every member on the same rows: on the scale of training, or in double precision `in_units`."""
        sums = lookup(self.values, rows).flatten(1).T.contiguous()
        return self._modes(sums.view(*self.values.shape[1:], len(rows.index)), rows.exposure, in_units)

    def own_modes(self, rows: Placement) -> Mixture:
        """Each member on rows of its own: `rows` is (members, rows, slots)."""
        member = torch.arange(self.members).to(rows.index)[:, None, None]
        own = Placement(rows.index + member * len(self.values), rows.weight)
        sums = lookup(self.values.transpose(0, 1).flatten(0, 1), own).transpose(1, 2).contiguous()
        return self._modes(sums, None if rows.exposure is None else rows.exposure[:, None])

    def select(self, members: Tensor) -> "Tables":
        """A detached copy, on the CPU, of these members."""
        gate = copy.deepcopy(self.gate).requires_grad_(False).eval()
        for tensor in gate.parameters():
            tensor.data = tensor.data[members]
        if isinstance(gate, ReorderedGate):
            gate.order = gate.order[members]
        parts = self.values.detach()[:, members], self.log_prior[members], self.piles[members]
        values, log_prior, piles = (part.cpu() for part in parts)
        return Tables(values, log_prior, piles, gate.cpu(), self.likelihood)

    def averaged(self) -> "Tables":
        """One member with the members' average curves. That only means something if their modes line up."""
        values, log_prior = self.values.mean(dim=1, keepdim=True), self.log_prior.mean(dim=0, keepdim=True)
        return replace(self, values=values, log_prior=log_prior, piles=self.piles[:1])

    def reordered(self, order: Tensor) -> "Tables":
        """With each member's modes taken in this order: (members, as many modes or fewer)."""
        gate, latent = self.gate, self.k * len(self.likelihood.family.parameters)
        columns = [order + start for start in range(0, latent, self.k)]
        if isinstance(gate, AdditiveGate):
            columns.append(order + latent)
        elif order.shape[1] == 1:
            # A lone mode has all the probability whatever its log-odds, so any column can stand for them.
            columns.append(torch.full_like(order, latent))
            gate = AdditiveGate(1)
        else:
            columns.append(torch.arange(latent, self.values.shape[2]).expand(self.members, -1))
            gate = ReorderedGate(gate, order)
        values = self.values.gather(2, torch.cat(columns, dim=1).expand(len(self.values), -1, -1))
        return Tables(
            values, self.log_prior.gather(1, order), self.piles.gather(1, order), gate, self.likelihood
        )

    def without_pruned(self) -> "Tables":
        """With only as many modes as the member that has most."""
        active = self.active
        return self.reordered((~active).long().argsort(dim=1, stable=True)[:, : int(active.sum(dim=1).max())])

    def _named(self, values: Tensor, dim: int) -> dict[str, Tensor]:
        names = self.likelihood.family.parameters
        sizes = [*[self.k] * len(names), values.shape[dim] - self.k * len(names)]
        return dict(zip((*names, LATENT), values.split(sizes, dim=dim), strict=True))

    def _modes(self, sums: Tensor, exposure: Tensor | None, in_units: Likelihood | None = None) -> Mixture:
        """Equation 1 is the sum that has been taken. What is left is the gate."""
        *parameters, latent = self._named(sums, dim=1).values()
        log_odds = self.gate(latent) + self.log_prior[..., None]
        if in_units:
            log_odds, *parameters = (x.double() for x in (log_odds, *parameters))
        likelihood = in_units or self.likelihood
        return likelihood.mixture(tuple(parameters), log_odds.log_softmax(dim=1), self.piles, exposure)
