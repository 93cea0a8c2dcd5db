"""Running mnam's torch code the same way, whatever state its caller has put torch in."""

import multiprocessing
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

import torch

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_IMPORTED_BY = os.getpid()
_FORKED_WITHOUT_EXEC = 0x40
"""Linux's PF_FORKNOEXEC, among a process's flags."""


@contextmanager
def isolation() -> Iterator[None]:
    """Autograd on, no autocast, float32 by default, and one thread in a forked process. All is put back."""
    with ExitStack() as stack:
        if torch.is_inference_mode_enabled():
            stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.enable_grad())
        for device in filter(torch.is_autocast_enabled, ("cpu", "cuda")):
            stack.enter_context(torch.autocast(device, enabled=False))
        if (dtype := torch.get_default_dtype()) != torch.float32:
            stack.callback(torch.set_default_dtype, dtype)
            torch.set_default_dtype(torch.float32)
        if _is_forked(os.getpid()) and (threads := torch.get_num_threads()) > 1:
            # OpenMP's threads do not survive a fork. If the parent had any, a child waits for them for ever.
            stack.callback(torch.set_num_threads, threads)
            torch.set_num_threads(1)
        yield


def isolated(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For each function through which a user's code reaches torch. A generator needs `isolated_steps`."""

    @wraps(function)
    def run(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        with isolation():
            return function(*arguments, **options)

    return run


def isolated_steps(function: Callable[Arguments, Iterator[Result]]) -> Callable[Arguments, Iterator[Result]]:
    """A generator whose caller has its own state back between items."""

    @wraps(function)
    def run(*arguments: Arguments.args, **options: Arguments.kwargs) -> Iterator[Result]:
        steps = function(*arguments, **options)
        while True:
            with isolation():
                try:
                    item = next(steps)
                except StopIteration:
                    return
            yield item

    return run


@cache
def _is_forked(pid: int) -> bool:
    """Also if mnam was first imported after the fork."""
    is_worker = multiprocessing.parent_process() is not None
    if pid != _IMPORTED_BY or (is_worker and multiprocessing.get_start_method(allow_none=True) == "fork"):
        return True
    with suppress(OSError):
        flags = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6]
        return bool(int(flags) & _FORKED_WITHOUT_EXEC)
    return False
