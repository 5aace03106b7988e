"""Where a lowered op's result may differ from the Circle kernel's. An op that is not named here is exact."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from xdsl.dialects.builtin import AnyFloat
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import dtype_of, info_of
from tosa_ext.dialects.circle.numerics import bilinear_neighbours
from tosa_ext.dialects.quantized_values import is_quantized
from tosa_ext.kernels import Array
from tosa_ext.transforms.circle_to_tosa.division import MOST_MULTIPLIED
from tosa_ext.transforms.circle_to_tosa.resize_bilinear import NEAR, line_of
from tosa_ext.transforms.inexact import Inexactness

_F32, _I32 = np.finfo(np.float32), np.iinfo(np.int32)
_EPS, _TINY = float(_F32.eps), float(_F32.smallest_normal)
_EXACT_FRACTION_BITS = 7
"""With weights of so few bits on each axis, float32 interpolates bytes with no rounding error."""

_ZERO_SIGN = Inexactness("a zero may change its sign", zero_sign=True)
_REORDERED = Inexactness("sums in another order", reordered=True)
_LIBRARY = Inexactness("a transcendental function rounds otherwise", ulps=4)
_RECIPROCAL = Inexactness("divides through a reciprocal", ulps=2)

_Rule = Callable[[Any], Iterator[Inexactness]]


def inexactness(op: Operation) -> list[Inexactness]:
    if not isinstance(op, circle.CircleOp) or op.ORIGINAL not in circle.CIRCLE.ops or not op.results:
        return []
    is_float = isinstance(op.result_element(), AnyFloat)
    rules = _FLOAT if is_float else _QUANTIZED if is_quantized(op.results[0]) else _INTEGER
    found = [each for op_types, rule in rules.items() if isinstance(op, op_types) for each in rule(op)]
    if isinstance(op, circle.BatchMatMulOp) and all(None in (info_of(x).shape or (None,))[:-2] for x in op.operands):
        found.append(Inexactness("an unknown batch is not broadcast", undefined=True, where=_batch_is_broadcast))
    if is_float and getattr(op, "fused_activation_function", None) == "TANH":
        found.append(_LIBRARY)
    return found


def _always(*declared: Inexactness) -> _Rule:
    return lambda op: iter(declared)


def _wide(x: Array) -> Array:
    return x.astype(np.float64)


def _batch_is_broadcast(result: Array, x: Array, y: Array) -> bool:
    return any(a != b for a, b in zip(x.shape[-3::-1], y.shape[-3::-1], strict=False))


def _is_power_of_two(value: SSAValue) -> bool:
    constant = info_of(value).value
    return constant is not None and bool(((np.abs(np.frexp(constant)[0]) == 0.5) & (np.abs(constant) >= _TINY)).all())


def _div(op: circle.DivOp) -> Iterator[Inexactness]:
    if _is_power_of_two(op.rhs):
        return
    yield _RECIPROCAL
    if (divisor := info_of(op.rhs).value) is None or ((np.abs(divisor) < _TINY) | (np.abs(divisor) > 1 / _TINY)).any():
        yield Inexactness("a divisor over 2^126 has a denormal reciprocal", ulps=8, where=_divisor_is_huge)
        yield Inexactness("a divisor up to 2^-128 acts as 0", any_value=True, where=_divisor_is_tiny)


def _divisor_is_huge(result: Array, x: Array, y: Array) -> Array:
    return np.asarray(np.abs(y) > 1 / _TINY)


def _divisor_is_tiny(result: Array, x: Array, y: Array) -> Array:
    return np.asarray((y != 0) & np.isinf(1 / y))


def _floored(op: circle.BinaryOp) -> Iterator[Inexactness]:
    def leaves_the_range(result: Array, x: Array, y: Array) -> Array:
        lost = _divisor_is_tiny(result, x, y) | ((x != 0) & (x / y == 0))
        overflows = np.isfinite(x) & np.isinf(np.floor(x / y) * y)
        return np.asarray(lost | overflows if isinstance(op, circle.FloorModOp) else lost)

    yield Inexactness("the quotient leaves the range of floats", any_value=True, where=leaves_the_range)
    if isinstance(op, circle.FloorModOp):
        yield _ZERO_SIGN


def _pow(op: circle.PowOp) -> Iterator[Inexactness]:
    def error(result: Array, x: Array, y: Array) -> Array:
        size = np.minimum(np.abs(_wide(result)), _F32.max)
        return np.asarray(2 * _EPS * size * np.nan_to_num(np.abs(y * np.log(np.abs(_wide(x)))), posinf=0))

    def is_special(result: Array, x: Array, y: Array) -> Array:
        of_minus_zero = (x == 0) & np.signbit(x) & (y < 0) & (y % 2 == 1)
        return np.asarray(((np.abs(x) == 1) & ~np.isfinite(y)) | (np.isneginf(x) & (y % 1 > 0)) | of_minus_zero)

    constant = info_of(op.rhs).value
    exponent = constant.item() if constant is not None and constant.size == 1 else math.nan
    if not (abs(exponent) <= MOST_MULTIPLIED and exponent == int(exponent)):
        yield Inexactness("a power is exp(y log x)", ulps=4, absolute=error)
        yield Inexactness("1^inf, 1^NaN, (-inf)^0.5 and (-0)^-1 differ", any_value=True, where=is_special)
    elif exponent not in (0, 1):
        yield Inexactness("a whole power is a chain of products", ulps=2 * abs(exponent))


def _normalization(op: circle.UnaryOp) -> Iterator[Inexactness]:
    """The runtime's sum is rounded at each addition, and the interpreter's at each level of a tree."""
    length = (info_of(op.input).shape or (None,))[-1] or 2**31
    ulps = 12 + math.ceil(math.log2(length))
    if isinstance(op, circle.LogSoftmaxOp):
        yield Inexactness("the logarithm of a rounded sum", ulps=4, absolute=lambda *_: ulps * _EPS)
    else:
        yield Inexactness("divides by a rounded sum through a reciprocal", ulps=ulps)


def _product(op: circle.ReduceProdOp) -> Iterator[Inexactness]:
    def error(result: Array, x: Array, axes: Array) -> Array:
        return np.asarray(_EPS * (x.size // max(result.size, 1)) * np.abs(_wide(result)))

    def leaves_the_range(result: Array, x: Array, axes: Array) -> Array:
        bits = np.nan_to_num(np.log2(np.abs(_wide(x))), posinf=0, neginf=0)
        reduced = op.reduced_axes(axes.ravel().tolist(), x.ndim)
        reach = np.maximum(bits.clip(0).sum(reduced), -bits.clip(None, 0).sum(reduced))
        return np.asarray(reach > 126).reshape(result.shape)

    yield Inexactness("multiplies in another order", absolute=error)
    yield Inexactness("a partial product leaves the range of floats", any_value=True, where=leaves_the_range)


def _float_bilinear(op: circle.ResizeBilinearOp) -> Iterator[Inexactness]:
    def largest_nearby(result: Array, image: Array, size: Array) -> Array:
        """A sample that falls on a pixel may take either of that pixel's neighbours, with a weight of about 0."""
        largest = np.abs(_wide(image))
        for axis in (1, 2):
            found = bilinear_neighbours(op, image.shape[axis], result.shape[axis])
            nearest = found.lower + (found.weight > 0.5)
            picks = found.lower, found.upper, nearest - 1, nearest + 1
            largest = np.maximum.reduce([largest.take(each, axis, mode="clip") for each in picks])
        return largest

    share = 4 * _EPS + (0 if _samples_exactly(op) else 4 * NEAR)
    yield Inexactness("blends with other roundings", ulps=4, absolute=lambda *arrays: share * largest_nearby(*arrays))
    yield Inexactness(
        "an infinity, a NaN or an overflow may reach the next pixel",
        any_value=True,
        where=lambda *arrays: ~(largest_nearby(*arrays) < _F32.max / 4),
    )


