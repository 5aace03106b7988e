"""Building one term that serves many elements.

Elements that were computed by the same steps differ only in their variables. They are traced back together, as a vector
of element numbers. Where they turn out to come from different steps, the vector is split.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.lab.prove.solver.term import Term
from tosa_ext.lab.prove.solver.term_builder import TermBuilder
from tosa_ext.lab.prove.symbolic.graph import Graph, TermBatch, check_size


class _ElementsDiffer(Exception):
    """The elements were not all computed alike. `labels` tells how to split them."""

    def __init__(self, labels: Array) -> None:
        self.labels = labels


class Template:
    """Builds terms for vectors of elements.

    Each distinct vector of graph variables becomes one variable of the terms.
    """

    def __init__(self, graph: Graph, terms: TermBuilder, hides_constants: bool = False) -> None:
        """With `hides_constants`, a constant that differs from element to element is a variable too."""
        self._graph, self._terms, self._hides_constants = graph, terms, hides_constants
        self._made: dict[Any, Term] = {}
        self.variables: dict[Term, Array] = {}
        """For each variable of the terms, the graph's variable that it stands for in each element."""
        self.hidden: list[Array] = []
        """For each constant that became a variable, a negative number for each element that identifies its value."""

    def term(self, numbers: Array) -> Term:
        made, root = self._made, numbers.tobytes()
        pending: list[tuple[bytes, TermBatch | None, list[bytes]]] = [(root, None, [])]
        while pending:
            key, batch, operands = pending.pop()
            if batch is not None:
                made[key] = self._terms.apply(batch.op, batch.sort, [made[each] for each in operands], batch.parameter)
            elif key not in made:
                if len(made) % 16 == 0:
                    self._graph.budget.check()
                    check_size(len(made) * len(numbers))
                vector = np.frombuffer(key, np.int32)
                if (batch := self._graph.batch_of(vector)) is None:
                    raise _ElementsDiffer(self._graph.batch_indices(vector))
                if batch.op == "constant":
                    made[key] = self._constant(batch, batch.parameter[vector - batch.first])
                elif batch.op == "variable":
                    made[key] = self._terms.variable(len(made), batch.sort)
                    self.variables[made[key]] = vector
                else:
                    operands = [each.tobytes() for each in batch.operands_of(vector)]
                    pending += [(key, batch, operands), *((each, None, []) for each in reversed(operands))]
        return made[root]

    def rows(self, count: int) -> Array:
        """A row for each element, of its variables' numbers."""
        return np.array([*self.variables.values(), *self.hidden], np.int32).reshape(-1, count).T

    def _constant(self, batch: TermBatch, values: Array) -> Term:
        bits = values.view(f"u{values.itemsize}")
        if (bits == bits[0]).all():
            return self._terms.constant(values[0], batch.sort)
        finite = isinstance(batch.sort, tuple) or not self._terms.reals or np.isfinite(values).all()
        if not (self._hides_constants and finite):
            raise _ElementsDiffer(bits)
        sort = (int(values.min()), int(values.max())) if isinstance(batch.sort, tuple) else batch.sort
        key = str(sort), (values.astype(np.int64) if isinstance(sort, tuple) else bits).tobytes()
        if key not in self._made:
            self._made[key] = self._terms.variable(len(self._made), sort)
            self.hidden.append(values.astype(np.float32).view(np.int32) | np.int32(-(2**31)))
        return self._made[key]


def grouped_by_term(
    graph: Graph, terms: TermBuilder, numbers: Array, hides_constants: bool = False
) -> Iterator[tuple[Array, Template, Term]]:
    """The elements in groups, each with the template and the term that serve all of it."""
    pending = [numbers] if numbers.size else []
    while pending:
        group, template = pending.pop(), Template(graph, terms, hides_constants)
        try:
            term = template.term(group)
        except _ElementsDiffer as differing:
            order = differing.labels.argsort(kind="stable")
            labels = differing.labels[order]
            pending += reversed(np.split(group[order], np.flatnonzero(labels[1:] != labels[:-1]) + 1))
        else:
            yield group, template, term
