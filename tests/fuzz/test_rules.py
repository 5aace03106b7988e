"""Mutated rounding rules, through the parser, plain evaluation, the translation for Z3, and the prover."""

from contextlib import suppress

from tests.fuzz.harness import counts, fuzz
from tests.fuzz.mutator import TEXT
from tosa_ext.lab.prove.rounding import find_shift, prove_equal
from tosa_ext.lab.prove.rounding.formula import Formula
from tosa_ext.lab.prove.rounding.terms import Translation, unknowns
from tosa_ext.sampling.modes import NearestMode

SEEDS = [
    b"2*r > n or (2*r == n and i % 2 == 1)",
    b"not (0 <= r < (n + 1) // 2) and True",
    b"(r and n // r) - (-i % (3 - n)) != +0x10  # a comment",
    b"((3*r >= n) + (r > 1_000)) * (False or 7)",
]


def as_argument(data):
    return data.decode(errors="surrogateescape")


@counts(500)
def test_reading_rules(count):
    arguments = dict(zip("rni", unknowns("r n i"), strict=True))

    def target(data):
        rule = Formula(as_argument(data))
        Translation(rule, **arguments)
        with suppress(ZeroDivisionError):
            rule(r=1, n=3, i=-2)

    fuzz(target, SEEDS, TEXT, count).check()


@counts(30, 2000)
def test_proving_rules(count):
    def target(data):
        prove_equal(as_argument(data), NearestMode.CEIL, 0.2)
        find_shift(as_argument(data), 0.2)

    fuzz(target, SEEDS, TEXT, count).check()