def _samples_exactly(op: circle.ResizeBilinearOp) -> bool:
    shapes = [info_of(value).dims(4)[1:3] for value in (op.input, op.output)]
    for size, length in zip(*shapes, strict=True):
        if size is None or length is None or (line := line_of(op, size, length)) is None:
            return False
        steps = bilinear_neighbours(op, size, length).weight * 2**_EXACT_FRACTION_BITS
        if line.n & (line.n - 1) or (steps % 1).any():
            return False
    return True


_FLOAT: Mapping[tuple[type[Operation], ...], _Rule] = {
    (circle.Conv2DOp, circle.DepthwiseConv2DOp, circle.TransposeConvOp, circle.FullyConnectedOp): _always(_REORDERED),
    (circle.BatchMatMulOp, circle.SumOp, circle.AveragePool2DOp): _always(_REORDERED),
    (circle.MeanOp,): _always(_REORDERED, _RECIPROCAL),
    (circle.MaximumOp, circle.MinimumOp, circle.ReduceMaxOp, circle.ReduceMinOp): _always(_ZERO_SIGN),
    (circle.PreluOp, circle.RoundOp): _always(_ZERO_SIGN),
    (circle.CosOp, circle.SinOp, circle.ExpOp, circle.LogOp, circle.TanhOp): _always(_LIBRARY),
    (circle.RsqrtOp,): _always(replace(_LIBRARY, ulps=2)),
    (circle.SqrtOp, circle.HardSwishOp): _always(_RECIPROCAL),
    (circle.EluOp,): _always(replace(_LIBRARY, ulps=6)),
    (circle.LogisticOp,): _always(
        replace(_LIBRARY, ulps=6),
        Inexactness("a denormal result is not 0", absolute=lambda *_: _TINY, where=lambda result, x: result == 0),
    ),
    (circle.GeluOp,): _always(
        Inexactness("1 + erf cancels below 0", ulps=4, absolute=lambda result, x: _EPS * np.abs(_wide(x)))
    ),
    (circle.SoftmaxOp, circle.LogSoftmaxOp, circle.L2NormalizationOp): _normalization,
    (circle.DivOp,): _div,
    (circle.FloorDivOp, circle.FloorModOp): _floored,
    (circle.PowOp,): _pow,
    (circle.ReduceProdOp,): _product,
    (circle.ResizeBilinearOp,): _float_bilinear,
}


