"""The training objective, against the paper's algorithms written out one row at a time."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn
from torch.testing import assert_close

from mnam.columns.dataset import Dataset
from mnam.config.plain import from_plain
from mnam.config.settings import FitSettings
from mnam.families.catalogue import by_name
from mnam.families.gaussian import LEAST_RESIDUAL
from mnam.fitting.encoding import Encoded
from mnam.fitting.planning import plan_for
from mnam.training import penalties
from mnam.training.module import CONCURVITY_EVERY, EnsembleModule

ROWS, MEMBERS = 30, 2
ALL = torch.arange(ROWS)


def few_values():
    rng = np.random.default_rng(0)
    features = pd.DataFrame({name: rng.choice(rng.normal(size=6), ROWS) for name in "abc"})
    return Dataset(features, rng.normal(features["a"].to_numpy()), weights=rng.uniform(0.5, 2, ROWS))


def mixed():
    """With gaps, labels, and more values than knots."""
    data, rng = few_values(), np.random.default_rng(1)
    features = data.features.assign(
        b=np.where(ALL % 7 == 0, np.nan, rng.normal(size=ROWS)), c=pd.Categorical(rng.choice([*"xyz"], ROWS))
    )
    return replace(data, features=features)


def build(data, regularizer=(), retask=lambda task: task, **given):
    """A module in a random state, with Algorithms 2 and 3 as its whole objective unless told otherwise."""
    plain = {"members": MEMBERS, "k": 3, "spare_modes": 0, "shape": {"knots": 8, "hidden": [5]}, **given}
    plain["regularizer"] = {"mean_error": 0, "sparsity": 0, **dict(regularizer)}
    settings = from_plain(FitSettings, plain)
    task = retask(Encoded.of(data, settings).task(by_name("gaussian", settings))[0])
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        module = EnsembleModule(task, plan_for(task, settings), settings)
        for parameter in module.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
        module.on_fit_start()
    return module


def gradient(module, loss):
    parts = torch.autograd.grad(loss, list(module.parameters()), retain_graph=True, materialize_grads=True)
    return torch.cat([part.flatten() for part in parts])


def whole_table(module):
    tables, where = module.network()
    return tables.values[where]


class PlainShape(nn.Module):
    """One hidden layer on the standardised value."""

    def __init__(self, size):
        super().__init__()
        self.first = nn.Parameter(torch.randn(2, size.terms, size.members, 4, 1))
        self.second = nn.Parameter(0.3 * torch.randn(size.terms, size.members, size.outputs, 4))

    def forward(self, rank, value):
        return self.second @ (self.first[0] * value[:, None, None] + self.first[1]).relu()


def from_networks(module, data):
    """f_j(x_j), by running feature j's own network on the one value, with ELU + 1 for the variances."""
    shape, k = next(m for m in module.modules() if isinstance(m, PlainShape)), module.plan.starting_modes
    x = (data.features - data.features.mean()) / data.features.std(ddof=0)

    def embed(member, j, row):
        weight, bias = shape.first[:, j, member, :, 0]
        out = shape.second[j, member] @ (weight * x.iloc[row, j] + bias).relu()
        return torch.cat([out[:k], nn.functional.elu(out[k : 2 * k]) + 1, out[2 * k :]])

    return embed


def from_table(module, data):
    """f_j(x_j), by finding the value's level, or the knots on either side of it."""
    table, encoder = whole_table(module), module.task.encoder

    def embed(member, j, row):
        axis, own, x = encoder.terms[j].axis, table[encoder.rows(j), member], data.features.iloc[row, j]
        if axis.levels:
            return own[axis.levels.index(x)]
        if math.isnan(x):
            return own[len(axis.knots)]
        i = max(i for i, knot in enumerate(axis.knots[:-1]) if knot <= x)
        return own[i] + (own[i + 1] - own[i]) * (x - axis.knots[i]) / (axis.knots[i + 1] - axis.knots[i])

    return embed


def algorithm_1(module, embeddings, member):
    k, total = module.plan.starting_modes, sum(embeddings)
    means, variances, logits, hidden = total[:k], total[k : 2 * k], total[2 * k : 3 * k], total[3 * k :]
    if module.settings.gate.name == "mlp":
        layer = module.network.gate.output
        logits = logits + layer.weight[member] @ hidden.relu() + layer.bias[member, :, 0]
    return means, variances, logits.exp() / logits.exp().sum()


def gnll(means, variances, y):
    return 0.5 * torch.log(2 * math.pi * variances) + (y - means) ** 2 / (2 * variances)


