"""numpy's elementwise functions on symbolic arrays, with numpy's promotion and wrap-around."""

from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from tosa_ext.interpreter.meanings.base import approximated
from tosa_ext.lab.prove.bounds import within
from tosa_ext.lab.prove.symbolic.array import HANDLERS, CannotFollow, Symbolic, handles, is_integral
from tosa_ext.lab.prove.symbolic.graph import Graph
from tosa_ext.lab.prove.symbolic.primitives import anything, applied, either, filled, integer_op, is_nan, unknown

_Rules: TypeAlias = Mapping[Any, Callable[..., Any]]
"""For each ufunc, its symbolic version. The operands have been promoted already."""


def _like(x: Symbolic, value: Any) -> Symbolic:
    return Symbolic.of(x.graph, value, x.dtype)


def _whole(op: str, a: Symbolic, b: Symbolic) -> Symbolic:
    return integer_op(op, a.dtype, a, b)


def _not(x: Symbolic) -> Symbolic:
    return _whole("subtract", _like(x, True), x)


def _shift(op: str, x: Symbolic, amount: Symbolic) -> Symbolic:
    """An amount that is negative or too large shifts all bits out."""
    last = 8 * x.itemsize - 1
    if within(amount.bounds, (0, last)):
        return _whole(op, x, amount)
    emptied = -(x < 0).astype(x.dtype) if op == "right_shift" else _like(x, 0)
    return either((amount >= 0) & (amount <= last), _whole(op, x, amount.clip(0, last)), emptied)


def _fmod(a: Symbolic, b: Symbolic) -> Symbolic:
    rest = a % b
    return either((rest != 0) & ((a < 0) != (b < 0)), rest - b, rest)


def _power(x: Symbolic, exponent: Symbolic) -> Symbolic:
    known = exponent.known()
    count = known.item() if known is not None and known.size == 1 else -1
    if count in range(65) and (is_integral(x.dtype) or x.graph.reals or (count == 2 and not exponent.ndim)):
        ones = filled(x.graph, np.broadcast_shapes(x.shape, exponent.shape), 1, x.dtype)
        return reduce(lambda product, _: product * x, range(int(count)), ones)
    if is_integral(x.dtype):
        raise CannotFollow("raises integers to a power that is not one small constant")
    return unknown("np.power", x.dtype, x, exponent)


def _extreme(larger: bool, ignores_nan: bool, a: Symbolic, b: Symbolic) -> Symbolic:
    """The choice between 0 and -0 is left to the processor."""
    wins, tie = a > b if larger else a < b, a == b
    return either(wins | is_nan(b if ignores_nan else a) | tie & anything(tie, bool), a, b)


def _signbit(x: Symbolic) -> Symbolic:
    return either(is_nan(x), anything(x, bool), applied("signbit", bool, x))


def _float(op: str, *operands: Symbolic) -> Symbolic:
    return applied(op, operands[0].dtype, *operands)


_COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)

_COMMON: _Rules = {
    np.positive: lambda x: x.copy(),
    np.square: lambda x: x * x,
    np.power: _power,
    np.greater: lambda a, b: b < a,
    np.greater_equal: lambda a, b: b <= a,
    np.not_equal: lambda a, b: _not(a == b),
    np.isnan: is_nan,
    np.isfinite: lambda x: _not(is_nan(x) | np.isinf(x)),
    np.logical_not: lambda x: _not(x.astype(bool)),
    np.logical_and: lambda a, b: a.astype(bool) & b.astype(bool),
    np.logical_or: lambda a, b: a.astype(bool) | b.astype(bool),
    np.logical_xor: lambda a, b: a.astype(bool) != b.astype(bool),
}

