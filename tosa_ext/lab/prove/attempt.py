"""One attempt to prove that some ops of the second program do what some of the first do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from tosa_ext.interpreter.meanings.base import Values
from tosa_ext.kernels import Array
from tosa_ext.lab.prove.budget import Budget
from tosa_ext.lab.prove.edges import Input, Recoding
from tosa_ext.lab.prove.follower import Follower
from tosa_ext.lab.prove.kernels import SymbolicKernels
from tosa_ext.lab.prove.settings import ProofSettings
from tosa_ext.lab.prove.solver.claims import Assignment, Claims
from tosa_ext.lab.prove.symbolic import Graph, Symbolic
from tosa_ext.lab.prove.symbolic.primitives import identical


@dataclass(frozen=True)
class Problem:
    kernels: SymbolicKernels
    modules: Sequence[ModuleOp]
    settings: ProofSettings


class Attempt:
    def __init__(self, problem: Problem, budget: Budget) -> None:
        self.graph = Graph(budget, problem.settings.reals)
        self.first, self.second = (
            Follower(problem.kernels, self.graph, module, problem.settings.iterations) for module in problem.modules
        )
        self._claims = Claims(self.graph)
        self._inputs: dict[int, Symbolic] = {}

    def unknown(self, input: Input, position: int | None = None) -> Symbolic:
        """`position` is its place among the programs' inputs, if it is one of those."""
        variables = Symbolic.variables(self.graph, input.recoding.source, input.shape, input.bounds)
        if position is not None:
            self._inputs[position] = variables
        return variables

    def assume_first(self) -> None:
        """Takes it that all ops of the first program that were followed so far are defined."""
        self._claims.assume(self.first.conditions)
        self.first.conditions = []

    def example(self) -> Assignment | None:
        self.assume_first()
        return self._claims.example()

    def proves(self, pairs: Sequence[tuple[Values, Values]], suspect: Callable[[Assignment], object]) -> bool:
        """Whether the second program's ops are defined, and each pair is equal, if the first program's are defined."""
        self.assume_first()
        goals, self.second.conditions = self.second.conditions, []
        for expected, actual in pairs:
            if expected.shape != actual.shape:
                return False
            a, b = (
                Symbolic.of(self.graph, expected),
                Symbolic.of(self.graph, Recoding(expected.dtype, actual.dtype).back(actual)),
            )
            differs = np.asarray(a.numbers != b.numbers)
            goals.append(identical(a[differs], b[differs]).numbers)
        return all(self._claims.hold(goal, suspect) for goal in goals)

    def inputs_with(self, values: Assignment, others: Sequence[Array]) -> list[Array]:
        """`others`, but for the elements that have these values."""
        arrays = [each.copy() for each in others]
        for position, variables in self._inputs.items():
            first = int(variables.numbers.flat[0]) if variables.size else 0
            for number, value in values.items():
                if 0 <= number - first < variables.size:
                    arrays[position].flat[number - first] = value
        return arrays
