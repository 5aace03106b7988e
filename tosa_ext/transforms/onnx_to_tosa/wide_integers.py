"""Every i64 that is lowered must fit in an i32. Ops that move or choose values keep it so; arithmetic might not."""

import itertools
import operator
from collections.abc import Callable, Mapping
from typing import TypeAlias

from xdsl.dialects.builtin import i1, i32, i64
from xdsl.ir import OpResult, SSAValue

from tosa_ext.dialects import onnx
from tosa_ext.dialects.base.elements import range_if_integer
from tosa_ext.dialects.onnx.op import is_present
from tosa_ext.errors import require
from tosa_ext.shapes import element_count
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.onnx_to_tosa.patterns import is_float

PATTERNS = PatternSet()

_Bounds: TypeAlias = tuple[int, int]
_I32 = (-(2**31), 2**31 - 1)
_MOST_DEPTH = 32
_ARITHMETIC: Mapping[str, Callable[[int, int], int]] = {"Add": operator.add, "Sub": operator.sub, "Mul": operator.mul}
_MOVING_FIRST = ("Expand", "Flatten", "Gather", "Identity", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze")
GROWING = (
    *("Abs", "Add", "BitShift", "CumProd", "CumSum", "Einsum", "Gemm", "MatMul", "Mul", "Neg", "Pow", "PRelu"),
    *("ReduceL1", "ReduceMean", "ReduceProd", "ReduceSum", "ReduceSumSquare", "Sub", "Sum"),
)


@PATTERNS.add(onnx.OnnxOp)
def _check(op: onnx.OnnxOp, build: Lowering, *operands: Operand) -> None:
    if build.result.info.element != i64:
        return
    if op.OP_TYPE in GROWING or (op.OP_TYPE == "Cast" and is_float(operands[0]) and not _is_index(op.results[0])):
        bounds = _ValueBounds(build).of_result(op, 0)
        require(
            bounds and _I32[0] <= bounds[0] and bounds[1] <= _I32[1],
            "TOSA has no i64, and the result might not fit in an i32; if it does, use onnx-to-tosa{narrow-i64=true}",
        )


def _is_index(value: SSAValue) -> bool:
    return all(use.operation.name.startswith("onnx.Gather") and use.index == 1 for use in value.uses)


class _ValueBounds:
    """The least and the greatest value that an integer tensor can hold, as a few ops before it tell."""

    def __init__(self, build: Lowering) -> None:
        self._source = build.source
        self._known: dict[SSAValue, _Bounds] = {}

    def of(self, value: SSAValue, depth: int) -> _Bounds:
        if value not in self._known:
            x, op = self._source.operand(value), value.owner
            if x.constant is not None and x.constant.size:
                found: _Bounds | None = int(x.constant.min()), int(x.constant.max())
            elif x.info.element == i1:
                found = 0, 1
            elif x.info.element not in (i32, i64):
                found = range_if_integer(x.info.element)
            elif isinstance(value, OpResult) and value.op.name == "onnx.TopK" and value.index == 1:
                found = 0, element_count(self._source.operand(value.op.operands[0]).info.shape) or _I32[1]
            elif isinstance(value, OpResult) and isinstance(op, onnx.OnnxOp) and depth < _MOST_DEPTH:
                found = self.of_result(op, depth + 1)
            else:
                found = None
            # An i32 may have wrapped around.
            fits = found is not None and _I32[0] <= found[0] and found[1] <= _I32[1]
            is_sure = x.info.element == i64 or fits
            self._known[value] = found if found and is_sure else _I32
        return self._known[value]

    def of_result(self, op: onnx.OnnxOp, depth: int) -> _Bounds | None:
        name = op.OP_TYPE
        if name == "Sub" and op.operands[0] is op.operands[1]:
            return 0, 0
        if name in ("Concat", "Max", "Min", "Where"):
            lows, highs = zip(*(self.of(x, depth) for x in op.operands), strict=True)
            return min(lows), max(highs)
        if name == "Clip" and len(op.operands) == 3 and is_present(op.operands[1]):
            lows, highs = zip(*(self.of(x, depth) for x in op.operands[1:]), strict=True)
            return min(lows), highs[1]
        if name == "Mod":
            largest = max(map(abs, self.of(op.operands[1], depth)))
            return -largest, largest
        if name in _ARITHMETIC:
            ends = list(
                itertools.starmap(_ARITHMETIC[name], itertools.product(*(self.of(x, depth) for x in op.operands)))
            )
            return min(ends), max(ends)
        if name in _MOVING_FIRST:
            return self.of(op.operands[0], depth)
        if name not in ("Abs", "ArgMax", "ArgMin", "Cast", "CumSum", "Div", "Neg", "ReduceSum"):
            return None
        x = self._source.operand(op.operands[0])
        count = element_count(x.info.shape)
        if name.startswith("Arg"):
            size = x.dims[op.axis]
            return None if size is None else (0, size - 1)
        if is_float(x):
            return None
        low, high = self.of(op.operands[0], depth)
        if name == "Cast":
            return (low, high) if op.result_element() in (i32, i64) else None
        if name == "Div" and low >= 0 and (least := self.of(op.operands[1], depth)[0]) > 0:
            return 0, high // least
        if name in ("CumSum", "ReduceSum"):
            # No tensor of TOSA has more elements than this.
            count = 2**29 if count is None else count
            return min(low, 0) * count, max(high, 0) * count
        return -max(-low, high), max(-low, high)
