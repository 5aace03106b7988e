"""The kernels of `arith`, for the scalars around a program's tensors. What MLIR leaves undefined is an error.

Integers are computed as Python's, which are exact at any width, and then wrapped.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import ContainerType
from xdsl.ir import Attribute, Operation, SSAValue

from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.base.literals import rounded, width_of
from tosa_ext.errors import require
from tosa_ext.interpreter.kernel_set import KernelSet
from tosa_ext.kernels import Array

KERNELS = KernelSet()


def _toward_zero(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


_WRAPPING: dict[Any, Callable[[int, int], int]] = {
    arith.AddiOp: operator.add,
    arith.SubiOp: operator.sub,
    arith.MuliOp: operator.mul,
    arith.ShLIOp: operator.lshift,
}
_SIGNED: dict[Any, Callable[[int, int], int]] = {
    arith.DivSIOp: _toward_zero,
    arith.FloorDivSIOp: operator.floordiv,
    arith.CeilDivSIOp: lambda a, b: -(-a // b),
    arith.RemSIOp: lambda a, b: a - b * _toward_zero(a, b),
    arith.ShRSIOp: operator.rshift,
    arith.MinSIOp: min,
    arith.MaxSIOp: max,
}
_UNSIGNED: dict[Any, Callable[[int, int], int]] = {
    arith.DivUIOp: operator.floordiv,
    arith.CeilDivUIOp: lambda a, b: -(-a // b),
    arith.RemUIOp: operator.mod,
    arith.ShRUIOp: operator.rshift,
    arith.MinUIOp: min,
    arith.MaxUIOp: max,
    arith.AndIOp: operator.and_,
    arith.OrIOp: operator.or_,
    arith.XOrIOp: operator.xor,
}
_FLOAT: dict[Any, Callable[..., Array]] = {
    arith.AddfOp: np.add,
    arith.SubfOp: np.subtract,
    arith.MulfOp: np.multiply,
    arith.DivfOp: np.divide,
    arith.NegfOp: np.negative,
    # numpy leaves open which of two zeros it gives; here -0.0 is the lesser.
    arith.MaximumfOp: lambda a, b: np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b)),
    arith.MinimumfOp: lambda a, b: np.where(a == b, np.where(np.signbit(a), a, b), np.minimum(a, b)),
}
_ORDERS = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}


def _element(value: SSAValue) -> Attribute:
    type: Any = value.type
    element: Attribute = type.get_element_type() if isinstance(type, ContainerType) else type
    return element


def _range(value: SSAValue, signed: bool) -> range:
    span = 1 << width_of(_element(value))
    return range(-span // 2, span // 2) if signed else range(span)


def _wrapped(numbers: list[int], bounds: range) -> list[int]:
    return [(number - bounds.start) % (bounds.stop - bounds.start) + bounds.start for number in numbers]


def _integers(op: Operation, arrays: tuple[Array, ...], signed: bool) -> list[list[int]]:
    _require_one_shape(arrays)
    return [_wrapped(array.ravel().tolist(), _range(op.operands[0], signed)) for array in arrays]


def _stored(op: Operation, numbers: list[int], like: Array) -> Array:
    wrapped = np.array(_wrapped(numbers, _range(op.results[0], signed=True)), np.int64)
    return wrapped.astype(dtype_of(_element(op.results[0]))).reshape(like.shape)


def _require_one_shape(arrays: tuple[Array, ...]) -> None:
    shapes = [list(array.shape) for array in arrays]
    require(shapes.count(shapes[0]) == len(shapes), f"needs operands of one shape, got {shapes}")


def _require_no_overflow(op: Operation, exact: Callable[[bool], list[int]], must_fit_signed: bool = False) -> None:
    """Raise `Error` on an overflow that the flags rule out. `exact` gives the signed or the unsigned results."""
    flags = str(op.get_attr_or_prop("overflowFlags"))
    for signed, must_fit in ((True, must_fit_signed or "nsw" in flags), (False, "nuw" in flags)):
        bounds = _range(op.results[0], signed)
        require(not must_fit or all(number in bounds for number in exact(signed)), "overflows, which is undefined")


def _entry(table: dict[Any, Any], op: Operation) -> Any:
    return next(table[kind] for kind in type(op).__mro__ if kind in table)


@KERNELS.kernel(*_WRAPPING, *_SIGNED, *_UNSIGNED)
def integer_arithmetic(op: Operation, a: Array, b: Array) -> Array:
    function = _entry(_WRAPPING | _SIGNED | _UNSIGNED, op)

    def exact(signed: bool) -> list[int]:
        left, right = _integers(op, (a, b), signed)
        if op.name.startswith("arith.sh"):
            width, right = width_of(_element(op.results[0])), _integers(op, (b,), signed=False)[0]
            require(all(amount < width for amount in right), f"shifts by {width} bits or more, which is undefined")
        require(not ("div" in op.name or "rem" in op.name) or all(right), "divides by zero, which is undefined")
        return list(map(function, left, right))

    is_signed = isinstance(op, tuple(_SIGNED))
    _require_no_overflow(op, exact, is_signed)
    return _stored(op, exact(is_signed), a)


@KERNELS.kernel(*_FLOAT)
def float_arithmetic(op: Operation, *arrays: Array) -> Array:
    _require_one_shape(arrays)
    return np.asarray(_entry(_FLOAT, op)(*arrays))


@KERNELS.kernel(arith.CmpiOp)
def compare_integers(op: arith.CmpiOp, a: Array, b: Array) -> Array:
    predicate = arith.CMPI_COMPARISON_OPERATIONS[op.predicate.value.data]
    holds = map(_ORDERS[predicate[-2:]], *_integers(op, (a, b), signed=predicate[0] == "s"))
    return np.array(list(holds), bool).reshape(a.shape)


@KERNELS.kernel(arith.CmpfOp)
def compare_floats(op: arith.CmpfOp, a: Array, b: Array) -> Array:
    _require_one_shape((a, b))
    predicate, unordered = arith.CMPF_COMPARISON_OPERATIONS[op.predicate.value.data], np.isnan(a) | np.isnan(b)
    holds = _ORDERS[predicate[1:]](a, b) if predicate[1:] in _ORDERS else predicate in ("true", "ord")
    return np.where(unordered, predicate[0] in "ut", holds)


@KERNELS.kernel(arith.SelectOp)
def select(op: Operation, condition: Array, a: Array, b: Array) -> Array:
    _require_one_shape((a, b, condition) if condition.ndim else (a, b))
    return np.where(condition, a, b)


@KERNELS.kernel(arith.ExtSIOp, arith.ExtUIOp, arith.TruncIOp, arith.IndexCastOp)
def resize_integer(op: Operation, x: Array) -> Array:
    _require_no_overflow(op, lambda signed: _integers(op, (x,), signed)[0])
    return _stored(op, _integers(op, (x,), signed=not isinstance(op, arith.ExtUIOp))[0], x)


@KERNELS.kernel(arith.SIToFPOp, arith.UIToFPOp)
def integer_to_float(op: Operation, x: Array) -> Array:
    signed, dtype = isinstance(op, arith.SIToFPOp), dtype_of(_element(op.results[0]))
    numbers = _integers(op, (x,), signed)[0]
    return rounded(numbers if dtype.itemsize == 8 else list(map(_rounded_to_odd, numbers)), dtype).reshape(x.shape)


def _rounded_to_odd(number: int) -> int:
    """Integers cut to the 53 bits of an f64, with the last bit set if any is lost, so later rounding is unchanged."""
    spare = max(0, number.bit_length() - 53)
    return (number >> spare | bool(number % (1 << spare))) << spare


@KERNELS.kernel(arith.FPToSIOp, arith.FPToUIOp)
def float_to_integer(op: Operation, x: Array) -> Array:
    bounds = _range(op.results[0], signed=isinstance(op, arith.FPToSIOp))
    floats = x.astype(np.float64).ravel().tolist()
    fits = all(bounds.start - 1 < value < bounds.stop for value in floats)
    require(fits, f"converts a value that {_element(op.results[0])} cannot hold, which is undefined")
    return _stored(op, list(map(int, floats)), x)


@KERNELS.kernel(arith.ExtFOp, arith.TruncFOp)
def resize_float(op: Operation, x: Array) -> Array:
    require(op.get_attr_or_prop("roundingmode") is None, "has a rounding mode, so it cannot be run")
    return rounded(x.ravel(), dtype_of(_element(op.results[0]))).reshape(x.shape)
