"""No mutant that behaves otherwise is proved, even if the prover is not told what the interpreter sees."""

import random

import pytest

import tosa_ext
from tests.lab.prove.blind import blinded
from tests.mutation.mutants import MUTATIONS, mutant
from tosa_ext.lab.generate.program import generated_program


@pytest.mark.parametrize("count", [6, pytest.param(150, marks=pytest.mark.exhaustive)])
def test_mutants(count):
    choices, differing = random.Random(count), 0
    for number in range(count):
        module = generated_program(count, number)
        made = mutant(module, choices.choice(list(MUTATIONS)), choices)
        if made and tosa_ext.prove(module, made[0], timeout=1).verdict == "refuted":
            differing += 1
            with blinded():
                assert not tosa_ext.prove(module, made[0], timeout=1), (number, made[1])
    assert differing >= count // 3
