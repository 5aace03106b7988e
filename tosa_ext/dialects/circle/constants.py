"""Ops that make values: constants, ranges and shapes."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from xdsl.dialects.builtin import NoneType, UnitAttr
from xdsl.irdl import operand_def, result_def

from tosa_ext.dialects.base import TENSOR, ConstantOp, DenseAttr, TensorInfo, attr_prop, dtype_of
from tosa_ext.dialects.base.symbolic import SymbolicInfo
from tosa_ext.dialects.circle.base import (
    CIRCLE,
    FLOAT,
    INDEX,
    CircleOp,
    CopyingOp,
    Kinds,
    PureCircleOp,
    SingleResultOp,
    require_kind,
    require_single,
)
from tosa_ext.dialects.circle.entries import flattened, is_followed
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.shapes import Dims
from tosa_ext.shapes.symbols import Size


@CIRCLE.op
class PseudoConstOp(ConstantOp, CircleOp):
    """A constant tensor; a quantized one holds its stored integers."""

    name = "circle.pseudo_const"
    value = attr_prop(DenseAttr, "a dense tensor")
    output = result_def(TENSOR)

    def dense(self) -> DenseAttr:
        return self.value


@CIRCLE.op
class NoValueOp(PureCircleOp):
    """Stands for an absent operand."""

    name = "circle.no_value"
    value = attr_prop(UnitAttr, "a unit attribute", default=None)
    output = result_def(NoneType)

    def infer(self) -> TensorInfo:
        return TensorInfo((), NoneType())

    def moves_data(self) -> bool:
        return True


@CIRCLE.op
class ShapeOp(CopyingOp, SingleResultOp):
    """The input's dimensions, as i32 or i64."""

    name = "circle.shape"
    OPERATOR = Builtin("SHAPE", "ShapeOptions", result_type="out_type")
    input = operand_def(TENSOR)

    def infer(self, x: TensorInfo) -> TensorInfo:
        require_kind(self.result_element(), INDEX, "the result")
        return TensorInfo((x.rank,), self.result_element())

    def infer_entries(self, x: TensorInfo) -> Sequence[Size | None] | None:
        return x.sizes if isinstance(x, SymbolicInfo) else x.shape


@CIRCLE.op
class RangeOp(SingleResultOp):
    """The numbers from `start` up to `limit`, which is left out, in steps of `delta`."""

    name = "circle.range"
    OPERATOR = Builtin("RANGE", "RangeOptions")
    start = operand_def(TENSOR)
    limit = operand_def(TENSOR)
    delta = operand_def(TENSOR)

    TYPES: ClassVar[Kinds] = FLOAT + INDEX

    def infer(self, start: TensorInfo, limit: TensorInfo, delta: TensorInfo) -> TensorInfo:
        self.require_one_kind(*self.operands)
        for operand, what in ((start, "start"), (limit, "limit"), (delta, "delta")):
            require_single(operand, what)
        first, last, step = map(_scalar, (start, limit, delta))
        require(step is None or step != 0, "delta must not be 0")
        if first is None or last is None or step is None:
            return start.with_shape((None,))
        return start.with_shape((self.length(first, last, step),))

    def infer_entries(self, *operands: TensorInfo) -> Dims | None:
        (result,) = self.inferred(operands)
        known = [scalar for scalar in map(_scalar, operands) if scalar is not None]
        return flattened(self.values(*known), result) if is_followed(result) else None

    @classmethod
    def values(cls, start: Array, limit: Array, delta: Array) -> Array:
        """The runtime adds `delta` again and again, so floats gather rounding errors."""
        steps = np.full(cls.length(start, limit, delta), delta.item(), start.dtype)
        steps[:1] = start.item()
        return np.cumsum(steps, dtype=start.dtype)

    @staticmethod
    def length(start: Array, limit: Array, delta: Array) -> int:
        first, last, step = start.item(), limit.item(), delta.item()
        require(
            first <= last if step > 0 else first >= last,
            f"delta must lead from start to limit, got start {first}, limit {last} and delta {step}",
        )
        if isinstance(step, int):
            return int(-((first - last) // step))
        with np.errstate(all="ignore"):
            steps = float(((limit - start) / delta).item())
        require(abs(steps) < 2**63, f"the range from {first} to {last} in steps of {step} is too long")
        return math.ceil(abs(steps))


def _scalar(operand: TensorInfo) -> Array | None:
    if operand.value is not None:
        return operand.value
    known = operand.ints()
    return None if known is None else np.array(known, dtype_of(operand.element))
