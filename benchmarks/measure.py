"""CPU time and peak memory, of a call in this process or of a command."""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp

import tosa_ext
from tosa_ext.dialects.onnx import memo


def cpu_time(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def least_of(*timers: Callable[[], float], rounds: int, seconds: float = 0) -> list[float]:
    """The least time that each timer gives. They take turns, so that a busy spell slows all alike.

    After the `rounds` they go on until `seconds` have passed, since a few quick rounds may all fall in one such spell.
    """
    times: list[list[float]] = []
    end = time.monotonic() + seconds
    while len(times) < rounds or time.monotonic() < end:
        times.append([timer() for timer in timers])
    return [min(own) for own in zip(*times, strict=True)]


def best_times(*calls: Callable[[], object], rounds: int) -> list[float]:
    """The least time of each call."""
    return least_of(*(partial(cpu_time, call) for call in calls), rounds=rounds)


def first_run_time(load: Callable[[], ModuleOp], inputs: Sequence[object]) -> float:
    """Of `tosa_ext.run` on a module that was just loaded, with no cache that an earlier run has filled."""
    memo.forget()
    for name, source in list(sys.modules.items()):
        for function in vars(source).values() if name.startswith("tosa_ext.") else ():
            # A cache without a bound holds classes, and nothing of a model.
            if hasattr(function, "cache_clear") and function.cache_info().maxsize:
                function.cache_clear()
    module = load()
    return cpu_time(lambda: tosa_ext.run(module, *inputs))


def peak_memory(call: Callable[[], object]) -> int:
    """The most bytes that Python and numpy hold during the call, beyond what they held before."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


class Usage(NamedTuple):
    seconds: float
    resident_bytes: float


# A child's peak starts from its parent's, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def usage_of(command: Sequence[str | Path]) -> Usage:
    done = subprocess.run([sys.executable, "-S", "-c", _LAUNCHER, *command], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return Usage(*map(float, done.stdout.split()))


def best_usages(*commands: Sequence[str | Path], rounds: int) -> list[Usage]:
    """The usage of each command in its quickest run. They take turns, as in `least_of`."""
    usages = [[usage_of(command) for command in commands] for _ in range(rounds)]
    return [min(own) for own in zip(*usages, strict=True)]