def algorithm_2(means, variances, odds, y, rate):
    losses = gnll(means, variances, y)
    best = min(range(len(losses)), key=lambda mode: losses[mode].item())
    return losses[best] - rate * odds[best].log()


def algorithm_3(means, variances, odds, y, rate):
    losses = gnll(means, variances, y)
    joint = ((-losses.double()).exp() * odds).detach()
    posterior = (joint / joint.sum()).float()
    return (posterior * losses).sum() - rate * (posterior * odds.log()).sum()


def assert_row_by_row(module, data, embed):
    settings, intercept = module.settings, whole_table(module)[0]
    y = (data.target - data.target.mean()) / data.target.std()
    algorithm = {"ht": algorithm_2, "st": algorithm_3}[settings.algorithm]
    fast = module.network.tabulate().modes(module.task.place(ALL))
    expected = []
    for member in range(MEMBERS):
        total, weights = 0, data.weights * ~module.task.held_out[member].numpy()
        for row in range(ROWS):
            outputs = algorithm_1(
                module, [intercept[member], *(embed(member, j, row) for j in range(3))], member
            )
            for plain, own in zip(outputs, (fast.means, fast.variances, fast.log_weights.exp()), strict=True):
                assert_close(own[member, :, row], plain, rtol=1e-4, atol=1e-5)
            is_nam = settings.model.name == "nam"
            loss = (
                (outputs[0][0] - y[row]) ** 2 if is_nam else algorithm(*outputs, y[row], settings.gate_weight)
            )
            total = total + weights[row] * loss
        expected.append(total / weights.sum())
    expected, found = torch.stack(expected), module.loss(ALL)
    assert_close(found, expected, rtol=1e-4, atol=1e-5)
    plain = gradient(module, expected.sum())
    assert plain.abs().max() > 0.01
    assert_close(gradient(module, found.sum()), plain, rtol=1e-3, atol=1e-5 * plain.abs().max())


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("gate", ["additive", "mlp"])
@pytest.mark.parametrize("algorithm", ["ht", "st"])
def test_outputs_and_gradients_equal_the_papers_algorithms(algorithm, gate, exact):
    shape = {"name": "relu", "knots": 8, "exact": exact, "_target_": f"{__name__}:PlainShape"}
    module = build(
        data := few_values(), algorithm=algorithm, gate={"name": gate}, shape=shape, gate_weight=0.7
    )
    assert_row_by_row(module, data, from_networks(module, data))


@pytest.mark.parametrize(
    ("model", "shape", "exact"),
    [
        *(("mnam", shape, exact) for shape in ("fast", "relu", "exu") for exact in (False, True)),
        ("pnam", "fast", False),
        ("nam", "fast", False),
    ],
)
def test_so_do_the_built_in_networks_between_knots_and_on_labels_and_gaps(model, shape, exact):
    shape = {"name": shape, "knots": 8, "hidden": [5, 4], "exact": exact}
    module = build(data := mixed(), model={"name": model}, shape=shape)
    assert_row_by_row(module, data, from_table(module, data))


def test_soft_thresholding_has_the_gradient_of_the_mixture_likelihood():
    module = build(data := mixed())
    weights = torch.tensor(data.weights).float() * ~module.task.held_out
    tables = replace(module.network.tabulate(), values=whole_table(module))
    modes = tables.modes(module.task.place(ALL))
    nll = -(modes.log_weights - gnll(modes.means, modes.variances, module.task.target)).logsumexp(dim=1)
    expected = gradient(module, ((nll * weights).sum(1) / weights.sum(1)).sum())
    assert_close(gradient(module, module.loss(ALL).sum()), expected, rtol=1e-3, atol=1e-4)


EVERYTHING = {"mean_error": 1, "sparsity": 0.1, "concurvity": 1, "output_penalty": 0.1}


@pytest.fixture
def warmed_up(monkeypatch):
    monkeypatch.setattr(EnsembleModule, "steps_done", 10**6)


@pytest.mark.parametrize(
    "given", [{"algorithm": "st"}, {"algorithm": "ht"}, {"model": {"name": "nam"}}], ids=str
)
def test_a_members_validation_targets_never_move_its_gradients(given, warmed_up):
    def spoil(task):
        return replace(task, target=task.target + 50 * task.held_out[0])

    clean, spoilt = build(mixed(), EVERYTHING, **given), build(mixed(), EVERYTHING, spoil, **given)
    spoilt.load_state_dict(clean.state_dict())
    spoilt.spread = clean.spread  # Like the target's standardisation, it is taken from all rows.
    for member, is_same in enumerate([True, False]):
        before, after = (gradient(module, module.loss(ALL)[member]) for module in (clean, spoilt))
        assert torch.equal(before, after) == is_same


