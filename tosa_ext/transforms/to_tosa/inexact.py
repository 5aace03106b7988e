"""What the shared recipes cost in exactness, for the lowerings to declare."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from xdsl.ir import Operation

from tosa_ext import limits
from tosa_ext.dialects.base import info_of
from tosa_ext.kernels import Array
from tosa_ext.kernels.floats import widened
from tosa_ext.transforms.inexact import Inexactness
from tosa_ext.transforms.to_tosa.functions import MOST_MULTIPLIED

_F32 = np.finfo(np.float32)
EPS, TINY = float(_F32.eps), float(_F32.smallest_normal)

ZERO_SIGN = Inexactness("a zero may change its sign", zero_sign=True)
REORDERED = Inexactness("sums in another order", reordered=True)
LIBRARY = Inexactness("a transcendental function rounds otherwise", ulps=4)
RECIPROCAL = Inexactness("divides through a reciprocal", ulps=2)

Rule = Callable[[Any], Iterator[Inexactness]]


def always(*declared: Inexactness) -> Rule:
    return lambda op: iter(declared)


def wide(x: Array) -> Array:
    return x.astype(np.float64)


def is_extreme(*arrays: Array | None) -> bool:
    """Whether a value is not finite, or its square is not."""
    return any(x is not None and not (np.abs(widened(x)) < 2.0**60).all() for x in arrays)


SPREADING = Inexactness("an infinity, a NaN or an overflow may spread", any_value=True, where=is_extreme)


def unknown_batch(op: Operation, right: int = 1) -> Iterator[Inexactness]:
    """For the matrix product of the operands 0 and `right`.

    Its batch is broadcast at compile time, so only along an axis of a known size of 1.
    """
    shapes = [info_of(op.operands[position]).shape for position in (0, right)]

    def is_open(axis: int) -> bool:
        sizes = [None if shape is None else shape[axis] if len(shape) >= -axis else 1 for shape in shapes]
        return None in sizes and 1 not in sizes

    axes = list(filter(is_open, range(-limits.RANK.value, -2)))

    def is_broadcast(result: Array, *operands: Array) -> bool:
        x, y = operands[0], operands[right]
        return any(x.shape[axis] != y.shape[axis] for axis in axes if min(x.ndim, y.ndim) >= -axis)

    if axes:
        yield Inexactness("an unknown batch is not broadcast", undefined=True, where=is_broadcast)


def is_power_of_two(constant: Array | None) -> bool:
    """Whether each element is one, of either sign, and its reciprocal is exact."""
    return constant is not None and bool(((np.abs(np.frexp(constant)[0]) == 0.5) & (np.abs(constant) >= TINY)).all())


def division(op: Operation) -> Iterator[Inexactness]:
    if is_power_of_two(divisor := info_of(op.operands[1]).value):
        return
    yield RECIPROCAL
    if divisor is None or ((np.abs(wide(divisor)) < TINY) | (np.abs(wide(divisor)) > 1 / TINY)).any():
        yield Inexactness("a divisor over 2^126 has a denormal reciprocal", ulps=8, where=_divisor_is_huge)
        yield Inexactness("a divisor up to 2^-128 acts as 0", any_value=True, where=divisor_is_tiny)


def _divisor_is_huge(result: Array, x: Array, y: Array) -> Array:
    return np.asarray(np.abs(y) > 1 / TINY)


def divisor_is_tiny(result: Array, x: Array, y: Array) -> Array:
    return np.asarray((y != 0) & np.isinf(1 / y))


def power(op: Operation) -> Iterator[Inexactness]:
    def error(result: Array, x: Array, y: Array) -> Array:
        size = np.minimum(np.abs(wide(result)), _F32.max)
        return np.asarray(2 * EPS * size * np.nan_to_num(np.abs(y * np.log(np.abs(wide(x)))), posinf=0))

    constant = info_of(op.operands[1]).value
    exponent = constant.item() if constant is not None and constant.size == 1 else math.nan
    if not (abs(exponent) <= MOST_MULTIPLIED and exponent == int(exponent)):
        yield Inexactness("a power is exp(y log x)", ulps=4, absolute=error)
    elif exponent not in (0, 1):
        yield Inexactness("a whole power is a chain of products", ulps=2 * abs(exponent))
