"""One attempt to prove that some ops of the second program do what some of the first do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from tosa_ext.interpreter.meanings.base import Values
from tosa_ext.kernels import Array
from tosa_ext.lab.prove.budget import Budget
from tosa_ext.lab.prove.executor import SymbolicExecutor
from tosa_ext.lab.prove.kernels import SymbolicKernels
from tosa_ext.lab.prove.settings import ProofSettings
from tosa_ext.lab.prove.solver.claims import Assignment, Claims, TryToRefute
from tosa_ext.lab.prove.symbolic import Graph, Symbolic
from tosa_ext.lab.prove.symbolic.primitives import identical
from tosa_ext.lab.prove.type_changes import InputSpec, TypeChange


@dataclass(frozen=True)
class ProofProblem:
    kernels: SymbolicKernels
    modules: Sequence[ModuleOp]
    settings: ProofSettings


class ProofAttempt:
    def __init__(self, problem: ProofProblem, budget: Budget) -> None:
        self.graph = Graph(budget, problem.settings.reals)
        self.first, self.second = (
            SymbolicExecutor(problem.kernels, self.graph, module, problem.settings.iterations)
            for module in problem.modules
        )
        self._claims = Claims(self.graph)
        self._inputs: dict[int, Symbolic] = {}

    def unknown(self, input: InputSpec, position: int | None = None) -> Symbolic:
        """An array of new variables. `position` is its index among the programs' inputs, if it is one of them."""
        variables = Symbolic.variables(self.graph, input.type_change.source, input.shape, input.bounds)
        if position is not None:
            self._inputs[position] = variables
        return variables

    def assume_first(self) -> None:
        """Assume that all ops of the first program that have been followed so far are defined."""
        self._claims.assume(self.first.conditions)
        self.first.conditions = []

    def example(self) -> Assignment | None:
        self.assume_first()
        return self._claims.example()

    def proves(self, pairs: Sequence[tuple[Values, Values]], try_to_refute: TryToRefute) -> bool:
        """Whether the second program's ops are defined, and each pair is equal, if the first program's are defined."""
        self.assume_first()
        goals, self.second.conditions = self.second.conditions, []
        for expected, actual in pairs:
            if expected.shape != actual.shape:
                return False
            a, b = (
                Symbolic.of(self.graph, expected),
                Symbolic.of(self.graph, TypeChange(expected.dtype, actual.dtype).back(actual)),
            )
            differs = np.asarray(a.numbers != b.numbers)
            goals.append(identical(a[differs], b[differs]).numbers)
        return all(self._claims.hold(goal, try_to_refute) for goal in goals)

    def inputs_with(self, values: Assignment, others: Sequence[Array]) -> list[Array]:
        """A copy of the inputs `others`, with the solver's values put in."""
        arrays = [each.copy() for each in others]
        for position, variables in self._inputs.items():
            first = int(variables.numbers.flat[0]) if variables.size else 0
            for number, value in values.items():
                if 0 <= number - first < variables.size:
                    arrays[position].flat[number - first] = value
        return arrays
