"""Running a program on symbolic inputs, through branches, loops, calls and variables."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation, Region, SSAValue

from tosa_ext import limits
from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import BranchOp, LoopOp, TensorInfo
from tosa_ext.dialects.symbols import find_symbol
from tosa_ext.interpreter.meanings.base import Values
from tosa_ext.interpreter.shape_checks import is_immutable
from tosa_ext.kernels import Array
from tosa_ext.lab.prove.kernels import SymbolicKernels, Undefined, objects_of, real_if_known
from tosa_ext.lab.prove.symbolic import Graph, Symbolic
from tosa_ext.lab.prove.verdict import Undecided
from tosa_ext.lab.wording import located
from tosa_ext.shapes import compatible

Frame: TypeAlias = dict[SSAValue, Values]


class _Exit(NamedTuple):
    """One way out of a branch or a loop."""

    taken: Values
    """The condition under which it is taken, if no earlier exit is."""
    results: Sequence[Values]
    variables: dict[tosa.VariableOp, Values]


class SymbolicExecutor:
    """It gathers the conditions under which each op that is reached is defined, whether it is used or not."""

    def __init__(self, kernels: SymbolicKernels, graph: Graph, module: ModuleOp, iterations: int) -> None:
        self._kernels, self._graph, self._module, self._iterations = kernels, graph, module, iterations
        self.conditions: list[Array] = []
        """Boolean elements, by their numbers, that are all true if the program is defined and its loops end in time."""
        self.cut_short = False
        """Whether a loop may have gone on past the bound."""
        self._variables: dict[tosa.VariableOp, Values] = {}
        self._reached: Values = np.True_
        self._depth = 0

    def call(self, function: FuncOp, inputs: Sequence[Values]) -> list[Values]:
        self._depth += 1
        try:
            if self._depth > limits.NESTING.value:
                raise Undecided(f"the calls of {located(function)} nest too deeply to be followed")
            return self._region({}, function.body, *inputs)
        finally:
            self._depth -= 1

    def run(self, ops: Iterable[Operation], frame: Frame) -> None:
        for op in ops:
            self._graph.budget.check()
            try:
                results = self._results(op, frame, [frame[operand] for operand in op.operands])
            finally:
                self._take_required()
            self._bind(frame, op.results, results)

    def _take_required(self) -> None:
        while self._graph.required:
            self._require(self._graph.required.pop())

    def _require(self, condition: Values) -> None:
        holds = Symbolic.of(self._graph, condition if self._reached is np.True_ else condition | ~self._reached)
        if holds.size and holds.bounds[0] < 1:
            self.conditions.append(holds.numbers)

    def _bind(self, frame: Frame, names: Sequence[SSAValue], values: Sequence[Values]) -> None:
        for name, value in zip(names, values, strict=True):
            if is_immutable(name.type) and not compatible(TensorInfo.of_type(name.type).shape, value.shape):
                raise Undefined(f"a value of shape {list(value.shape)} has the type {name.type}")
            frame[name] = value

    def _region(self, frame: Frame, region: Region, *inputs: Values) -> list[Values]:
        if len(region.blocks) != 1:
            raise Undecided("a region that is not one block cannot be followed")
        *ops, terminator = region.block.ops
        self._take_required()
        self._bind(frame, region.block.args, inputs)
        self.run(ops, frame)
        return [frame[operand] for operand in terminator.operands]

    def _results(self, op: Operation, frame: Frame, operands: list[Values]) -> Sequence[Values]:
        match op if self._kernels.is_built_in(op) else None:
            case BranchOp():
                return self._branch(op, frame, *operands)
            case LoopOp():
                return self._loop(op, frame, operands)
            case CallOp() as call if isinstance(
                callee := find_symbol(self._module, call.callee.root_reference.data), FuncOp
            ):
                return self.call(callee, operands)
            case tosa.VariableWriteOp() as write:
                if not compatible(write.variable().info().shape, operands[0].shape):
                    raise Undefined(f"{located(op)} does not fit its variable")
                self._variables[write.variable()] = operands[0]
                return []
            case tosa.VariableReadOp() as read:
                if (value := _held(self._variables, read.variable())) is None:
                    raise Undefined(f"{located(op)} reads a variable that has no value")
                return [value]
        if objects_of(op) and self._reached is not np.True_:
            raise Undecided(f"whether {located(op)} runs depends on the inputs, and it may change an object")
        bodies = [partial(self._region, frame, region) for region in op.regions]
        return self._kernels.results(self._graph, op, bodies, operands)

    def _branch(self, op: Operation, frame: Frame, condition: Values, *inputs: Values) -> Sequence[Values]:
        test = _single(op, condition)
        if not isinstance(test, Symbolic):
            return self._region(frame, op.regions[0 if test else 1], *inputs)
        outer, before, exits = self._reached, self._variables, []
        for taken, region in zip((test, ~test), op.regions, strict=True):
            self._reached, self._variables = outer & taken, dict(before)
            try:
                exits.append(_Exit(taken, self._region(frame, region, *inputs), self._variables))
            except Undefined:
                self._require(np.False_)
        self._reached = outer
        return self._merged(op, exits)

    def _loop(self, op: Operation, frame: Frame, carried: Sequence[Values]) -> Sequence[Values]:
        """Unroll a loop. Only iterations whose condition depends on the inputs count toward the bound."""
        (condition, body), outer, exits = op.regions, self._reached, []
        try:
            while True:
                test = _single(op, *self._region(frame, condition, *carried))
                if isinstance(test, Symbolic) or not test:
                    exits.append(_Exit(~test, carried, dict(self._variables)))
                    if not isinstance(test, Symbolic):
                        break
                    self._reached = self._reached & test
                    if len(exits) > self._iterations:
                        self.cut_short = True
                        raise Undefined
                self._graph.budget.check()
                carried = self._region(frame, body, *carried)
        except Undefined:
            if not exits:
                raise
            self._require(np.False_)
        self._reached = outer
        return self._merged(op, exits)

    def _merged(self, op: Operation, exits: list[_Exit]) -> Sequence[Values]:
        if not exits:
            raise Undefined(f"both branches of {located(op)} fail")

        def chosen(taken: Values, a: Values, b: Values) -> Values:
            if a is not b and (a is None or b is None or a.shape != b.shape):
                raise Undecided(f"after {located(op)}, a shape, or whether a variable is set, depends on the inputs")
            return a if a is b else real_if_known(np.where(taken, a, b))

        _, results, variables = exits.pop()
        for taken, earlier, held in reversed(exits):
            results = [chosen(taken, a, b) for a, b in zip(earlier, results, strict=True)]
            variables = {each: chosen(taken, _held(held, each), _held(variables, each)) for each in held | variables}
        self._variables = variables
        return results


def _held(variables: dict[tosa.VariableOp, Values], variable: tosa.VariableOp) -> Values:
    initial = variable.initial_value
    return variables[variable] if variable in variables else None if initial is None else initial.array()


def _single(op: Operation, condition: Values) -> Any:
    if condition.size != 1:
        raise Undefined(f"the condition of {located(op)} is not one element")
    return condition.reshape(())
