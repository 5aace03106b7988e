"""Arithmetic on two or more tensors, and casts."""

from collections.abc import Mapping
from functools import reduce

import numpy as np
from xdsl.dialects.builtin import f32, i1, i32, i64
from xdsl.ir import SSAValue

from tosa_ext.dialects import onnx, tosa
from tosa_ext.dialects.base import TensorOp
from tosa_ext.errors import require
from tosa_ext.transforms.conversion import Lowered, Lowering, Operand
from tosa_ext.transforms.onnx_to_tosa.patterns import OnnxPatterns, held, is_float
from tosa_ext.transforms.to_tosa import functions
from tosa_ext.transforms.to_tosa.shorthand import add, mul, select, sub

PATTERNS = OnnxPatterns()

_COUNTERPARTS: Mapping[str, type[TensorOp]] = {
    "Add": tosa.AddOp,
    "Sub": tosa.SubOp,
    "Mul": tosa.MulOp,
    "Max": tosa.MaximumOp,
    "Min": tosa.MinimumOp,
    "And": tosa.LogicalAndOp,
    "Or": tosa.LogicalOrOp,
    "Xor": tosa.LogicalXorOp,
    "BitwiseAnd": tosa.BitwiseAndOp,
    "BitwiseOr": tosa.BitwiseOrOp,
    "BitwiseXor": tosa.BitwiseXorOp,
}
_MAGNIFYING = ("onnx.Cast", "onnx.Ceil", "onnx.Equal", "onnx.Floor", "onnx.Round")
"""They turn an error in a quotient's last place into a whole step."""


@PATTERNS.computes(" ".join(_COUNTERPARTS), keeps_f16=True)
def _counterpart(op: onnx.OnnxOp, build: Lowering, *operands: Operand) -> SSAValue:
    return reduce(lambda a, b: build.elementwise(_COUNTERPARTS[op.OP_TYPE], a, b), (x.value for x in operands))


@PATTERNS.computes("Sum Mean")
def _sum(op: onnx.OnnxOp, build: Lowering, *operands: Operand) -> SSAValue:
    total = reduce(lambda a, b: add(build, a, b), (x.value for x in operands))
    return total if op.OP_TYPE == "Sum" else mul(build, total, 1 / len(operands))


@PATTERNS.computes("Div")
def _div(op: onnx.OnnxOp, build: Lowering, x: Operand, y: Operand) -> SSAValue:
    if not is_float(x):
        require(y.constant is None or y.constant.all(), "integer division by zero")
        return build.elementwise(tosa.IntDivOp, x.value, y.value)
    is_magnified = any(use.operation.name in _MAGNIFYING for use in op.results[0].uses)
    return (functions.careful_quotient if is_magnified else functions.quotient)(build, x.value, y.value)


@PATTERNS.computes("Mod")
def _mod(op: onnx.OnnxOp, build: Lowering, x: Operand, y: Operand) -> SSAValue:
    require(op.fmod in (0, 1), f"fmod must be 0 or 1, got {op.fmod}")
    require(not is_float(x), "TOSA cannot divide floats exactly, as a remainder needs; cast to integers first")
    remainder = sub(build, x.value, mul(build, _div(op, build, x, y), y.value))
    if op.fmod:
        return remainder
    return add(build, remainder, select(build, functions.was_rounded_up(build, remainder, y.value), y.value, 0))


@PATTERNS.computes("Pow")
def _pow(op: onnx.OnnxOp, build: Lowering, x: Operand, y: Operand) -> SSAValue:
    if not is_float(x):
        require(not is_float(y), "an integer's exponent must be an integer; cast the base to a float first")
        return functions.power(build, x.value, y.value)
    if y.constant is None:
        return functions.power(build, x.value, build.cast(y.value, f32))
    return functions.power(build, x.value, build.const(y.constant.astype(np.float32)))


@PATTERNS.computes("PRelu", keeps_f16=True)
def _prelu(op: onnx.OnnxOp, build: Lowering, x: Operand, slope: Operand) -> SSAValue:
    return functions.where_negative(build, x.value, mul(build, x.value, slope.value), x.value)


@PATTERNS.computes("BitShift")
def _bit_shift(op: onnx.OnnxOp, build: Lowering, x: Operand, y: Operand) -> SSAValue:
    """ONNX shifts all bits out if the amount is out of range, while TOSA allows only amounts from 0 to 31."""
    require(op.direction in ("LEFT", "RIGHT"), "direction must be LEFT or RIGHT")
    require(op.direction == "RIGHT" or op.result_element() != i64, "TOSA has no i64 to shift bits into")
    amount = functions.where_negative(build, y.value, 31, build.elementwise(tosa.MinimumOp, y.value, 31))
    if op.direction == "RIGHT":
        return build.elementwise(tosa.ArithmeticRightShiftOp, x.value, amount, round=False)
    shifted = build.elementwise(tosa.LogicalLeftShiftOp, x.value, amount)
    return select(build, build.elementwise(tosa.EqualOp, amount, y.value), shifted, 0)


@PATTERNS.computes("BitwiseNot")
def _bitwise_not(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    return build.emit(tosa.BitwiseNotOp, x.value)


@PATTERNS.computes("Cast")
def _cast(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    """Only casts from floats need work here, since `computes` narrows every result to its type."""
    if is_float(x) and build.result.element == i1:
        return build.emit(tosa.LogicalNotOp, build.elementwise(tosa.EqualOp, x.value, 0))
    if is_float(x) and not is_float(build.result):
        return build.cast(functions.truncated(build, x.value), i32)
    return x.value


@PATTERNS.lowers("BitCast")
def _bit_cast(op: onnx.OnnxOp, build: Lowering, x: Operand) -> Lowered:
    require(x.info.element == build.result.info.element, "TOSA cannot read a value's bits as another type")
    return held(x)
