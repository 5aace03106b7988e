"""CPU time and peak memory, of a call in this process or of a command."""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple


def cpu_time(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def best_times(*calls: Callable[[], object], rounds: int) -> list[float]:
    """The least time of each call. They take turns, so that a busy spell slows all alike."""
    times = [[cpu_time(call) for call in calls] for _ in range(rounds)]
    return [min(own) for own in zip(*times, strict=True)]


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
    report = subprocess.check_output([sys.executable, "-S", "-c", _LAUNCHER, *command])
    return Usage(*map(float, report.split()))


def best_usages(*commands: Sequence[str | Path], rounds: int) -> list[Usage]:
    """The usage of each command in its quickest run. They take turns, as in `best_times`."""
    usages = [[usage_of(command) for command in commands] for _ in range(rounds)]
    return [min(own) for own in zip(*usages, strict=True)]
