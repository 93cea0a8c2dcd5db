"""Running jobs side by side, one thread each, in forked processes.

A training step is hundreds of small operations. Those gain next to nothing from torch's threads, and
Python's own threads lose as much to its lock as they gain. A fork shares the rows and the imports for free.
"""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from multiprocessing.connection import Connection
from typing import TypeVar

import torch

Result = TypeVar("Result")
MOST_PROCESSES = 10


def processes() -> int:
    """How many jobs can run at once: as many as torch has threads, where forking is safe.

    It is not on macOS, or once autograd has started a thread for an accelerator.
    """
    can_fork = sys.platform == "linux" and not multiprocessing.current_process().daemon
    return (
        min(torch.get_num_threads(), MOST_PROCESSES)
        if can_fork and not torch.accelerator.is_available()
        else 1
    )


def side_by_side(jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    """The first job runs in this process. No other outlives the call, however it ends."""
    if len(jobs) == 1:
        return [jobs[0]()]
    context, pipes = multiprocessing.get_context("fork"), []
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        # OpenMP's threads do not survive a fork, so a child that waited for them would hang.
        torch.set_num_threads(1)
        for job in jobs[1:]:
            receiving, sending = context.Pipe(duplex=False)
            with sending:
                (child := context.Process(target=_serve, args=(job, sending), daemon=True)).start()
            stack.callback(child.join)
            stack.callback(child.kill)
            pipes.append(stack.enter_context(receiving))
        return [jobs[0](), *map(_receive, pipes)]


def _serve(job: Callable[[], object], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        outcome = job()
    except Exception as error:
        error.add_note(traceback.format_exc())
        outcome = error
    # Plain pickle, since multiprocessing's own would put tensors in shared memory, which can be tiny.
    pipe.send_bytes(pickle.dumps(outcome))
    os._exit(0)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)


def _receive(pipe: Connection) -> Result:  # type: ignore[type-var]
    try:
        outcome = pickle.loads(pipe.recv_bytes())
    except EOFError:
        raise ChildProcessError("A training process was killed, as happens when memory runs out.") from None
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
