"""The normalizations and softmax. A variance is the mean square of the deviations, which does not cancel."""

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext.dialects import onnx, tosa
from tosa_ext.errors import require
from tosa_ext.shapes import element_count
from tosa_ext.shapes.axes import resolve_axis
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering, Operand
from tosa_ext.transforms.onnx_to_tosa.patterns import OnnxPatterns
from tosa_ext.transforms.onnx_to_tosa.reductions import reduced_axes, rows_of
from tosa_ext.transforms.to_tosa.elementary import log1p
from tosa_ext.transforms.to_tosa.functions import power, quotient, square_root
from tosa_ext.transforms.to_tosa.reductions import below_largest, softmax
from tosa_ext.transforms.to_tosa.shorthand import add, mul, select, sub
from tosa_ext.transforms.to_tosa.statistics import local_response, over_root_mean_square, reduced, standardized

PATTERNS = OnnxPatterns()


@PATTERNS.computes("Softmax LogSoftmax")
def _softmax(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    value, axis = rows_of(op, build, x)
    if op.OP_TYPE == "Softmax":
        return build.reshape(softmax(build, value, axis=axis), x.dims)
    # The largest term is 1. It stays out of the sum, where it would round away the logarithm of a share near 1.
    shifted = below_largest(build, value, axis)
    exponentials = build.emit(tosa.ExpOp, shifted)
    ones = build.emit(tosa.FloorOp, exponentials)
    count, rest = (build.emit(tosa.ReduceSumOp, terms, axis=axis) for terms in (ones, sub(build, exponentials, ones)))
    return build.reshape(sub(build, shifted, log1p(build, add(build, sub(build, count, 1), rest))), x.dims)


def _per_channel(build: Lowering, value: SSAValue, rank: int) -> SSAValue:
    """A parameter whose first axis is the channels, to broadcast with an input of that rank."""
    return build.reshape(value, dims_of(value) + (1,) * (rank - 1 - len(dims_of(value))))


def _scaled(build: Lowering, value: SSAValue, scale: Operand, bias: Operand) -> SSAValue:
    factor, offset = (_per_channel(build, x.value, len(dims_of(value))) for x in (scale, bias))
    return add(build, mul(build, value, factor), offset)


def _require_f32_stash(op: onnx.OnnxOp) -> None:
    require(op.stash_type in (None, 1), "only a stash_type of 1, which is f32, is supported")


@PATTERNS.computes("BatchNormalization")
def _batch_normalization(op: onnx.OnnxOp, build: Lowering, x: Operand, *parameters: Operand) -> list[SSAValue]:
    (scale, bias, centre, variance), rank = parameters, len(x.dims)
    if op.training_mode:
        value, own_centre, _, own_variance = standardized(build, x.value, [0, *range(2, rank)], op.epsilon)
        running = [
            add(build, mul(build, old.value, op.momentum), mul(build, build.reshape(new, old.dims), 1 - op.momentum))
            for old, new in ((centre, own_centre), (variance, own_variance))
        ]
        return [_scaled(build, value, scale, bias), *running]
    if scale.constant is not None and variance.constant is not None:
        with np.errstate(all="ignore"):
            factor = build.const(scale.constant / np.sqrt(variance.constant + np.float32(op.epsilon)))
    else:
        factor = mul(build, scale.value, build.emit(tosa.RsqrtOp, add(build, variance.value, op.epsilon)))
    centres, factors, offsets = (_per_channel(build, value, rank) for value in (centre.value, factor, bias.value))
    return [add(build, mul(build, sub(build, x.value, centres), factors), offsets)]


@PATTERNS.computes("InstanceNormalization")
def _instance_normalization(op: onnx.OnnxOp, build: Lowering, x: Operand, scale: Operand, bias: Operand) -> SSAValue:
    return _scaled(build, standardized(build, x.value, range(2, len(x.dims)), op.epsilon)[0], scale, bias)


@PATTERNS.computes("GroupNormalization")
def _group_normalization(op: onnx.OnnxOp, build: Lowering, x: Operand, scale: Operand, bias: Operand) -> SSAValue:
    _require_f32_stash(op)
    require(op.num_groups > 0 and x.size(1) % op.num_groups == 0, "num_groups must divide the channels")
    groups = build.reshape(
        x.value, (x.dims[0], op.num_groups, element_count((x.size(1) // op.num_groups, *x.dims[2:])))
    )
    value = standardized(build, groups, [2], op.epsilon)[0]
    if op.version < 21:
        # The scale and the bias are for each group, not for each channel.
        return build.reshape(_scaled(build, value, scale, bias), x.dims)
    return _scaled(build, build.reshape(value, x.dims), scale, bias)


@PATTERNS.computes("LayerNormalization")
def _layer_normalization(
    op: onnx.OnnxOp, build: Lowering, x: Operand, scale: Operand, bias: Operand | None = None
) -> list[SSAValue]:
    _require_f32_stash(op)
    axes = range(resolve_axis(op.axis, len(x.dims)), len(x.dims))
    value, centre, inverse, _ = standardized(build, x.value, axes, op.epsilon)
    value = mul(build, value, scale.value)
    return [value if bias is None else add(build, value, bias.value), centre, inverse]


@PATTERNS.computes("RMSNormalization")
def _rms_normalization(op: onnx.OnnxOp, build: Lowering, x: Operand, scale: Operand) -> SSAValue:
    _require_f32_stash(op)
    axes = range(resolve_axis(op.axis, len(x.dims)), len(x.dims))
    return mul(build, over_root_mean_square(build, x.value, axes, op.epsilon), scale.value)


def root(build: Lowering, value: SSAValue, degree: int) -> SSAValue:
    if degree in (1, 2):
        return value if degree == 1 else square_root(build, value)
    return power(build, value, build.scalar(1 / degree, value))


def powers(build: Lowering, value: SSAValue, degree: int) -> SSAValue:
    """The terms of a p-norm."""
    require(degree > 0, f"p must be positive, got {degree}")
    return power(build, build.emit(tosa.AbsOp, value), build.scalar(degree, value))


@PATTERNS.computes("GlobalLpPool")
def _global_lp_pool(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    return root(build, reduced(build, tosa.ReduceSumOp, powers(build, x.value, op.p), reduced_axes(op, [x])), op.p)


@PATTERNS.computes("LpNormalization")
def _lp_normalization(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    total = build.emit(tosa.ReduceSumOp, powers(build, x.value, op.p), axis=resolve_axis(op.axis, len(x.dims)))
    norm = root(build, total, op.p)
    return select(build, build.elementwise(tosa.EqualOp, norm, 0), 0, quotient(build, x.value, norm))


@PATTERNS.computes("LRN")
def _local_response(op: onnx.OnnxOp, build: Lowering, x: Operand) -> SSAValue:
    require(op.size > 0, f"size must be positive, got {op.size}")
    return local_response(build, x.value, 1, ((op.size - 1) // 2, op.size // 2), op.bias, op.alpha / op.size, op.beta)
