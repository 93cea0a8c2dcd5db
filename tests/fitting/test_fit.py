import os
import signal
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from mnam.columns.dataset import Dataset
from mnam.config.plain import from_plain
from mnam.config.settings import FitSettings
from mnam.errors import InputError
from mnam.families.distribution import Distribution
from mnam.families.gaussian import Gaussian
from mnam.fitting.encoding import Encoded
from mnam.fitting.fit import fit
from mnam.fitting.planning import plan_for
from mnam.training.runner import train


def tiny(**given):
    return from_plain(FitSettings, {"members": 3, "steps": 20, "k": 2, "spare_modes": 1, **given})


def line(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    features = pd.DataFrame({"x": rng.uniform(-2, 2, rows), "z": rng.normal(size=rows)})
    return Dataset(features, rng.normal(2 * features["x"].to_numpy(), 0.5))


def held_out_crps(data, settings, test):
    return fit(data, settings).model.distribution(test.features).crps(test.target).mean()


class Poison:
    """A penalty that turns some members' gradients to NaN, in the ensemble of three alone."""

    def __init__(self, victims):
        self.victims = victims

    def __call__(self, step):
        factors = torch.zeros(step.tables.members)
        if step.tables.members == 3 and step.progress > 0.4:
            factors[self.victims] = torch.nan
        return factors * step.modes.means.mean(dim=(1, 2))


def poisoned(*victims, **given):
    return tiny(regularizer={"_target_": f"{__name__}:Poison", "victims": list(victims)}, **given)


@pytest.mark.parametrize("seed", [0, 7])
def test_a_seed_repeats_exactly_whatever_the_global_generators_hold(seed):
    def tables(own_seed):
        torch.rand(1), np.random.rand()
        model = fit(line(), tiny(seed=own_seed, regularizer={"dropout": 0.1, "feature_dropout": 0.1})).model
        return torch.cat([tables.values.flatten() for tables in model.predictors.values()])

    first = tables(seed)
    assert torch.equal(first, tables(seed)) and not torch.equal(first, tables(seed + 1))


def test_a_member_trains_the_same_whatever_happens_to_the_others():
    settings = tiny(gate={"name": "mlp"}, trainer={"patience": 3})
    task = Encoded.of(line(), settings).task(Gaussian())[0]
    plan = plan_for(task, settings)
    moved = replace(task, held_out=torch.stack([task.held_out[0], *task.held_out[1:].roll(1, dims=1)]))
    alone = train(task, plan, settings).tables
    beside = train(moved, plan, replace(settings, regularizer=poisoned(2).regularizer)).tables
    assert torch.equal(alone.values[:, 0], beside.values[:, 0])
    assert torch.equal(alone.gate.output.weight[0], beside.gate.output.weight[0])
    assert not torch.equal(alone.values[:, 1], beside.values[:, 1])


@pytest.mark.parametrize("given", [{}, {"gate": {"name": "mlp"}}, {"model": {"name": "nam"}}], ids=str)
def test_a_diverged_member_is_reported_and_left_out(given):
    result = fit(data := line(), poisoned(1, **given))
    model = result.model
    assert "1 of 3 members diverged" in model.notes[0] and model.predictors["ensemble"].members == 2
    assert np.isfinite(list(result.out_of_bag.values())).all()
    for predictor in model.predictors:
        assert np.isfinite(model.distribution(data.features, predictor).log_prob(data.target)).all()


def test_when_every_member_diverges_the_remedy_is_named():
    with pytest.raises(InputError, match="lower learning_rate"):
        fit(line(), poisoned(0, 1, 2))


def test_each_member_keeps_its_best_state_on_its_own_validation_rows():
    settings = tiny(k=1, steps=60, learning_rate=0.1)
    task = Encoded.of(line(40), settings).task(Gaussian())[0]
    trained = train(task, plan_for(task, settings), settings)
    crps = trained.tables.modes(task.place(slice(None))).crps(task.target)
    found = (crps * task.held_out).sum(dim=1) / task.held_out.sum(dim=1)
    assert found.tolist() == pytest.approx(trained.scores.tolist(), rel=1e-4)
    assert (found.numpy() <= trained.history.groupby("member")["validation_score"].min() * (1 + 1e-4)).all()


def test_an_interrupt_reaches_the_caller_and_leaves_the_handlers_as_they_were():
    before = signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM), dict(os.environ)

    def interrupt(stage, done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(line(), tiny(), interrupt)
    assert (signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM), dict(os.environ)) == before


@pytest.mark.parametrize("model", ["nam", "pnam", "mnam"])
def test_weights_decide_between_rows_that_disagree(model):
    data, is_heavy = line(400), np.arange(400) % 2 == 0
    data = replace(data, target=data.target + 6 * is_heavy, weights=np.where(is_heavy, 50.0, 1.0))
    fitted = fit(data, tiny(model={"name": model}, steps=80)).model
    assert (fitted.mean(data.features) - 2 * data.features["x"]).mean() == pytest.approx(6 * 50 / 51, abs=0.4)


def test_the_targets_units_and_a_features_origin_do_not_matter():
    data, test, settings = line(), line(seed=1), tiny(steps=60)
    usual = held_out_crps(data, settings, test)
    for factor, shift, origin in [(1e6, 0, 0), (1e-6, 0, 0), (1, 1e9, 0), (1, 0, 1e9)]:
        moved, moved_test = (Dataset(d.features + origin, factor * d.target + shift) for d in (data, test))
        assert held_out_crps(moved, settings, moved_test) / factor == pytest.approx(usual, rel=0.02)


