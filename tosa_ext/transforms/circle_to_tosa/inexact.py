"""Where a lowered op's result may differ from the Circle kernel's.

An op is exact unless it is named here or in the `INEXACT` table of another file of this package. Such a table maps a
tuple of op classes to a `Rule`, which is asked about every such op, whatever its types.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache

import numpy as np
from xdsl.dialects.builtin import AnyFloat
from xdsl.ir import Operation

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import dtype_of, info_of
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.dialects.quantized_values import affine_of
from tosa_ext.families import import_families
from tosa_ext.kernels import Array
from tosa_ext.kernels.matmul import magnitude
from tosa_ext.numerics.circle import bilinear_neighbours
from tosa_ext.transforms.circle_to_tosa.dequantized_weights import with_dequantized_weights
from tosa_ext.transforms.circle_to_tosa.resize_bilinear import POSITION_TOLERANCE, legal_parameters
from tosa_ext.transforms.inexact import Inexactness
from tosa_ext.transforms.to_tosa.inexact import (
    EPS,
    LIBRARY,
    RECIPROCAL,
    REORDERED,
    TINY,
    ZERO_SIGN,
    Rule,
    always,
    division,
    power,
    unknown_batch,
    wide,
)

_F32, _I32 = np.finfo(np.float32), np.iinfo(np.int32)
_EXACT_FRACTION_BITS = 7
"""With weights of so few bits on each axis, float32 interpolates bytes with no rounding error."""


@cache
def _family_rules() -> list[tuple[tuple[type[Operation], ...], Rule]]:
    return [entry for family in import_families(__package__) for entry in getattr(family, "INEXACT", {}).items()]


def inexactness(op: Operation, dequantize_weights: bool = False) -> list[Inexactness]:
    if not isinstance(op, circle.CircleOp) or op.ORIGINAL not in circle.CIRCLE.ops or not op.results:
        return []
    element = getattr(op.results[0].type, "element_type", op.results[0].type)
    is_float = isinstance(element, AnyFloat)
    rules = _FLOAT if is_float else _QUANTIZED if quantization_of(element) else _INTEGER
    if isinstance(op, circle.WeightedOp | circle.BatchMatMulOp) and circle.is_hybrid(op):
        rules = {(circle.CircleOp,): with_dequantized_weights} if dequantize_weights else {}
    entries = [*rules.items(), *_family_rules()]
    found = [each for op_types, rule in entries if isinstance(op, op_types) for each in rule(op)]
    if isinstance(op, circle.BatchMatMulOp):
        found += unknown_batch(op)
    if is_float and getattr(op, "fused_activation_function", None) == "TANH":
        found.append(LIBRARY)
    return found


def _normalization(op: circle.UnaryOp) -> Iterator[Inexactness]:
    """The runtime's sum is rounded at each addition, and the interpreter's at each level of a tree."""
    length = (info_of(op.input).shape or (None,))[-1] or 2**31
    ulps = 12 + math.ceil(math.log2(length))
    if isinstance(op, circle.LogSoftmaxOp):
        yield Inexactness("the logarithm of a rounded sum", ulps=4, absolute=lambda *_: ulps * EPS)
    else:
        yield Inexactness("divides by a rounded sum through a reciprocal", ulps=ulps)


def _product(op: circle.ReduceProdOp) -> Iterator[Inexactness]:
    def error(result: Array, x: Array, axes: Array) -> Array:
        return np.asarray(EPS * (x.size // max(result.size, 1)) * np.abs(wide(result)))

    def leaves_the_range(result: Array, x: Array, axes: Array) -> Array:
        bits = np.nan_to_num(np.log2(np.abs(wide(x))), posinf=0, neginf=0)
        reduced = op.reduced_axes(axes.ravel().tolist(), x.ndim)
        reach = np.maximum(bits.clip(0).sum(reduced), -bits.clip(None, 0).sum(reduced))
        return np.asarray(reach > 126).reshape(result.shape)

    yield Inexactness("multiplies in another order", absolute=error)
    yield Inexactness("a partial product leaves the range of floats", any_value=True, where=leaves_the_range)


def _float_bilinear(op: circle.ResizeBilinearOp) -> Iterator[Inexactness]:
    def largest_nearby(result: Array, image: Array, size: Array) -> Array:
        """A sample that falls on a pixel may take either of that pixel's neighbours, with a weight of about 0."""
        largest = np.abs(wide(image))
        for axis in (1, 2):
            found = bilinear_neighbours(op, image.shape[axis], result.shape[axis])
            nearest = found.lower + (found.weight > 0.5)
            picks = found.lower, found.upper, nearest - 1, nearest + 1
            largest = np.maximum.reduce([largest.take(each, axis, mode="clip") for each in picks])
        return largest

    share = 4 * EPS + (0 if _samples_exactly(op) else 4 * POSITION_TOLERANCE)
    yield Inexactness("blends with other roundings", ulps=4, absolute=lambda *arrays: share * largest_nearby(*arrays))
    yield Inexactness(
        "an infinity, a NaN or an overflow may reach the next pixel",
        any_value=True,
        where=lambda *arrays: ~(largest_nearby(*arrays) < _F32.max / 4),
    )


def _samples_exactly(op: circle.ResizeBilinearOp) -> bool:
    shapes = [info_of(value).dims(4)[1:3] for value in (op.input, op.output)]
    for size, length in zip(*shapes, strict=True):
        if size is None or length is None or (line := legal_parameters(op, size, length)) is None:
            return False
        steps = bilinear_neighbours(op, size, length).weight * 2**_EXACT_FRACTION_BITS
        if line.n & (line.n - 1) or (steps % 1).any():
            return False
    return True


