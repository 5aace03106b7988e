"""Normalizations of floats, and the pool that takes a root mean square."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from xdsl.dialects.builtin import f32
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.kernels import Array
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.circle_to_tosa.windows import fitted
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.inexact import Inexactness
from tosa_ext.transforms.to_tosa.functions import square_root
from tosa_ext.transforms.to_tosa.inexact import EPS, RECIPROCAL, REORDERED, TINY, Rule, always, wide
from tosa_ext.transforms.to_tosa.shorthand import add, mul
from tosa_ext.transforms.to_tosa.statistics import local_response, over_root_mean_square, standardized

PATTERNS = PatternSet()

_ROUNDED = "normalizes with other roundings"
_OUT_OF_RANGE = "a sum of squares leaves the range of f32"


@PATTERNS.add(circle.RmsNormOp)
def _rms_norm(op: circle.RmsNormOp, build: Lowering, x: Operand, gamma: Operand) -> SSAValue:
    return mul(build, over_root_mean_square(build, x.value, [len(x.dims) - 1], op.epsilon), gamma.value)


@PATTERNS.add(circle.InstanceNormOp)
def _instance_norm(op: circle.InstanceNormOp, build: Lowering, x: Operand, *parameters: Operand) -> SSAValue:
    space, per_channel = op.layout(len(x.dims))
    gamma, beta = (build.reshape(each.value, (None, *per_channel[1:])) for each in parameters)
    value = add(build, mul(build, standardized(build, x.value, space, op.epsilon)[0], gamma), beta)
    return activated(build, value, op.fused_activation_function)


@PATTERNS.add(circle.LocalResponseNormalizationOp)
def _local_response(op: circle.LocalResponseNormalizationOp, build: Lowering, x: Operand) -> SSAValue:
    return local_response(build, x.value, 3, (op.radius, op.radius), op.bias, op.alpha, op.beta)


@PATTERNS.add(circle.L2Pool2DOp)
def _l2_pool(op: circle.L2Pool2DOp, build: Lowering, x: Operand) -> SSAValue:
    (image, pad), zero = fitted(op, build, x.value, op.kernel()), build.zero_point(0, f32)
    window = {"kernel": op.kernel(), "stride": op.strides(), "pad": pad}
    means = build.emit(tosa.AvgPool2dOp, mul(build, image, image), zero, zero, acc_type=f32, **window)
    return activated(build, square_root(build, means), op.fused_activation_function)


def _is_out_of_range(x: Array, axes: tuple[int, ...], divisor: Array, gamma: Array) -> Array:
    """`divisor` is the number whose root is divided by."""
    is_moderate = (np.square(wide(x)).sum(axes, keepdims=True) < 2.0**120) & (np.abs(gamma) < 2.0**60)
    return np.asarray(~(is_moderate & (divisor > 2.0**-100)))


def _summing_error(terms: int) -> float:
    return EPS * (8 + math.sqrt(terms))


def _of_rms_norm(op: circle.RmsNormOp) -> Iterator[Inexactness]:
    def error(result: Array, x: Array, gamma: Array) -> Array:
        return np.asarray(_summing_error(x.shape[-1]) * np.abs(wide(result)) + TINY * (1 + np.abs(wide(gamma))))

    def is_lost(result: Array, x: Array, gamma: Array) -> Array:
        return _is_out_of_range(x, (-1,), np.square(wide(x)).mean(-1, keepdims=True) + op.epsilon, gamma)

    yield Inexactness(_ROUNDED, absolute=error)
    yield Inexactness(_OUT_OF_RANGE, any_value=True, where=is_lost)


def _of_instance_norm(op: circle.InstanceNormOp) -> Iterator[Inexactness]:
    def divisor(x: Array) -> Array:
        return np.asarray(wide(x).var(op.layout(x.ndim)[0], keepdims=True) + op.epsilon)

    def error(result: Array, x: Array, gamma: Array, beta: Array) -> Array:
        """The mean is off by a share of the values' size, which a small deviation magnifies."""
        space, per_channel = op.layout(x.ndim)
        sizes = np.abs(wide(x))
        reach = (sizes + sizes.mean(space, keepdims=True) + TINY) / np.sqrt(divisor(x)) + TINY / EPS
        share = _summing_error(math.prod(x.shape[axis] for axis in space))
        return np.asarray(share * reach * np.abs(gamma.reshape(per_channel)))

    def is_lost(result: Array, x: Array, gamma: Array, beta: Array) -> Array:
        space, per_channel = op.layout(x.ndim)
        return _is_out_of_range(x, space, divisor(x), gamma.reshape(per_channel))

    yield Inexactness(_ROUNDED, ulps=2, absolute=error)
    yield Inexactness(_OUT_OF_RANGE, any_value=True, where=is_lost)


def _of_local_response(op: circle.LocalResponseNormalizationOp) -> Iterator[Inexactness]:
    def is_lost(result: Array, x: Array) -> Array:
        least_base = op.bias + op.alpha * np.square(wide(x))
        return _is_out_of_range(x, (-1,), least_base, np.asarray(op.alpha)) | (min(op.bias, op.alpha) < 0)

    # The power is exp(-beta * log(base)), and that logarithm stays below 100.
    ulps = 8 + abs(op.beta) * (100 + 2 * op.radius)
    yield Inexactness(_ROUNDED, ulps=ulps, absolute=lambda result, x: TINY * np.abs(wide(x)))
    yield Inexactness("the base of the power may be 0, negative or huge", any_value=True, where=is_lost)


INEXACT: Mapping[tuple[type[Operation], ...], Rule] = {
    (circle.RmsNormOp,): _of_rms_norm,
    (circle.InstanceNormOp,): _of_instance_norm,
    (circle.LocalResponseNormalizationOp,): _of_local_response,
    (circle.L2Pool2DOp,): always(REORDERED, RECIPROCAL),
}
