"""The few operations that all others are made of, and numpy's casts."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tosa_ext.lab.prove.bounds import BOOLEAN, Range, range_of, result_range, within
from tosa_ext.lab.prove.symbolic.array import CannotFollow, Symbolic, handles, is_integral, sort_of
from tosa_ext.lab.prove.symbolic.graph import Graph, Sort, check_size


def applied(
    op: str, dtype: DTypeLike, *operands: Symbolic, sort: Sort | None = None, parameter: Any = None
) -> Symbolic:
    """Record an elementwise operation, without promotion. Without `sort`, its results may be any value of the type."""
    graph, shape = operands[0].graph, np.broadcast_shapes(*(each.shape for each in operands))
    columns = [each.numbers[..., None] for each in operands]
    return Symbolic(
        graph, dtype, graph.add(op, sort_of(np.dtype(dtype)) if sort is None else sort, shape, columns, parameter)
    )


def filled(graph: Graph, shape: tuple[int, ...], value: Any, dtype: DTypeLike) -> Symbolic:
    check_size(int(np.prod(shape, dtype=float)))
    return Symbolic(graph, dtype, np.broadcast_to(Symbolic.of(graph, value, dtype).numbers, shape).copy())


def wrapped(x: Symbolic, bounds: Range, dtype: DTypeLike) -> Symbolic:
    """Integers within `bounds`, wrapped around to the range of `dtype`."""
    held = range_of(np.dtype(dtype))
    return Symbolic(x.graph, dtype, x.numbers) if within(bounds, held) else applied("wrap", dtype, x, parameter=held)


def integer_op(op: str, dtype: DTypeLike, *operands: Symbolic) -> Symbolic:
    """An operation on whole numbers, whose result wraps around to `dtype`."""
    low, high = bounds = result_range(op, [each.bounds for each in operands])
    if low == high and within(bounds, range_of(np.dtype(dtype))):
        return filled(operands[0].graph, np.broadcast_shapes(*(each.shape for each in operands)), low, dtype)
    return wrapped(applied(op, dtype, *operands, sort=bounds), bounds, dtype)


def unknown(name: str, dtype: DTypeLike, *operands: Symbolic, summed: bool = False) -> Symbolic:
    """An unknown function of each element, or with `summed` of each operand's whole last axis."""
    graph, columns = operands[0].graph, [each.numbers if summed else each.numbers[..., None] for each in operands]
    shape = np.broadcast_shapes(*(each.shape[:-1] for each in columns))
    graph.unknown_functions.add(name)
    signature = name if graph.reals else (name, *(each.shape[-1] for each in columns))
    return Symbolic(graph, dtype, graph.add("unknown", sort_of(np.dtype(dtype)), shape, columns, signature))


def either(condition: Symbolic, a: Symbolic, b: Symbolic) -> Symbolic:
    """`np.where` for a boolean condition and values of one type."""
    if (known := condition.known()) is not None:
        return a.moved(np.where(known, a.numbers, b.numbers))
    sort = result_range("where", [BOOLEAN, a.bounds, b.bounds]) if is_integral(a.dtype) else a.dtype
    return applied("where", a.dtype, condition, a, b, sort=sort)


def identical(a: Symbolic, b: Symbolic) -> Symbolic:
    """Whether the bits agree; all NaNs count as one."""
    return applied("equal" if is_integral(a.dtype) else "identical", bool, a, b)


def anything(like: Symbolic, dtype: DTypeLike) -> Symbolic:
    """New variables, which stand for a result that numpy leaves to the processor."""
    return Symbolic.variables(like.graph, dtype, like.shape)


def is_nan(x: Symbolic) -> Symbolic:
    return filled(x.graph, x.shape, False, bool) if is_integral(x.dtype) else applied("isnan", bool, x)


@handles(np.astype)
def cast(graph: Graph, x: Symbolic, dtype: DTypeLike, *, copy: bool = True) -> Symbolic:
    target = np.dtype(dtype)
    if target == x.dtype:
        return x.moved(x.numbers.copy()) if copy else x
    if target.kind == "b":
        nonzero: Symbolic = x != x.dtype.type(0)
        return nonzero
    if not is_integral(target):
        # The types of ml_dtypes are reached by way of f32.
        by_f32 = target.name not in ("float16", "float32", "float64") and x.dtype != np.float32
        return applied("convert", target, x.astype(np.float32) if by_f32 else x)
    if is_integral(x.dtype):
        return wrapped(x.moved(x.numbers.copy()), x.bounds, target)
    low, high = range_of(target)
    cut: Any = np.trunc(x if x.itemsize >= 4 else x.astype(np.float32))
    fits = (cut >= float(low)) & (cut < float(high + 1))
    return either(fits, applied("integer", target, cut), applied("unknown", target, x, parameter="a cast out of range"))


@handles(np.ndarray.view)
def view(graph: Graph, x: Symbolic, dtype: DTypeLike | None = None) -> Symbolic:
    target = x.dtype if dtype is None else np.dtype(dtype)
    if target == x.dtype:
        return x.moved(x.numbers.view())
    if target.itemsize != x.itemsize or target.kind == "b":
        raise CannotFollow(f"views {x.dtype} as {target}")
    if not is_integral(x.dtype):
        unsigned = f"u{x.itemsize}"
        x = either(is_nan(x), anything(x, unsigned), applied("bits", unsigned, x))
    # It is read-only, since writing to it would not change the array that it views.
    return (x.astype(target) if is_integral(target) else applied("from_bits", target, x)).read_only()
