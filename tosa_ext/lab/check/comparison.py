"""One function against what a pipeline makes of it.

To compare inner ops on the same inputs, a copy of the function that also returns their results goes through the
pipeline. The source then runs in lockstep with those: after each such op it compares, and goes on with the other
side's value. So a permitted error is neither magnified later, nor able to hide a fault.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from xdsl.dialects.builtin import ModuleOp, TensorType, UnrankedTensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from tosa_ext.dialects.base import ConstantOp, place_of
from tosa_ext.errors import Error
from tosa_ext.kernels import Array
from tosa_ext.kernels.compare import first_difference
from tosa_ext.lab.check.precision import Precision
from tosa_ext.lab.check.report import Case, Fault, Settings
from tosa_ext.lab.check.sides import FEW_ITERATIONS, Refused, Side, as_source
from tosa_ext.lab.check.surgery import alone, also_returning, function_of
from tosa_ext.lab.self_check import reached_functions, reaches_expectation
from tosa_ext.mistakes import Mistake


class Found(Exception):
    """Ends a run at the first fault."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Comparison:
    def __init__(
        self, source: Side, passes: Sequence[ModulePass], settings: Settings, lowered: ModuleOp | None = None
    ) -> None:
        """`lowered` is the source's module after the passes, if that is at hand."""
        self.source, self.passes, self.settings = source, passes, settings
        self.function = source.function
        self.precision = Precision(source.module, self.function, settings)
        self.most_iterations: int | None = FEW_ITERATIONS
        self.saw_values = reaches_expectation(source.module, self.function)
        """Whether any run so far had something to compare."""
        self._lowered = replace(source, module=lowered or source.workbench.transformed(source.module, passes))
        self._reached: set[Operation] = set()
        self._variants: dict[object, Side | None] = {}

    def fault(self, case: Case) -> Fault | None:
        """It raises `Refused` if the source does not take the case."""
        fault = self._lockstep(case.inputs, frozenset(self.precision.hinges))
        if fault and fault.rounded and case.extreme:
            # At such sizes a chain of ops can magnify honest rounding without bound, but a single op cannot.
            return self.first_fault(case)
        return fault

    def first_fault(self, case: Case) -> Fault | None:
        """The fault of the first op that differs on the same inputs."""
        return self._lockstep(case.inputs, self._all_ops)

    def first_unreached(self) -> Operation | None:
        """An op that no run so far has come to, as in a branch that was never taken."""
        ops = (op for function in reached_functions(self.source.module, self.function) for op in function.walk())
        return next((op for op in ops if op not in self._reached and is_comparable(op)), None)

    @cached_property
    def _all_ops(self) -> frozenset[Operation]:
        return frozenset(filter(is_comparable, self.function.body.block.ops))

    def _lockstep(self, inputs: Sequence[Array], watched: frozenset[Operation]) -> Fault | None:
        try:
            expected = self._run_source(inputs, self._observe(inputs, watched))
        except Found as found:
            return found.fault
        try:
            actual = self._lowered.run(inputs)
        except Mistake:
            raise
        except Error as error:
            op = next((op for op in self.function.walk(region_first=True) if _is_at(op, error)), None)
            return Fault(f"the transformed function fails: {error.each()[0].message}", op, refusal=True)
        if len(actual) != len(expected):
            return Fault(f"the function has {len(actual)} results, not {len(expected)}")
        self.saw_values |= any(array.size for array in expected)
        for index, (value, ours, theirs) in enumerate(zip(self.precision.returned, expected, actual, strict=True)):
            if fault := self._differs(f"the function's result {index}", value, ours, theirs, 0):
                return fault
        return None

    def _run_source(self, inputs: Sequence[Array], observed: dict[Operation, Sequence[Array]]) -> list[Array]:
        def follow(op: Operation, operands: Sequence[Any], results: Sequence[Any]) -> Sequence[Any] | None:
            self._reached.add(op)
            steps = self.precision.steps.get(op, 0)
            others = observed.pop(op, None) or (self._run_alone(op, operands) if steps else None)
            if others is None:
                return None
            for value, ours, theirs in zip(op.results, results, others, strict=True):
                which = f"its result {value.index}" if len(results) > 1 else "its result"
                if fault := self._differs(which, value, ours, theirs, steps):
                    raise Found(replace(fault, operands=operands))
            return [as_source(theirs, ours.dtype) for ours, theirs in zip(results, others, strict=True)]

        try:
            return self.source.run(inputs, follow, self.most_iterations)
        except Mistake:
            raise
        except Error as error:
            raise Refused(str(error).splitlines()[0].replace("error: ", "", 1)) from None

    def _observe(self, inputs: Sequence[Array], watched: frozenset[Operation]) -> dict[Operation, Sequence[Array]]:
        """The other side's results for the watched ops, if they can be had."""
        if not self.passes:
            return {}
        if watched and watched not in self._variants:
            self._variants[watched] = self._variant(also_returning(self.function, watched))
        if watched and (variant := self._variants[watched]):
            with suppress(Error, Refused):
                rest = iter(variant.run(inputs, most=self.most_iterations)[len(self.function.function_type.outputs) :])
                return {op: [next(rest) for _ in op.results] for op in self.function.body.block.ops if op in watched}
        return {}

    def _run_alone(self, op: Operation, operands: Sequence[Array]) -> Sequence[Array] | None:
        """A function cannot return a value from within a loop or a callee, so such an op is lowered on its own."""
        function, arguments = function_of(op, self.source.name)
        if op not in self._variants:
            self._variants[op] = self._variant(function)
        if variant := self._variants[op]:
            with suppress(Error):
                return variant.run([operands[index] for index in arguments])
        return None

    def _variant(self, function: FuncOp) -> Side | None:
        module = alone(self.source.module, self.function, function)
        with suppress(Error):
            self.source.workbench.apply(module, self.passes)
            variant = replace(self.source, module=module)
            if len(variant.function.function_type.outputs) == len(function.function_type.outputs):
                return variant
        return None

    def _differs(self, what: str, value: SSAValue, expected: Array, actual: Array, steps: int) -> Fault | None:
        op, actual = value.owner if isinstance(value.owner, Operation) else None, as_source(actual, expected.dtype)
        if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
            found, wanted = (f"{array.dtype} of shape {list(array.shape)}" for array in (actual, expected))
            return Fault(f"{what} is {found}, not {wanted}", op)
        allowed, rule = (steps, f"it may be off by {steps}") if steps else self.precision.allowance(value, expected)
        if difference := first_difference(expected, actual, allowed):
            return Fault(f"{what} {difference}; {rule}", op, None, difference, value in self.precision.rounded)
        return None


def is_comparable(op: Operation) -> bool:
    tensors = all(isinstance(type, TensorType | UnrankedTensorType) for type in op.result_types)
    return bool(op.results) and tensors and not isinstance(op, ConstantOp)


def _is_at(op: Operation, error: Error) -> bool:
    return not isinstance(op, ConstantOp | FuncOp) and place_of(op.location) == error.place
