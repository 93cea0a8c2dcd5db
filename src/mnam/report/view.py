"""A readable model made ready to draw. The figures and the report both start from this."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import torch

from mnam.columns.dataset import Dataset, at_most
from mnam.explain.concurvity import correlation_tables, entangled_pairs
from mnam.explain.curves import importances, mixture_of, point_masses, values_in_units
from mnam.explain.modes import number_label
from mnam.explain.privacy import RARE, is_named
from mnam.families.distribution import Distribution
from mnam.fitted.model import Fitted
from mnam.fitting.findings import Sample, measure
from mnam.model.centring import centred
from mnam.model.gates import AdditiveGate
from mnam.report.scales import SCALES, Amounts
from mnam.report.wording import Wording, wording_of
from mnam.terms.axes import Trend
from mnam.terms.placement import Placement
from mnam.terms.term import Term

COLOURS = ("#2a6fbb", "#e07b1a", "#1f9470", "#c8435f", "#7d5bbe", "#9a6b3f", "#1ba3c4", "#8a9416")
MOST_KNOTS = 256
MOST_LEVELS = 12
MOST_CELLS = 600_000
BINS = 32
TAIL = 0.005


@dataclass(frozen=True)
class Curve:
    """One term at the points that are drawn: a line through the first `joined`, then a dot for each label.

    `positions` are among the term's table rows.
    `values` is (points, k, 3): mean, variance and logit, on the link's scale. `se` is the mean curve's
    uncertainty, `std` the root of the mode's variance there, and `presence` runs from 0, where a mode has
    no rows, to 1: all (points, k).
    `bars` has a line (left, right, each mode's rows) for each bar of the histogram.
    """

    name: str
    is_date: bool
    x: np.ndarray
    positions: np.ndarray
    joined: int
    labels: tuple[str, ...]
    values: np.ndarray
    se: np.ndarray
    std: np.ndarray
    support: np.ndarray
    presence: np.ndarray
    bars: np.ndarray
    note: str


@dataclass(frozen=True)
class Pile:
    """A point mass, and its share of the rows."""

    value: float
    share: float

    @property
    def is_large(self) -> bool:
        """Whether the mean curves alone would tell only half of the story."""
        return self.share >= 0.1

    @property
    def is_usual(self) -> bool:
        return self.share > 0.5

    @property
    def event(self) -> str:
        """The rarer side, such as a claim among zeros, since its chance is the one to read."""
        return f"{'not' if self.is_usual else 'exactly'} {number_label(self.value)}"


@dataclass(frozen=True)
class View:
    """With `is_member`, the model is one member that stands in for an ensemble, and has no log-odds."""

    model: Fitted
    is_member: bool = False

    @cached_property
    def values(self) -> np.ndarray:
        return values_in_units(self.model)

    @cached_property
    def importances(self) -> pd.DataFrame:
        return importances(self.model)

    @property
    def scale(self) -> Amounts:
        return SCALES[self.model.target.family.link]

    @property
    def wording(self) -> Wording:
        return wording_of(self.model.target.family)

    @property
    def has_variance(self) -> bool:
        return self.model.target.family.has_variance_curves

    @property
    def spread_shift(self) -> float | None:
        """How far a mode's middle lies below its curve, per unit of variance. None if it is no bell there."""
        return {"gaussian": 0.0, "lognormal": 0.5}.get(self.wording.key)

    @property
    def shows_level(self) -> bool:
        """Whether mean curves start with their base level added. Multipliers compare without it."""
        return len(self.curved) > 1 and not self.scale.multiplies

    @cached_property
    def points(self) -> np.ndarray:
        return point_masses(self.model)

    @cached_property
    def curved(self) -> list[int]:
        """The modes that have mean curves: all but the point masses."""
        return np.flatnonzero(np.isnan(self.points)).tolist()

    @cached_property
    def marks(self) -> list[float]:
        """The values that rows pile up on: the point masses, and any floor or cap."""
        return self.model.target.likelihood.support.masses

    @cached_property
    def pile(self) -> Pile | None:
        """The largest point mass. One member's view lacks the log-odds to say how likely it is."""
        if self.is_member or len(self.curved) == len(self.points):
            return None
        shares = self.model.readable()[1].shares
        mode = int(np.where(np.isnan(self.points), -1, shares).argmax())
        return Pile(float(self.points[mode]), float(shares[mode]))

    def mode_name(self, mode: int) -> str:
        return f"Mode {mode}" + (
            "" if mode in self.curved else f", exactly {number_label(self.points[mode])}"
        )

    def per_exposure(self, multiple: float = 1.0) -> str:
        """Such as "for years = 1", or nothing for a model without an exposure."""
        exposure = self.model.encoder.exposure
        return f"for {exposure.column} = {number_label(multiple * exposure.unit)}" if exposure else ""

    def along(self, index: int, curve: Curve, positions: np.ndarray) -> Distribution:
        """The distribution at each point of a term's curve, with the other terms at these positions."""
        others = np.delete(self.parts(positions), index, axis=0).sum(axis=0)
        return Distribution(mixture_of(self.model, self.values[0] + others + curve.values))

    def pile_chances(self, index: int, curve: Curve) -> np.ndarray:
        """The chance of the pile's `event` at each point of a term's curve, for the typical row."""
        assert self.pile is not None
        found = self.along(index, curve, self.typical)
        on = found.cdf(self.pile.value) - found.cdf_below(self.pile.value)
        return 1 - on if self.pile.is_usual else on

    @cached_property
    def names(self) -> list[str]:
        return [term.name for term in self.model.encoder.terms]

    @cached_property
    def ranking(self) -> list[int]:
        """The terms by how far they move the target: within modes, or by choosing between them."""
        table = self.importances.set_index("term").loc[self.names]
        shares, curved = self.model.readable()[1].shares, self.curved
        means = np.where(np.isnan(self.points), self.scale.shown(self.values[0, :, 0]), self.points)
        slopes = self.model.target.family.link_function.slope(torch.from_numpy(means)).numpy()
        apart = shares @ np.abs(means - shares @ means)
        # Overlapping modes partly undo a change of the gate, and a point mass does not.
        sway = np.tanh(table["logit"].astype(float) / (1 if self.pile else 2))
        reach = table["importance"] * (shares * slopes)[curved].sum() + apart * sway
        return np.argsort(-reach.to_numpy(float), kind="stable").tolist()

    @cached_property
    def typical(self) -> np.ndarray:
        """A made-up row's position among each term's table rows: the median, or the commonest level."""
        return np.array([_typical(term) for term in self.model.encoder.terms], dtype=float)

    def correlations(self, most: int) -> list[pd.DataFrame]:
        """Those of the features and of their contributions, for the terms that most need a look."""
        tables = correlation_tables(self.model)
        entangled = {name for pair in entangled_pairs(self.model)[: most // 2] for name in pair[:2]}
        ranked = [self.names[index] for index in self.ranking if self.names[index] in tables[0].index]
        names = sorted(sorted(ranked, key=lambda name: name not in entangled)[:most], key=ranked.index)
        return [table.loc[names, names] for table in tables]

    def parts(self, positions: np.ndarray) -> np.ndarray:
        """Each term's part of each mode for one row: (terms, k, 3)."""
        return _between(self.values, self.model.encoder.offsets[:-1] + positions)

    def curve(self, index: int) -> Curve:
        term, rows = self.model.encoder.terms[index], self.model.encoder.rows(index)
        findings, all_values = self.model.readable()[1], self.values[rows]
        all_support = findings.support[rows].astype(float)
        positions, support, note = (
            _levels(term, all_support, all_values)
            if term.axis.kind == "category"
            else _knots(term, all_support)
        )
        if term.axis.kind == "category":
            x, joined = np.arange(len(positions)), 0
            named = is_named(term)
            labels = [term.axis.levels[i] if named[i] else RARE for i in positions]
        else:
            x, joined, labels = _between(np.array(term.axis.knots), positions), len(positions), []
        bars, nearby = _bars(x, support, joined), _nearby(support, joined)
        if term.counts[term.axis.missing_row]:
            reach = (np.ptp(x) or 1) / 8 if joined else 1
            x, positions = np.append(x, x[-1] + reach), np.append(positions, term.axis.missing_row)
            support, nearby = (
                np.vstack([own, all_support[term.axis.missing_row]]) for own in (support, nearby)
            )
            bars = np.vstack([bars, [x[-1] - 0.2 * reach, x[-1] + 0.2 * reach, *support[-1]]])
            labels.append("(missing)")

        values, served = _between(all_values, positions), findings.support[0].clip(min=1e-9)
        own_variance = (all_values[..., 1] * all_support).sum(axis=0) / served
        local_share = nearby / nearby.sum(axis=1, keepdims=True).clip(min=1e-9)
        return Curve(
            name=term.name,
            is_date=term.axis.is_date,
            x=x.astype(float),
            positions=positions,
            joined=joined,
            labels=tuple(labels),
            values=values,
            se=_between(findings.band[rows], positions) * self.model.target.likelihood.scale,
            std=np.sqrt((self.variances - own_variance + values[..., 1]).clip(min=0)),
            support=support,
            presence=np.minimum(nearby / 4, local_share / (0.15 * findings.shares + 1e-9)).clip(0, 1),
            bars=bars[:0] if term.axis.kind == "trend" else bars,
            note=note,
        )

    @cached_property
    def variances(self) -> np.ndarray:
        """The sum of each mode's variance curves, averaged over the rows that it serves."""
        support = self.model.readable()[1].support
        return (self.values[..., 1] * support).sum(axis=0) / support[0].clip(min=1e-9)


def view_of(model: Fitted, data: Dataset) -> View:
    """The readable model, or else the ensemble's first member, measured on some of these rows."""
    if model.findings is not None:
        return View(model)
    ensemble = model.predictors["ensemble"]
    member, sample = ensemble.select(torch.tensor([0])).without_pruned(), sample_of(model, data)
    findings = measure(member, ensemble, model.encoder, sample, np.empty((0, 3)))
    *parameters, _ = member.columns.values()
    values = torch.cat([*parameters, 0 * parameters[0]], dim=2)
    gateless = replace(member, values=values, gate=AdditiveGate(member.k))
    tables = centred(gateless, model.encoder, torch.from_numpy(findings.support))
    return View(replace(model, predictors={"ensemble": tables}, findings=findings), is_member=True)


def sample_of(model: Fitted, data: Dataset) -> Sample:
    """Some of the rows, few enough to measure at once, weighted to stand for all."""
    few = data.take(at_most(np.arange(len(data)), MOST_CELLS // (len(model.encoder.terms) + 20)))
    weights = np.ones(len(few)) if few.weights is None else few.weights
    target = torch.from_numpy(model.target.standardise(few.target))
    scaled = torch.tensor(weights * len(data) / weights.sum()).float()
    return Sample(Placement.of_features(few.features, model.encoder), target, scaled)


def colour(mode: int) -> str:
    return COLOURS[mode % len(COLOURS)]


def _between(table: np.ndarray, positions: np.ndarray) -> np.ndarray:
    lower = positions.astype(int)
    share = (positions - lower).reshape(-1, *[1] * (table.ndim - 1))
    return (1 - share) * table[lower] + share * table[np.ceil(positions).astype(int)]


def _typical(term: Term) -> float:
    counts = np.array(term.counts[: term.axis.missing_row])
    if isinstance(term.axis, Trend):
        return term.axis.positions(np.array([np.mean(term.axis.span)]))[0]
    if term.axis.kind == "category":
        return float(counts.argmax())
    return float(np.searchsorted(counts.cumsum(), counts.sum() / 2))


def _levels(term: Term, support: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, str]:
    """The levels that move most rows furthest, in their own order, their support, and a word on the rest."""
    counts = np.array(term.counts[: term.axis.missing_row])
    named = is_named(term)
    shown = np.clip(named.sum(), 1, MOST_LEVELS)
    moved = (np.abs(values[..., 0]) * support).sum(axis=1)[: len(counts)]
    positions = np.sort(np.lexsort((-counts, -moved, ~named))[:shown])
    note = f"{shown} of {len(counts):,} levels" if shown < len(counts) else ""
    return positions, support[positions], note


def _knots(term: Term, support: np.ndarray) -> tuple[np.ndarray, np.ndarray, str]:
    """The knots, without a thin tail that would squeeze all other rows into a corner."""
    knots, support = np.array(term.axis.knots), support[: term.axis.missing_row]
    if isinstance(term.axis, Trend):
        positions = term.axis.positions(np.linspace(term.axis.span[0], term.axis.span[1], BINS + 1))
        return positions, np.tile(support.sum(axis=0) / len(positions), (len(positions), 1)), ""
    counts = np.array(term.counts[: term.axis.missing_row])
    first, last = np.searchsorted(counts.cumsum() / counts.sum(), [TAIL, 1 - TAIL])
    core, end = knots[last] - knots[first], len(knots) - 1
    first = first if 0 < core / 2 < knots[first] - knots[0] else 0
    last = last if 0 < core / 2 < knots[end] - knots[last] else end
    positions = np.unique(np.linspace(first, last, MOST_KNOTS).round().astype(int))
    pooled = np.add.reduceat(support[: last + 1], positions)
    return positions, pooled, "extremes left out" if last - first < end else ""


def _nearby(support: np.ndarray, joined: int) -> np.ndarray:
    reach = joined // 24
    totals = np.pad(support, ((reach + 1, reach), (0, 0))).cumsum(axis=0)
    return totals[2 * reach + 1 :] - totals[: len(support)]


def _bars(x: np.ndarray, support: np.ndarray, joined: int) -> np.ndarray:
    """A bar for each value where they are far enough apart, and otherwise for bins of equal width."""
    gap = np.diff(x).min(initial=np.ptp(x) / 6 or 1) if joined else 0.75
    if gap >= np.ptp(x) / BINS:
        return np.column_stack([x - 0.4 * gap, x + 0.4 * gap, support])
    edges = np.linspace(x[0], x[-1], BINS + 1)
    # A knot's rows reach halfway to its neighbours, unless they pile up on it.
    rows, halves = support.sum(axis=1), np.r_[0, np.diff(x) / 2, 0]
    most = np.where(rows > 4 * np.median(rows), (edges[1] - edges[0]) / 2, np.inf)
    borders = np.column_stack([x - np.minimum(halves[:-1], most), x + np.minimum(halves[1:], most)]).ravel()
    below = [np.interp(edges, borders, np.r_[0, own.cumsum().repeat(2)[:-1]]) for own in support.T]
    return np.column_stack([edges[:-1], edges[1:], np.diff(below).T])
