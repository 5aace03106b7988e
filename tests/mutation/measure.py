"""What comes of checking one mutant."""

from random import Random
from typing import NamedTuple

import numpy as np

from tests.mutation.mutants import MUTATIONS, mutant
from tests.mutation.oracle import Pair, any_bit
from tosa_ext.lab.check import Settings, check_module
from tosa_ext.lab.generate.program import generated_program
from tosa_ext.lab.progress import Progress
from tosa_ext.workbench import Workbench

WORKBENCH = Workbench()


class Trial(NamedTuple):
    number: int
    kind: str
    change: str
    truth: str
    caught: bool
    false_alarm: bool
    """Whether plain runs agree to the bit on the input that `check` gave as its reason."""


def programs(seed, number):
    """A right program, its mutant, the kind of change and the change; None if there is no mutant."""
    module, kind = generated_program(seed, number), list(MUTATIONS)[number % len(MUTATIONS)]
    found = mutant(module, kind, Random(f"{seed} {number}"))
    return found and (module, found[0], kind, found[1])


def trials(seed, numbers):
    for number in numbers:
        if found := programs(seed, number):
            module, other, kind, change = found
            pair = Pair(WORKBENCH, module, other)
            truth = pair.verdict(np.random.default_rng([seed, number]))
            mismatch = check_module(WORKBENCH, module, other, Settings(seed), Progress(shown=False)).mismatch
            calls = mismatch and [*(inputs for _, inputs in mismatch.case.earlier), *[mismatch.case.inputs] * 3]
            confirmed = mismatch and any(pair.differs_on(calls[: end + 1], any_bit) for end in range(len(calls)))
            yield Trial(number, kind, change, truth, bool(mismatch), bool(mismatch and not confirmed))