_FLOAT: Mapping[tuple[type[Operation], ...], Rule] = {
    (circle.Conv2DOp, circle.DepthwiseConv2DOp, circle.TransposeConvOp, circle.FullyConnectedOp): always(REORDERED),
    (circle.BatchMatMulOp, circle.SumOp, circle.AveragePool2DOp): always(REORDERED),
    (circle.MeanOp,): always(REORDERED, RECIPROCAL),
    (circle.MaximumOp, circle.MinimumOp, circle.ReduceMaxOp, circle.ReduceMinOp): always(ZERO_SIGN),
    (circle.PreluOp, circle.RoundOp, circle.FloorModOp): always(ZERO_SIGN),
    (circle.CosOp, circle.SinOp, circle.ExpOp, circle.LogOp, circle.TanhOp): always(LIBRARY),
    (circle.RsqrtOp,): always(replace(LIBRARY, ulps=2)),
    (circle.SqrtOp, circle.HardSwishOp): always(RECIPROCAL),
    (circle.EluOp,): always(replace(LIBRARY, ulps=6)),
    (circle.LogisticOp,): always(
        replace(LIBRARY, ulps=6),
        Inexactness("a denormal result is not 0", absolute=lambda *_: TINY, where=lambda result, x: result == 0),
    ),
    (circle.GeluOp,): always(
        Inexactness("1 + erf cancels below 0", ulps=4, absolute=lambda result, x: EPS * np.abs(wide(x)))
    ),
    (circle.SoftmaxOp, circle.LogSoftmaxOp, circle.L2NormalizationOp): _normalization,
    (circle.DivOp,): division,
    (circle.PowOp,): power,
    (circle.ReduceProdOp,): _product,
    (circle.ResizeBilinearOp,): _float_bilinear,
}


def _one_step(op: circle.AveragePool2DOp | circle.ResizeBilinearOp) -> Iterator[Inexactness]:
    dtype = dtype_of(info_of(op.results[0]).element)
    if isinstance(op, circle.AveragePool2DOp):
        # TOSA divides by a multiplier that is up to 2^-29 too large, and a mean can be half of 1/count from a tie.
        if math.prod(op.kernel()) << 8 * dtype.itemsize >= 2**28:
            yield Inexactness("divides a large window by a multiplier", steps=1)
    elif dtype != np.int8 and not (dtype == np.uint8 and _samples_exactly(op)):
        yield Inexactness("blends with other roundings", steps=1)


def _dense_overflow(op: circle.FullyConnectedOp) -> Iterator[Inexactness]:
    """The kernel saturates such a sum. It takes a bias near the end of its range, or over 33000 inputs."""

    def overflows(result: Array, x: Array, weights: Array, bias: Array | None = None) -> Array:
        centered = weights - affine_of(op.weights).along_axis(2)[1]
        sums = affine_of(op.input).centered(x).reshape(-1, weights.shape[1]) @ centered.T
        sums += 0 if bias is None else bias.ravel()
        return np.asarray((sums < _I32.min) | (sums > _I32.max)).reshape(result.shape)

    bias, depth = op.bias_value(), info_of(op.weights).dims(2)[1] or math.inf
    largest_bias = 0 if bias is None else math.inf if (known := info_of(bias).value) is None else magnitude(known)
    if affine_of(op.input).dtype.itemsize == 1 and 255 * 255 * depth + largest_bias > _I32.max:
        yield Inexactness("i32 overflow is undefined in TOSA", undefined=True, where=overflows)


_QUANTIZED: Mapping[tuple[type[Operation], ...], Rule] = {
    (circle.AveragePool2DOp, circle.ResizeBilinearOp): _one_step,
    (circle.FullyConnectedOp,): _dense_overflow,
}


def _overflowing(exact: Callable[..., Array]) -> Rule:
    """`exact` gives the value that TOSA must hold in 32 bits, from operands of 64."""

    def overflows(result: Array, *operands: Array) -> Array:
        value = exact(*(operand.astype(np.int64) for operand in operands))
        return np.asarray((value < _I32.min) | (value > _I32.max))

    def rule(op: circle.CircleOp) -> Iterator[Inexactness]:
        if circle.kind_of(op.result_element()) == "i32":
            yield Inexactness("i32 overflow is undefined in TOSA", undefined=True, where=overflows)

    return rule


def _integer_sum(op: circle.ReductionOp) -> Iterator[Inexactness]:
    def farthest(x: Array, axes: Array) -> Array:
        reduced = op.reduced_axes(axes.ravel().tolist(), x.ndim)
        high, low = (part.sum(reduced, keepdims=op.keep_dims) for part in (x.clip(0), x.clip(None, 0)))
        return np.asarray(np.where(high > _I32.max, high, low))

    return _overflowing(farthest)(op)


_INTEGER: Mapping[tuple[type[Operation], ...], Rule] = {
    (circle.AddOp,): _overflowing(np.add),
    (circle.SubOp, circle.SquaredDifferenceOp): _overflowing(np.subtract),
    (circle.NegOp, circle.AbsOp): _overflowing(np.negative),
    (circle.DivOp, circle.FloorDivOp, circle.FloorModOp): _overflowing(np.floor_divide),
    (circle.SumOp, circle.MeanOp): _integer_sum,
}