def _one_step(op: circle.CircleOp) -> Iterator[Inexactness]:
    dtype = dtype_of(info_of(op.results[0]).element)
    if isinstance(op, circle.AveragePool2DOp):
        # TOSA divides by a multiplier that is up to 2^-29 too large, and a mean can be half of 1/count from a tie.
        if math.prod(op.kernel()) << 8 * dtype.itemsize >= 2**28:
            yield Inexactness("divides a large window by a multiplier", steps=1)
    elif isinstance(op, circle.ResizeBilinearOp):
        if dtype != np.int8 and not (dtype == np.uint8 and _samples_exactly(op)):
            yield Inexactness("blends with other roundings", steps=1)
    elif dtype == np.int16:
        yield Inexactness("scales by a 16-bit multiplier", steps=1)


_QUANTIZED: Mapping[tuple[type[Operation], ...], _Rule] = {
    (circle.AveragePool2DOp, circle.FullyConnectedOp, circle.ResizeBilinearOp): _one_step
}


def _overflowing(exact: Callable[..., Array]) -> _Rule:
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


_INTEGER: Mapping[tuple[type[Operation], ...], _Rule] = {
    (circle.AddOp,): _overflowing(np.add),
    (circle.SubOp, circle.SquaredDifferenceOp): _overflowing(np.subtract),
    (circle.NegOp, circle.AbsOp): _overflowing(np.negative),
    (circle.DivOp, circle.FloorDivOp, circle.FloorModOp): _overflowing(np.floor_divide),
    (circle.SumOp, circle.MeanOp): _integer_sum,
}