def test_one_target_a_thousand_times_too_large_is_reported_and_does_no_harm():
    data, test, settings = line(), line(seed=1), tiny(steps=60)
    model = fit(replace(data, target=data.target * np.where(np.arange(200) == 5, 1000, 1)), settings).model
    assert "typing or unit error" in model.notes[0]
    assert model.distribution(test.features).crps(test.target).mean() < 1.15 * held_out_crps(
        data, settings, test
    )


def test_far_more_columns_than_rows_do_no_worse_than_ignoring_them():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(260, 200))).add_prefix("x")
    data = Dataset(x, rng.normal(x["x0"].to_numpy(), 0.3))
    training, test = data.take(np.arange(60)), data.take(np.arange(60, 260))
    blind = Distribution.of_gaussians(1.0, np.full((200, 1), training.target.mean()), training.target.std())
    assert (
        held_out_crps(training, tiny(members=2, k=1, steps=60), test) < 1.1 * blind.crps(test.target).mean()
    )


def test_rare_levels_are_shrunk_and_common_ones_are_learnt():
    rng = np.random.default_rng(0)
    labels = np.r_[["high"] * 150, ["low"] * 150, [f"rare {i}" for i in range(200)]]
    y = rng.normal(2.0 * (labels == "high") - 2.0 * (labels == "low"))
    data = Dataset(pd.DataFrame({"c": pd.Categorical(labels)}), y)
    found = fit(data, tiny(k=1, steps="auto")).model.mean(data.features)
    assert found[[0, 150]] == pytest.approx([2, -2], abs=0.4) and found[300:].std() < 0.4 * y[300:].std()


def test_a_large_effect_of_a_level_with_twenty_rows_is_reached():
    rng = np.random.default_rng(0)
    labels = np.where(np.arange(600) % 30 == 0, "large", rng.choice([*"abcdefgh"], 600))
    data = Dataset(pd.DataFrame({"c": pd.Categorical(labels)}), rng.normal(20.0 * (labels == "large")))
    assert fit(data, tiny(k=1, steps="auto")).model.mean(data.features)[0] == pytest.approx(20, abs=1.5)


def test_a_trend_carries_on_beyond_the_training_times():
    t = np.arange(300.0)
    y = np.random.default_rng(0).normal(0.1 * t, 0.5)
    model = fit(Dataset(pd.DataFrame({"t": t}), y, times=t, time_name="t"), tiny(k=1, steps="auto")).model
    assert model.mean(pd.DataFrame({"t": [400.0]}))[0] == pytest.approx(40, abs=2)


@pytest.mark.parametrize(
    "given",
    [
        {"k": "auto"},
        {"k": "auto", "gate": {"name": "mlp"}, "predictor": "ensemble"},
        {"algorithm": "ht", "spare_modes": 0, "predictor": "ensemble"},
        {"members": 1, "steps": 1},
        {"shape": {"name": "exu", "exact": True}, "regularizer": {"concurvity": 1}},
        {"model": {"name": "nam"}, "regularizer": {"concurvity": "auto"}},
        {"steps": "auto", "trainer": {"schedule": "decay", "epochs": 4, "patience": 1, "batch_size": 0.5}},
        {"periodic": "x:1.5:3", "model": {"name": "pnam"}},
    ],
    ids=str,
)
def test_ten_rows_give_a_proper_distribution_under_any_settings(given):
    model = fit(data := line(10), tiny(**given)).model
    for predictor in model.predictors:
        found = model.distribution(data.features, predictor)
        assert np.allclose(found.weights.sum(axis=1), 1) and np.isfinite(found.log_prob(data.target)).all()


@pytest.mark.parametrize(("model", "k", "modes"), [("nam", 5, 1), ("pnam", 5, 1), ("mnam", 3, 3)])
def test_k_is_the_number_of_modes_and_only_a_mixture_has_several(model, k, modes):
    fitted = fit(line(), tiny(model={"name": model}, k=k)).model
    assert fitted.n_modes == modes and (fitted.predictors["ensemble"].active.sum(dim=1) == modes).all()


def test_a_seasonal_column_is_not_screened_out_of_a_wide_table():
    x = pd.DataFrame(np.random.default_rng(0).uniform(0, 100, (80, 60))).add_prefix("x")
    model = fit(Dataset(x, np.sin(2 * np.pi * x["x7"].to_numpy())), tiny(k=1, periodic="X7:1:2")).model
    assert "x7 (period 1)" in [term.name for term in model.encoder.terms]


def test_under_the_penalty_the_glass_box_leaves_shared_frequencies_to_the_shorter_period():
    t = np.arange(240.0)
    data = Dataset(pd.DataFrame({"t": t}), np.random.default_rng(0).normal(np.sin(2 * np.pi * t / 6), 0.1))
    model = fit(data, tiny(k=1, periodic=["t:6:1", "t:12:2"], regularizer={"concurvity": 0.01})).model
    longer = model.predictors["glassbox"].values[model.encoder.rows(1), 0, 0][:12]
    assert abs(np.fft.rfft(longer.numpy())[2]) < 1e-4


def test_a_request_to_terminate_is_not_reported_as_success():
    with pytest.raises(SystemExit) as stopped:
        fit(line(), tiny(), lambda stage, done: signal.raise_signal(signal.SIGTERM))
    assert stopped.value.code == 128 + signal.SIGTERM
