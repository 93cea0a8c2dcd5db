"""Fitting and prediction do not depend on the state that the caller has put torch in."""

import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial

import pytest
import torch
from numpy.testing import assert_array_equal

from mnam import load

FORKED = """
import multiprocessing, sys
from concurrent.futures import ProcessPoolExecutor
import numpy as np, pytorch_lightning, sklearn.base, torch

def work():
    from mnam import MNAMRegressor
    X = np.random.default_rng(0).normal(size=(20_000, 2))
    model = MNAMRegressor(k=2, members=2, steps=5, spare_modes=0, family="gaussian").fit(X[:300], X[:300, 0])
    model.predict(X), model.predict_distribution(X).crps(X[:, 0]), model.explain(X), model.modes()
    assert torch.get_num_threads() == 2

torch.set_num_threads(2)
torch.ones(10**6).exp().sum()
fork = multiprocessing.get_context("fork")
# This worker is the first to import mnam.
(child := fork.Process(target=work)).start()
child.join()
assert child.exitcode == 0
work()
from mnam.training import runner
with runner._ONE_AT_A_TIME, fork.Pool(1) as pool, ProcessPoolExecutor(1, fork) as executor:
    pool.apply(work), executor.submit(work).result()
"""


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only on Linux")


@on_linux
def test_a_forked_process_fits_and_predicts(make_houses, make_estimator, request):
    X = make_houses(20_000)
    y = X.pop("price")
    model = make_estimator(family="gaussian", steps=5).fit(X[:100], y[:100])
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)
    torch.ones(10**6).exp().sum()
    child = multiprocessing.get_context("fork").Process(target=lambda: model.fit(X[:100], y[:100]).predict(X))
    child.start()
    request.addfinalizer(child.kill)
    child.join(60)
    assert child.exitcode == 0


@on_linux
@pytest.mark.verify
def test_every_kind_of_forked_worker_finishes_after_the_parent_has_used_threads():
    with subprocess.Popen([sys.executable, "-c", FORKED], start_new_session=True) as parent:
        try:
            assert parent.wait(120) == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(parent.pid, signal.SIGKILL)


def state():
    return torch.is_grad_enabled(), torch.is_inference_mode_enabled(), torch.is_autocast_enabled("cpu")


def test_torchs_modes_change_no_result_and_are_left_as_they_were(make_houses, make_estimator, tmp_path):
    X = make_houses(100)
    y = X.pop("price")

    def results():
        make_estimator(gate="mlp", family="gaussian", steps=10).fit(X, y).save(tmp_path)
        model = load(tmp_path)
        found = model.predict_distribution(X)
        tables = (model.explain(X), model.curves(), model.importances(), model.modes())
        numbers = [model.predict(X), model.predict_interval(X), found.crps(y), found.sample(2, 0)]
        return [*numbers, *(table.select_dtypes(float).to_numpy() for table in tables)]

    expected = results()
    for mode in (torch.inference_mode, torch.no_grad, partial(torch.autocast, "cpu")):
        with mode():
            before, found = state(), results()
            assert state() == before
        for one, other in zip(found, expected, strict=True):
            assert_array_equal(one, other)
