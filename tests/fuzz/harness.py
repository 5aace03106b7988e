"""Feeding mutated files to a target, which must succeed or raise `tosa_ext.Error` within a time and a memory cap."""

import resource
import signal
import traceback
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import pytest

import tosa_ext
from tests.fuzz.mutator import mutate

SECONDS = 5
"""Of CPU time, for one input."""
EXTRA_BYTES = 2**30
"""Of address space, beyond what the process has at the start."""


class TooSlow(BaseException):
    """No `Exception`, so that the target cannot take it for a fault of the input."""


@dataclass
class Outcome:
    accepted: int = 0
    refused: int = 0
    faults: dict = field(default_factory=dict)
    """For each kind (an exception's type and the line that raised it), the shortest input and its traceback."""

    def check(self):
        reports = [f"{data[:2000]!r}\n{trace}" for data, trace in self.faults.values()]
        assert not reports, "\n\n".join(reports)
        assert self.accepted and self.refused, f"the mutations are too weak or too strong: {self}"


def counts(quick, exhaustive=100_000):
    """Parametrizes a test's `count`: a slice for `make test`, and the whole sweep."""
    return pytest.mark.parametrize("count", [quick, pytest.param(exhaustive, marks=pytest.mark.exhaustive)])


def fuzz(target, seeds, mutations, count, seed=0, seconds=SECONDS):
    """Call `target` with `count` mutated seeds, as bytes."""
    outcome, random = Outcome(), Random(seed)
    with _memory_cap():
        for _ in range(count):
            data = mutate(seeds, mutations, random)
            try:
                with _time_cap(seconds):
                    target(data)
                outcome.accepted += 1
            except tosa_ext.Error:
                outcome.refused += 1
            except (Exception, TooSlow) as error:
                frame = traceback.extract_tb(error.__traceback__)[-1]
                kind = type(error), frame.filename, frame.lineno
                if kind not in outcome.faults or len(data) < len(outcome.faults[kind][0]):
                    outcome.faults[kind] = data, traceback.format_exc(limit=-6)
    return outcome


@contextmanager
def _time_cap(seconds):
    def interrupt(*_):
        raise TooSlow

    previous = signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


@contextmanager
def _memory_cap():
    """Only Linux tells how much is in use, and enforces the cap."""
    previous, usage = resource.getrlimit(resource.RLIMIT_AS), Path("/proc/self/statm")
    if usage.exists() and previous[0] == resource.RLIM_INFINITY:
        used = int(usage.read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + EXTRA_BYTES, previous[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, previous)
