"""What the meanings share: their table, the spec's helpers, and the results that the spec only bounds."""

from collections.abc import Callable
from functools import reduce, wraps
from typing import Any, TypeAlias

import numpy as np
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects.base import TensorInfo, storage_of
from tosa_ext.errors import require
from tosa_ext.interpreter.kernel_set import Kernel

Values: TypeAlias = Any
"""A numpy array, or a symbolic one that behaves like it."""

Covers: TypeAlias = Callable[[Any], bool]

MEANINGS: dict[type, list[tuple[Covers, Kernel]]] = {}

INTEGERS = "i8 i16 i32"
FLOATS = "f16 bf16 f32"
FP8 = "f8E4M3FN f8E5M2"
ORDERED = f"{INTEGERS} i64 ui8 ui16 ui32 {FLOATS} f64"


def meaning(*op_types: type[Operation], on: Covers = lambda op: True) -> Callable[[Kernel], Kernel]:
    """A decorator. `on` tells whether the meaning is written for an op's types."""

    def register(function: Kernel) -> Kernel:
        for op_type in op_types:
            MEANINGS.setdefault(op_type, []).append((on, function))
        return function

    return register


def spec_rows(names: str) -> Covers:
    """A test that an op's types are a row of the spec, and that its first operand has one of these types."""
    return lambda op: stored_type(op.operands[0]) in names.split() and bool(op.matching_rows())


def keeping(names: str) -> Covers:
    """A test that an op's first operand has one of these types, and its result the same."""
    return lambda op: stored_type(op.operands[0]) == stored_type(op.results[0]) in names.split()


def stored_type(value: SSAValue) -> str:
    return str(storage_of(TensorInfo.of_type(value.type).element))


def is_float(x: Values) -> bool:
    return x.dtype.kind not in "biu"


def wide(x: Values) -> Values:
    return x.astype(np.int64)


def fitted(x: Values, bits: int | Values, what: str) -> Values:
    """`x`, which is required to fit in a signed integer of so many bits."""
    half = np.int64(1) << (bits - 1)
    require(((-half <= x) & (x < half)).all(), f"{what} overflows")
    return x


def accumulated(terms: Values, bits: int) -> Values:
    """The sum along the last axis. The spec adds in order, and no partial sum may overflow."""
    fitted(terms.cumsum(-1), bits, "the accumulator")
    return terms.sum(-1)


def saturated(x: Values, dtype: np.dtype[Any]) -> Values:
    return np.clip(x, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def truncated_quotient(x: Values, y: Values) -> Values:
    quotient = np.abs(x) // np.abs(y)
    return np.where((x < 0) == (y < 0), quotient, -quotient)


def look_up(entries: Values, index: Values) -> Values:
    """`entries[index]`, which numpy would not pass on to a symbolic index."""
    return np.take_along_axis(entries, index.reshape(-1), 0).reshape(index.shape)


def apply_max(a: Values, b: Values, ignore_nan: bool) -> Values:
    return np.where((a >= b) | np.isnan(b if ignore_nan else a), a, b) if is_float(a) else np.maximum(a, b)


def apply_min(a: Values, b: Values, ignore_nan: bool) -> Values:
    return np.where((a < b) | np.isnan(b if ignore_nan else a), a, b) if is_float(a) else np.minimum(a, b)


def greatest(x: Values, ignore_nan: bool) -> Values:
    """The maximum along the last axis."""
    return reduce(lambda a, b: apply_max(a, b, ignore_nan), np.moveaxis(x, -1, 0)) if is_float(x) else x.max(-1)


def least(x: Values, ignore_nan: bool) -> Values:
    return reduce(lambda a, b: apply_min(a, b, ignore_nan), np.moveaxis(x, -1, 0)) if is_float(x) else x.min(-1)


def _overridable(function: Kernel) -> Kernel:
    """A symbolic argument takes the call over, by the same protocol as for numpy's own functions."""

    @wraps(function)
    def dispatch(*arguments: Any) -> Any:
        for argument in arguments:
            if hasattr(argument, "__array_function__") and not isinstance(argument, np.ndarray):
                return argument.__array_function__(dispatch, (type(argument),), arguments, {})
        return function(*arguments)

    return dispatch


@_overridable
def approximated(name: str, function: Kernel, dtype: np.dtype[Any], *operands: Values) -> Values:
    """An elementwise result that the spec only bounds. A proof knows no more of it than its name and its operands."""
    return np.asarray(function(*(np.asarray(each, np.float64) for each in operands))).astype(dtype)


@_overridable
def float_sum(name: str, function: Kernel, dtype: np.dtype[Any], *operands: Values) -> Values:
    """The same for a function of the operands' last axes whose roundings are open, but which is exact for reals."""
    return np.asarray(function(*(np.asarray(each, np.float64) for each in operands))).astype(dtype)


@_overridable
def rearranged(function: Kernel, *operands: Values) -> Values:
    """For a function that only copies elements: a proof runs it on element numbers."""
    return function(*operands)
