import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest
import torch
from torch.testing import assert_close

from mnam.columns.dataset import Dataset
from mnam.config.plain import from_plain
from mnam.config.settings import FitSettings
from mnam.errors import InputError
from mnam.families.gaussian import Gaussian
from mnam.fitting.encoding import Encoded
from mnam.fitting.planning import plan_for
from mnam.training import runner
from mnam.training.forking import processes, side_by_side

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or torch.accelerator.is_available(), reason="training does not fork here"
)


@pytest.fixture(autouse=True)
def three_threads():
    threads, children = torch.get_num_threads(), psutil.Process().children()
    torch.set_num_threads(3)
    yield
    left = torch.get_num_threads()
    torch.set_num_threads(threads)
    assert left == 3 and psutil.Process().children() == children


def fail():
    raise InputError("no good")


def test_each_job_has_a_process_and_one_thread():
    found = side_by_side([lambda: (os.getpid(), torch.get_num_threads())] * processes())
    pids, threads = zip(*found, strict=True)
    assert pids[0] == os.getpid() and len(set(pids)) == 3 and threads == (1, 1, 1)


@pytest.mark.parametrize("jobs", [[fail, signal.pause], [int, fail, signal.pause]])
def test_an_error_in_any_job_reaches_the_caller_and_ends_the_others(jobs):
    with pytest.raises(InputError, match="no good"):
        side_by_side(jobs)


def test_a_killed_child_is_reported():
    with pytest.raises(ChildProcessError, match="killed"):
        side_by_side([int, lambda: signal.raise_signal(signal.SIGKILL)])


def test_children_end_when_their_parent_is_killed():
    code = """if True:
        import os, signal
        from mnam.training.forking import side_by_side
        def wait():
            os.write(1, b"%d\\n" % os.getpid())
            signal.pause()
        side_by_side([signal.pause, wait, wait])"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        children = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        parent.kill()
        assert parent.stdout.read() == b""
    time.sleep(0.2)
    assert not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children)


@pytest.mark.parametrize(
    "given",
    [{}, {"gate": {"name": "mlp"}, "shape": {"name": "exu", "hidden": [4, 4]}, "periodic": "x:2:2"}],
    ids=str,
)
def test_members_train_the_same_on_any_number_of_cores(given, monkeypatch):
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(200, 3)), columns=[*"xyz"])
    data = Dataset(features.assign(c=pd.Categorical(rng.choice([*"abc"], 200))), rng.normal(features["x"]))
    settings = from_plain(FitSettings, {"members": 5, "steps": 20, "k": 2, **given})
    task = Encoded.of(data, settings).task(Gaussian())[0]
    plan = plan_for(task, settings)
    whole = runner.train(task, plan, settings)
    monkeypatch.setattr(runner, "FEWEST_FORKED_STEPS", 0)
    shared = runner.train(task, plan, settings)
    nll = (trained.tables.modes(task.place(slice(None))).nll(task.target) for trained in (whole, shared))
    assert_close(*nll, rtol=1e-3, atol=1e-3)
    assert shared.members.tolist() == [0, 1, 2, 3, 4]
    pd.testing.assert_frame_equal(whole.history, shared.history, rtol=1e-3)
