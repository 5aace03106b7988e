"""Running a function on symbolic arrays, and finding out what its terms come to for given values."""

import numpy as np

from tosa_ext.lab.prove.bounds import BOOLEAN
from tosa_ext.lab.prove.budget import Budget
from tosa_ext.lab.prove.solver.arithmetic import ArithmeticEncoding
from tosa_ext.lab.prove.solver.bits import BitEncoding
from tosa_ext.lab.prove.solver.enumeration import evaluated
from tosa_ext.lab.prove.solver.ordinals import OrdinalEncoding
from tosa_ext.lab.prove.solver.templates import grouped_by_term
from tosa_ext.lab.prove.solver.term import dtype_for, subterms
from tosa_ext.lab.prove.solver.term_builder import TermBuilder
from tosa_ext.lab.prove.symbolic import Graph, Symbolic

SECONDS = 60


def values_of(rng, dtype, shape, bounds=None):
    """Edge values, among others of every size."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    bits = rng.integers(256**dtype.itemsize, size=shape, dtype=f"u{dtype.itemsize}").view(dtype)
    if dtype.kind in "iu":
        low, high = bounds or (np.iinfo(dtype).min, np.iinfo(dtype).max)
        edges = np.array([each for each in (low, low + 1, -2, -1, 0, 1, 2, 7, high) if low <= each <= high], dtype)
        others = (bits >> rng.integers(8 * dtype.itemsize, size=shape).astype(dtype)).clip(low, high)
    else:
        edges = np.array([0, -0.0, 1, -1, 0.5, 1.5, -2.5, 128, 2.0**31, -(2.0**31), np.inf, -np.inf, np.nan])
        edges, others = (
            edges.astype(dtype),
            np.where(rng.random(shape) < 0.3, bits, rng.normal(0, 9, shape).astype(dtype)),
        )
    return np.where(rng.random(shape) < 0.4, edges[rng.integers(len(edges), size=shape)], others).astype(dtype)


class Followed:
    """Variables that stand for given arrays."""

    def __init__(self):
        self.graph, self.terms, self._given = Graph(Budget(SECONDS)), TermBuilder(reals=False), {}

    def unknown(self, array, bounds=None):
        variables = Symbolic.variables(self.graph, array.dtype, array.shape, bounds)
        self._given.update(zip(variables.numbers.ravel().tolist(), array.ravel(), strict=True))
        return variables

    def _groups(self, x):
        """Each term, with the values of those of its variables that are given."""
        for numbers, template, term in grouped_by_term(
            self.graph, self.terms, np.unique(Symbolic.of(self.graph, x).numbers)
        ):
            given = {each: vector.tolist() for each, vector in template.variables.items() if vector[0] in self._given}
            yield numbers, term, {each: [self._given[number] for number in given[each]] for each in given}

    def value(self, x):
        """Its values, and where they are open: left to the processor, or to an unknown function."""
        x, found = Symbolic.of(self.graph, x), {}
        for numbers, term, given in self._groups(x):
            terms, tries = subterms([term]), []
            arrays = {each: np.array(values).astype(dtype_for(each.sort)) for each, values in given.items()}
            for choice in 0, 1:
                free = {each: np.full(1, choice, dtype_for(each.sort)) for each in terms if each.op == "variable"}
                values, open_ = evaluated(terms, free | arrays)
                tries.append(np.broadcast_to(values[term], numbers.shape).astype(x.dtype))
            unsure = open_[term] | ~same_bits(*tries)
            found.update(zip(numbers.tolist(), zip(tries[0], unsure, strict=True), strict=True))
        values, unsure = zip(*(found[number] for number in x.numbers.ravel().tolist()), strict=True)
        return np.array(values, x.dtype).reshape(x.shape), np.array(unsure).reshape(x.shape)

    def check_encodings(self, x, most):
        """With the variables fixed, Z3 must find that the first few elements can have their values, and no others."""
        values, unsure = self.value(x)
        x = Symbolic.of(self.graph, x)
        for number, value in list(zip(x.numbers[~unsure], values[~unsure], strict=True))[:most]:
            ((_, term, given),) = self._groups(x.moved(number))
            facts = [self._same_bits(each, value) for each, (value,) in given.items()]
            goal, never = self._same_bits(term, value), self.terms.constant(False)
            for encoding in ArithmeticEncoding, BitEncoding, OrdinalEncoding:
                every = subterms([goal, never, *facts])
                assert encoding(every, Budget(SECONDS)).search(never, [*facts, goal]) is not True, (encoding, given)
                assert not isinstance(encoding(every, Budget(SECONDS)).search(goal, facts), dict) or "e4m3" in str(
                    [each.sort for each in every]
                ), (encoding, given)

    def _same_bits(self, term, value):
        op = "equal" if term.is_integral else "identical"
        return self.terms.apply(op, BOOLEAN, [term, self.terms.constant(value, term.sort)])


def same_bits(a, b):
    bits = f"u{a.itemsize}"
    return (a.view(bits) == b.view(bits)) | ((a != a) & (b != b))