_INTEGERS: _Rules = {
    **_COMMON,
    **{each: partial(_whole, each.__name__) for each in (np.add, np.subtract, np.multiply, np.maximum, np.minimum)},
    **{each: partial(_whole, each.__name__) for each in (np.bitwise_and, np.bitwise_or, np.bitwise_xor)},
    **{each: partial(_whole, each.__name__) for each in (np.floor_divide, np.remainder)},
    **{each: partial(_shift, each.__name__) for each in (np.left_shift, np.right_shift)},
    **dict.fromkeys((np.floor, np.ceil, np.trunc), _COMMON[np.positive]),
    np.fmax: np.maximum,
    np.fmin: np.minimum,
    np.fmod: _fmod,
    np.divmod: lambda a, b: (a // b, a % b),
    np.negative: lambda x: _like(x, 0) - x,
    np.invert: lambda x: _like(x, ~x.dtype.type(0)) - x,
    np.absolute: lambda x: either(x < 0, -x, x),
    np.sign: lambda x: (x > 0).astype(x.dtype) - (x < 0).astype(x.dtype),
    np.less: lambda a, b: integer_op("less", bool, a, b),
    np.less_equal: lambda a, b: _not(b < a),
    np.equal: lambda a, b: integer_op("equal", bool, a, b),
    np.isinf: is_nan,
}

_BOOLEANS: _Rules = {
    **_COMMON,
    **{each: _INTEGERS[each] for each in (np.less, np.less_equal, np.equal, np.isinf)},
    **dict.fromkeys((np.bitwise_and, np.multiply, np.minimum, np.fmin), partial(_whole, "minimum")),
    **dict.fromkeys((np.bitwise_or, np.add, np.maximum, np.fmax), partial(_whole, "maximum")),
    np.bitwise_xor: np.not_equal,
    np.invert: _not,
}

_TRANSCENDENTAL = "exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh cbrt hypot logaddexp"
_TRANSCENDENTAL += " arcsin arccos arctan arctan2 arcsinh arccosh arctanh"

_FLOATS: _Rules = {
    **_COMMON,
    **{each: partial(_float, each.__name__) for each in (np.add, np.multiply, np.divide, np.negative, np.absolute)},
    **{each: partial(_float, each.__name__) for each in (np.sqrt, np.floor, np.ceil, np.rint, np.trunc)},
    **{each: partial(applied, each.__name__, bool) for each in (np.less, np.less_equal, np.equal)},
    **{
        getattr(np, name): lambda *operands, name=name: unknown(f"np.{name}", operands[0].dtype, *operands)
        for name in _TRANSCENDENTAL.split()
    },
    np.subtract: lambda a, b: a + -b,
    np.reciprocal: lambda x: _like(x, 1) / x,
    np.fabs: np.absolute,
    np.maximum: partial(_extreme, True, False),
    np.minimum: partial(_extreme, False, False),
    np.fmax: partial(_extreme, True, True),
    np.fmin: partial(_extreme, False, True),
    np.isinf: lambda x: abs(x if x.itemsize > 1 else x.astype(np.float32)) == np.inf,
    np.signbit: _signbit,
    np.copysign: lambda a, b: either(_signbit(b), -abs(a), abs(a)),
    np.sign: lambda x: either(x > 0, _like(x, 1), either(x < 0, _like(x, -1), either(x == 0, _zero_sign(x), x))),
}


def _zero_sign(x: Symbolic) -> Symbolic:
    """numpy's own types give 0 for -0, and those of ml_dtypes keep it."""
    return _like(x, 0) if issubclass(x.dtype.type, np.floating) else x


def stand_in(value: Any) -> Any:
    """A real value that numpy promotes as it would this one."""
    return np.ones(1, value.dtype) if isinstance(value, Symbolic | np.ndarray) else value


def _promoted_as(value: Any) -> Any:
    """Python's numbers adapt to the other operand."""
    if type(value) in (int, float):
        return type(value)
    return value.dtype if isinstance(value, Symbolic) else np.asarray(value).dtype


@handles(np.ufunc.__call__)
def call(graph: Graph, ufunc: np.ufunc, *inputs: Any, dtype: DTypeLike | None = None, out: Any = None) -> Any:
    if out is not None:
        return _stored(out[0], call(graph, ufunc, *inputs, dtype=dtype))
    if ufunc is np.matmul and dtype is None:
        return HANDLERS[ufunc](graph, *inputs)
    types = [_promoted_as(each) for each in inputs]
    if ufunc in _COMPARISONS and dtype is None and all(is_integral(np.dtype(each)) for each in types):
        # Integers of any two types are compared by their values.
        return _INTEGERS[ufunc](*(Symbolic.of(graph, each) for each in inputs))
    signature: Any = (None,) * ufunc.nin + (dtype and np.dtype(dtype),) * ufunc.nout
    loop = ufunc.resolve_dtypes((*types, *[None] * ufunc.nout), signature=signature)
    rules = _BOOLEANS if loop[0].kind == "b" else _INTEGERS if is_integral(loop[0]) else _FLOATS
    if ufunc not in rules:
        raise CannotFollow(f"calls {ufunc.__name__} on {loop[0]}, which has no symbolic counterpart")
    result = rules[ufunc](*(Symbolic.of(graph, each, type) for each, type in zip(inputs, loop, strict=False)))
    return result if isinstance(result, tuple) or result.ndim else result.read_only()


def _stored(out: Any, result: Symbolic) -> Symbolic:
    if not isinstance(out, Symbolic):
        raise CannotFollow("writes unknown values into a real array; write `a = a + b`, or start from np.zeros_like")
    if not out.ndim and not out.numbers.flags.writeable:
        return result  # As `+=` does with a scalar.
    if not np.can_cast(result.dtype, out.dtype, "same_kind"):
        raise TypeError(f"cannot store {result.dtype} as {out.dtype}")
    out[...] = result
    return out


@handles(np.where)
def where(graph: Graph, condition: Any, a: Any, b: Any) -> Symbolic:
    dtype = np.where(True, stand_in(a), stand_in(b)).dtype
    return either(Symbolic.of(graph, condition, bool), Symbolic.of(graph, a, dtype), Symbolic.of(graph, b, dtype))


@handles(np.select)
def select(graph: Graph, condlist: Any, choicelist: Any, default: Any = 0) -> Symbolic:
    dtype = np.result_type(*map(stand_in, choicelist), stand_in(default))
    result = Symbolic.of(graph, default, dtype)
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        result = either(Symbolic.of(graph, condition, bool), Symbolic.of(graph, choice, dtype), result)
    return result


@handles(np.clip)
def clip(graph: Graph, x: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Symbolic:
    low, high = (min if a_min is None else a_min), (max if a_max is None else a_max)
    result = Symbolic.of(graph, x, np.clip(stand_in(x), stand_in(low), stand_in(high)).dtype).copy()
    for bound, compare, extreme in (low, np.less, np.maximum), (high, np.greater, np.minimum):
        # A Python integer may lie outside the type, where it has no effect.
        idle = (
            type(bound) is int and is_integral(result.dtype) and not any(compare(each, bound) for each in result.bounds)
        )
        if bound is not None and not idle:
            result = extreme(result, Symbolic.of(graph, bound, result.dtype))
    clipped: Symbolic = result
    return clipped


@handles(np.round, np.around)
def round_(graph: Graph, x: Symbolic, decimals: int = 0) -> Any:
    if decimals or x.dtype.kind == "b":
        raise CannotFollow("rounds to other than whole numbers")
    return x.copy() if is_integral(x.dtype) else np.rint(x)


@handles(approximated)
def approximate(graph: Graph, name: str, function: Any, dtype: np.dtype[Any], *operands: Any) -> Any:
    arrays = [Symbolic.of(graph, each) for each in operands]
    if graph.reals and not is_integral(dtype) and not isinstance(function, np.vectorize):
        return function(*arrays).astype(dtype)
    return unknown(name, dtype, *arrays)
