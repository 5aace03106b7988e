"""How closely each of a function's values must survive a pipeline."""

from collections.abc import Callable, Iterator
from typing import Any

import ml_dtypes
import numpy as np
from xdsl.dialects.builtin import AnyFloat, ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute, Operation, SSAValue

from tosa_ext.dialects.base import ConstantOp, TensorInfo, TensorOp, dtype_of
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.kernels import Array
from tosa_ext.lab.check.report import Settings
from tosa_ext.lab.self_check import reached_functions

_RTOL = 1e-4
_ROUNDING_STEPS = 4


class Precision:
    def __init__(self, module: ModuleOp, function: FuncOp, settings: Settings) -> None:
        self._settings = settings
        self.rounded: set[SSAValue] = set()
        """The floats that arithmetic has touched. All other values are exact."""
        self.steps: dict[Operation, int] = {}
        """The ops, at any depth, whose lowering may be off by so many steps."""
        self.hinges: set[Operation] = set()
        """The body's ops whose permitted error a later op can magnify, as an argmax does."""
        self.arithmetic = False
        """Whether any op computes with floats."""
        for op in function.body.block.ops:
            inner = list(_ops_run_by(module, op))
            self.steps.update({each: steps for each in inner if (steps := _allowed_steps(each))})
            computing = list(filter(_computes, inner))
            self.arithmetic |= any(_is_float(value) for each in computing for value in (*each.operands, *each.results))
            sources = [operand for each in op.walk() for operand in each.operands if operand in self.rounded]
            if sources or any(_is_float(result) for each in computing for result in each.results):
                self.rounded.update(filter(_is_float, op.results))
            if not all(_is_float(result) for each in computing for result in each.results):
                self.hinges.update(source.owner for source in sources if isinstance(source.owner, Operation))
        self.hinges.update(op for op in self.steps if op.parent_op() is function)
        *_, end = function.body.block.ops
        self.returned = tuple(end.operands)

    def allowance(self, value: SSAValue, expected: Array) -> tuple[float | None, str]:
        """How far from `expected` the value may be, None for no bit, and the same in words."""
        if value not in self.rounded:
            return None, "it must be exact"
        magnitudes = np.abs(expected.astype(np.float64))
        allowed = self._settings.atol + self._rtol(value) * magnitudes.max(initial=0, where=np.isfinite(magnitudes))
        return allowed, f"the tolerance is {allowed:.3g}"

    def __str__(self) -> str:
        standard = "exactly"
        if floats := self.rounded.intersection(self.returned):
            atol = f" plus {self._settings.atol:g}" if self._settings.atol else ""
            standard = f"floats within {max(map(self._rtol, floats)):.2g} of the largest value{atol}"
        if self.steps:
            names = ", ".join(sorted({op.name for op in self.steps}))
            standard += f" (but {names}: within {max(self.steps.values())} step on the same inputs)"
        return standard

    def _rtol(self, value: SSAValue) -> float:
        if self._settings.rtol is not None:
            return self._settings.rtol
        return max(_RTOL, _ROUNDING_STEPS * float(float_info(TensorInfo.of_type(value.type).element).eps))


def float_info(element: Attribute) -> Any:
    finfo: Callable[[Any], Any] = ml_dtypes.finfo
    return finfo(dtype_of(element))


def _ops_run_by(module: ModuleOp, op: Operation) -> Iterator[Operation]:
    yield from op.walk()
    if any(isinstance(inner, CallOp) for inner in op.walk()):
        for callee in reached_functions(module, op):
            yield from callee.walk()


def _is_float(value: SSAValue) -> bool:
    return isinstance(TensorInfo.of_type(value.type).element, AnyFloat)


def _computes(op: Operation) -> bool:
    """What a variable holds may have been computed, so reading one counts too."""
    return isinstance(op, TensorOp) and not isinstance(op, ConstantOp) and not (op.moves_data() and op.operands)


def _allowed_steps(op: Operation) -> int:
    if not any(quantization_of(TensorInfo.of_type(type).element) for type in op.result_types):
        return 0
    from tosa_ext.transforms.circle_to_tosa.inexact import allowed_steps

    return allowed_steps(op)
