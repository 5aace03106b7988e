"""Functions of one tensor, activations among them."""

import math
from collections.abc import Callable, Mapping

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext.dialects import onnx, tosa
from tosa_ext.dialects.base import TensorOp, dtype_of
from tosa_ext.errors import require
from tosa_ext.kernels.floats import float_info
from tosa_ext.transforms.conversion import Lowered, Lowering, Operand
from tosa_ext.transforms.onnx_to_tosa.patterns import OnnxPatterns, held, is_float
from tosa_ext.transforms.to_tosa import elementary, functions
from tosa_ext.transforms.to_tosa.shorthand import add, greater, mul, select

PATTERNS = OnnxPatterns()

_COUNTERPARTS: Mapping[str, type[TensorOp]] = {
    "Abs": tosa.AbsOp,
    "Ceil": tosa.CeilOp,
    "Cos": tosa.CosOp,
    "Erf": tosa.ErfOp,
    "Exp": tosa.ExpOp,
    "Floor": tosa.FloorOp,
    "Log": tosa.LogOp,
    "Not": tosa.LogicalNotOp,
    "Reciprocal": tosa.ReciprocalOp,
    "Sigmoid": tosa.SigmoidOp,
    "Sin": tosa.SinOp,
    "Tanh": tosa.TanhOp,
}


def _elu(build: Lowering, x: SSAValue, alpha: float) -> SSAValue:
    unit = functions.elu(build, x)
    return unit if alpha == 1 else functions.where_negative(build, x, mul(build, unit, alpha), x)


def _hard_sigmoid(build: Lowering, x: SSAValue, alpha: float, beta: float) -> SSAValue:
    return build.clamp(add(build, mul(build, x, alpha), beta), 0, 1)


FORMULAS: Mapping[str, Callable[..., SSAValue]] = {
    "Acos": elementary.arccos,
    "Acosh": elementary.arccosh,
    "Asin": elementary.arcsin,
    "Asinh": elementary.arcsinh,
    "Atan": elementary.arctan,
    "Atanh": elementary.arctanh,
    "Cosh": elementary.cosh,
    "Expm1": elementary.expm1,
    "Log1p": elementary.log1p,
    "Sinh": elementary.sinh,
    "Softplus": elementary.softplus,
    "Tan": elementary.tan,
    "Neg": functions.negated,
    "Round": functions.rounded,
    "Sign": functions.sign,
    "Sqrt": functions.square_root,
    "HardSwish": lambda build, x: mul(build, x, _hard_sigmoid(build, x, 1 / 6, 0.5)),
    "Elu": _elu,
    "HardSigmoid": _hard_sigmoid,
    "Celu": lambda build, x, alpha: functions.where_negative(
        build, x, mul(build, elementary.expm1(build, mul(build, x, 1 / alpha)), alpha), x
    ),
    "LeakyRelu": lambda build, x, alpha: functions.where_negative(build, x, mul(build, x, alpha), x),
    "Mish": lambda build, x: mul(build, x, build.emit(tosa.TanhOp, elementary.softplus(build, x))),
    "Selu": lambda build, x, alpha, gamma: mul(build, _elu(build, x, alpha), gamma),
    "Softsign": lambda build, x: functions.quotient(build, x, add(build, build.emit(tosa.AbsOp, x), 1)),
    "ThresholdedRelu": lambda build, x, alpha: select(build, greater(build, x, alpha), x, 0),
}
"""Each takes the operator's attributes, in the order of their names."""


@PATTERNS.computes(" ".join(_COUNTERPARTS), keeps_f16=True)
def _counterpart(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    return build.emit(_COUNTERPARTS[op.OP_TYPE], x.value)


@PATTERNS.computes(" ".join(FORMULAS))
def _formula(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    require(op.OP_TYPE != "Celu" or op.alpha, "alpha must not be 0")
    return FORMULAS[op.OP_TYPE](build, x.value, *(getattr(op, key) for key in sorted(op.schema.attributes)))


@PATTERNS.computes("Gelu")
def _gelu(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    require(op.approximate in ("none", "tanh"), 'approximate must be "none" or "tanh"')
    return functions.gelu(build, x.value, op.approximate == "tanh")


def clip_bounds(op: onnx.OnnxOp, *operands: Operand | None) -> list[float | Operand]:
    """The bounds of a Relu or a Clip. A bound that is known at compile time is a Python number."""
    if op.OP_TYPE == "Relu":
        return [0, math.inf]
    bounds, dtype = [], dtype_of(op.result_element())
    largest = math.inf if dtype.kind in "iu" else float(float_info(dtype).max)
    for name, default in ("min", -largest), ("max", largest):
        bound = op.argument(name, operands)
        is_known = isinstance(bound, Operand) and bound.constant is not None and bound.constant.size == 1
        bounds.append(default if bound is None else bound.constant.item() if is_known else bound)
    return bounds


@PATTERNS.computes("Relu Clip", keeps_f16=True)
def _clip(op: onnx.OnnxOp, build: Lowering, x: Operand, *others: Operand | None) -> SSAValue:
    low, high = clip_bounds(op, x, *others)
    if is_float(x) and not isinstance(low, Operand) and not isinstance(high, Operand) and low <= high:
        with np.errstate(over="ignore"):
            return build.clamp(x.value, *np.array([low, high]).astype(x.dtype).tolist())
    value = x.value
    for sign, op_type, bound in (-1, tosa.MaximumOp, low), (1, tosa.MinimumOp, high):
        if isinstance(bound, Operand):
            value = build.elementwise(op_type, value, build.reshape(bound.value, ()))
        elif is_float(x) or sign * bound < 2**31:
            require(is_float(x) or abs(bound) < 2**31, "a bound does not fit in TOSA's i32")
            value = build.elementwise(op_type, value, bound)
    return value


@PATTERNS.lowers("Dropout")
def _dropout(
    op: onnx.OnnxOp, build: Lowering, x: Operand, ratio: Operand | None = None, training: Operand | None = None
) -> list[Lowered]:
    if training is not None and training.known("training_mode").any():
        drops = ratio is None or ratio.known("ratio").any()
        require(not drops, "TOSA has no random numbers; export the model for inference")
    if len(op.results) == 1 or op.results[1].first_use is None:
        return [held(x), np.zeros(0)]
    require(op.version >= 12, "before version 12 the mask has no meaning outside training")
    return [held(x), np.broadcast_to(np.True_, x.sizes())]