@pytest.mark.parametrize("shape", ["fast", "relu"])
def test_members_share_no_parameter(shape, warmed_up):
    module = build(mixed(), EVERYTHING, gate={"name": "mlp"}, shape={"name": shape, "hidden": [4, 4]})
    first, second = (gradient(module, loss) != 0 for loss in module.loss(ALL))
    assert first.any() and second.any() and not (first & second).any()


def added_by(data, regularizer, **given):
    """What a penalty adds to the loss, and the parts that it acts on: (members, terms, rows, outputs)."""
    module, bare = build(data, regularizer, **given), build(data, **given)
    embed = from_table(module, data)
    parts = [[[embed(m, j, row).tolist() for row in range(ROWS)] for j in range(3)] for m in range(MEMBERS)]
    weights = data.weights * ~module.task.held_out.numpy()
    return module, (module.loss(ALL) - bare.loss(ALL)).detach().numpy(), np.array(parts), weights


def test_the_output_penalty_is_the_mean_square_of_the_winning_modes_parts():
    module, added, parts, weights = added_by(few_values(), {"output_penalty": 30.0}, algorithm="ht")
    modes = module.network.tabulate().modes(module.task.place(ALL))
    winners = gnll(modes.means, modes.variances, module.task.target).argmin(dim=1).numpy()
    for member, best in enumerate(winners):
        means, variances = parts[member][:, range(ROWS), best], parts[member][:, range(ROWS), 3 + best]
        expected = np.average((means**2 + variances**2).mean(axis=0), weights=weights[member])
        assert added[member] == pytest.approx(30 * expected, rel=1e-4)


@pytest.mark.parametrize("flat", [0.0, penalties.CONCURVITY_FLAT])
def test_the_concurvity_penalty_is_the_mean_absolute_correlation_on_a_members_own_rows(
    warmed_up, monkeypatch, flat
):
    """With nothing added to the variances, this is the paper's formula."""
    monkeypatch.setattr(penalties, "CONCURVITY_FLAT", flat)
    module, added, parts, weights = added_by(mixed(), {"concurvity": 2.0}, model={"name": "nam"})
    for member in range(MEMBERS):
        covariance = np.cov(parts[member, :, :, 0], aweights=weights[member], ddof=0)
        correlation = covariance / np.sqrt(np.outer(*[covariance.diagonal() + flat] * 2))
        expected = np.abs(correlation[np.triu_indices(3, 1)]).mean()
        means = module.network.tabulate().modes(module.task.place(ALL)).means[member, 0]
        residual = np.average((means - module.task.target).numpy() ** 2, weights=weights[member])
        strength = 2.0 * CONCURVITY_EVERY * 2 * (residual + LEAST_RESIDUAL)
        assert added[member] == pytest.approx(strength * expected, rel=1e-3)


def test_the_concurvity_penalty_waits_for_its_warm_up():
    assert not added_by(mixed(), {"concurvity": 2.0})[1].any()


def test_weight_decay_is_the_sum_of_squared_parameters_over_the_number_of_terms():
    decayed, by_hand, plain = build(mixed(), {"weight_decay": 0.3}), build(mixed()), build(mixed())
    for module, strength in ((decayed, 0), (by_hand, 0.3), (plain, 0)):
        optimizer = module.configure_optimizers()
        for _ in range(3):
            optimizer.zero_grad()
            squares = sum(parameter.square().sum() for parameter in module.parameters())
            (module.loss(ALL).sum() + strength * squares / 3).backward()
            optimizer.step()
    found, expected, without = (
        nn.utils.parameters_to_vector(m.parameters()) for m in (decayed, by_hand, plain)
    )
    assert_close(found, expected, rtol=0, atol=1e-6)
    assert (found - without).abs().max() > 1e-4


@pytest.mark.parametrize("kind", ["dropout", "feature_dropout"])
def test_dropout_acts_on_the_loss_and_never_on_the_tables(kind):
    module, plain = build(mixed(), {kind: 0.5}), build(mixed())
    assert not torch.equal(module.loss(ALL), module.loss(ALL))
    assert torch.equal(module.network.tabulate().values, plain.network.tabulate().values)
