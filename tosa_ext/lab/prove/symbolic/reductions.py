"""numpy's reductions and products on symbolic arrays."""

import math
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from tosa_ext.interpreter.meanings.base import float_sum
from tosa_ext.lab.prove.bounds import BOOLEAN, hull, range_of, within
from tosa_ext.lab.prove.symbolic.array import HANDLERS, CannotFollow, LazySymbolic, Symbolic, handles, is_integral
from tosa_ext.lab.prove.symbolic.graph import Graph, check_size
from tosa_ext.lab.prove.symbolic.primitives import applied, either, filled, is_nan, unknown, wrapped
from tosa_ext.lab.prove.symbolic.ufuncs import stand_in

_IN_ONE_STEP: Mapping[np.ufunc, str] = {
    np.add: "add",
    np.maximum: "maximum",
    np.minimum: "minimum",
    np.logical_or: "maximum",
    np.logical_and: "minimum",
}


def _along_last(ufunc: np.ufunc, x: Symbolic) -> Symbolic:
    graph, count = x.graph, x.shape[-1]
    if not count:
        return filled(graph, x.shape[:-1], ufunc.reduce(np.empty(0, x.dtype), dtype=x.dtype), x.dtype)
    if not is_integral(x.dtype) and not graph.reals and ufunc in (np.add, np.multiply):
        return unknown(f"np.{ufunc.__name__}.reduce", x.dtype, x, summed=True)
    if ufunc is np.add and not is_integral(x.dtype):
        return x.moved(graph.add("add", x.dtype, x.shape[:-1], [x.numbers]))
    if is_integral(x.dtype) and ufunc in _IN_ONE_STEP and not (ufunc is np.add and x.dtype.kind == "b"):
        low, high = x.bounds
        bounds = (count * low, count * high) if ufunc is np.add else (low, high)
        return wrapped(x.moved(graph.add(_IN_ONE_STEP[ufunc], bounds, x.shape[:-1], [x.numbers])), bounds, x.dtype)
    first, *others = x.moved(np.moveaxis(x.numbers, -1, 0))
    result: Symbolic = reduce(ufunc, others, first.copy())
    return result


@handles(np.ufunc.reduce)
def reduced(
    graph: Graph, ufunc: np.ufunc, x: Symbolic, axis: Any = 0, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Symbolic:
    if ufunc.identity is None and ufunc not in (np.maximum, np.minimum, np.fmax, np.fmin):
        raise CannotFollow(f"reduces by {ufunc.__name__}")
    values: Symbolic = x.astype(ufunc.reduce(stand_in(x), dtype=dtype).dtype)
    axes = sorted(normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim))
    kept = [each for each in range(x.ndim) if each not in axes]
    rows = values.transpose(kept + axes).reshape(*(x.shape[each] for each in kept), math.prod(x.shape[a] for a in axes))
    shape = tuple(1 if each in axes else size for each, size in enumerate(x.shape)) if keepdims else rows.shape[:-1]

    def compute() -> Symbolic:
        return values.moved(_along_last(ufunc, rows).numbers.reshape(shape)[()])

    if ufunc is np.logical_and and not kept:
        result = LazySymbolic(values, shape, BOOLEAN, compute)
        result.conjuncts = values
        return result
    return compute()


def _reduction(ufunc: np.ufunc, graph: Graph, x: Symbolic, axis: Any = None, *arguments: Any, **keywords: Any) -> Any:
    return reduced(graph, ufunc, x, axis, *arguments, **keywords)


for _functions, _ufunc in (
    ([np.sum], np.add),
    ([np.prod], np.multiply),
    ([np.max, np.amax], np.maximum),
    ([np.min, np.amin], np.minimum),
    ([np.all], np.logical_and),
    ([np.any], np.logical_or),
):
    handles(*_functions)(partial(_reduction, _ufunc))


@handles(np.count_nonzero)
def count_nonzero(graph: Graph, x: Symbolic, axis: Any = None, *, keepdims: bool = False) -> Any:
    return x.astype(bool).sum(axis, np.intp, keepdims=keepdims)


@handles(np.mean)
def mean(graph: Graph, x: Symbolic, axis: Any = None, *, keepdims: bool = False) -> Any:
    dtype = np.mean(stand_in(x)).dtype
    total = x.astype(dtype).sum(axis, keepdims=keepdims)
    count = Symbolic.of(graph, x.size // max(total.size, 1))
    if graph.reals:
        return total / count.astype(dtype)
    # The mean is an unknown function of its own, since how a sum rounds says nothing of how a mean does.
    axes = sorted(normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim))
    rows = x.moved(np.moveaxis(x.numbers, axes, range(-len(axes), 0)).reshape(*total.shape, -1))
    return unknown("np.mean", dtype, rows, summed=True)


@handles(np.cumsum)
def cumsum(graph: Graph, x: Symbolic, axis: int | None = None, dtype: DTypeLike | None = None) -> Symbolic:
    along = axis or 0
    values: Symbolic = (x.ravel() if axis is None else x).astype(np.cumsum(stand_in(x), dtype=dtype).dtype)

    def compute() -> Symbolic:
        sums = list(values.moved(np.moveaxis(values.numbers, along, 0)))
        for index in range(1, len(sums)):
            sums[index] = sums[index - 1] + sums[index]
        return values.moved(np.stack([each.numbers for each in sums], along))

    if is_integral(values.dtype):
        (low, high), count = values.bounds, values.shape[along]
        if within(bounds := hull([(low, high), (count * low, count * high)]), range_of(values.dtype)):
            return LazySymbolic(values, values.shape, bounds, compute)
    return compute()


def _position(better: np.ufunc, graph: Graph, x: Symbolic, axis: int | None = None, *, keepdims: bool = False) -> Any:
    """The index of the first extreme, or of the first NaN."""
    best, *others = x.ravel() if axis is None else x.moved(np.moveaxis(x.numbers, axis, 0))
    index = filled(graph, best.shape, 0, np.intp)
    for position, value in enumerate(others, 1):
        wins = better(value, best) | (is_nan(value) & ~is_nan(best))
        best, index = either(wins, value, best), either(wins, Symbolic.of(graph, position, np.intp), index)
    return index.reshape(np.argmax(x.numbers, axis, keepdims=keepdims).shape)


handles(np.argmax)(partial(_position, np.greater))
handles(np.argmin)(partial(_position, np.less))


@handles(float_sum)
def sum_of_floats(graph: Graph, name: str, function: Callable[..., Any], dtype: np.dtype[Any], *operands: Any) -> Any:
    arrays = [Symbolic.of(graph, each) for each in operands]
    if graph.reals:
        return applied("convert", dtype, function(*(each.astype(np.float64) for each in arrays)))
    return unknown(name, dtype, *arrays, summed=True)


@handles(np.einsum)
def einsum(graph: Graph, subscripts: str, *operands: Any, optimize: Any = False) -> Symbolic:
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    terms = inputs.split(",")
    if not arrow or "." in subscripts or any(len(set(term)) < len(term) for term in terms):
        raise CannotFollow("calls einsum without `->`, with `...`, or with a letter twice for one operand")
    letters = output + "".join(sorted(set(inputs) - {",", *output}))
    dtype = np.result_type(*map(stand_in, operands))
    aligned = []
    for term, operand in zip(terms, operands, strict=True):
        array = Symbolic.of(graph, operand, dtype)
        ordered = array.numbers.transpose([term.index(letter) for letter in letters if letter in term])
        aligned.append(np.expand_dims(ordered, [at for at, letter in enumerate(letters) if letter not in term]))
    return _sum_of_products(graph, f"np.einsum {inputs}", dtype, aligned, len(letters) - len(output))


def _sum_of_products(graph: Graph, name: str, dtype: np.dtype[Any], numbers: list[Any], axes: int) -> Symbolic:
    """Multiply factors that broadcast, and sum over the last `axes` axes."""
    shape = np.broadcast_shapes(*(each.shape for each in numbers))
    check_size(math.prod(shape))
    rows = [
        Symbolic(graph, dtype, np.broadcast_to(each, shape).reshape(*shape[: len(shape) - axes], -1))
        for each in numbers
    ]
    if is_integral(dtype) or graph.reals:
        return _along_last(np.add, reduce(lambda a, b: a * b, rows))
    return unknown(name, dtype, *rows, summed=True)


@handles(np.matmul)
def matmul(graph: Graph, a: Any, b: Any) -> Symbolic:
    dtype = np.matmul(stand_in(a), stand_in(b)).dtype
    left, right = Symbolic.of(graph, a, dtype).numbers, Symbolic.of(graph, b, dtype).numbers
    if left.ndim > 1 and right.ndim > 1:
        left, right = left[..., :, None, :], right[..., None, :, :]
    return _sum_of_products(graph, "np.matmul", dtype, [left, right.swapaxes(-1, -2) if right.ndim > 1 else right], 1)


@handles(np.tensordot)
def tensordot(graph: Graph, a: Any, b: Any, axes: Any = 2) -> Any:
    left, right = Symbolic.of(graph, a), Symbolic.of(graph, b)
    mine, theirs = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    mine, theirs = normalize_axis_tuple(mine, left.ndim), normalize_axis_tuple(theirs, right.ndim)
    first = [chr(ord("a") + axis) for axis in range(left.ndim)]
    second = [first[mine[theirs.index(axis)]] if axis in theirs else chr(ord("A") + axis) for axis in range(right.ndim)]
    output = [letter for letter in first + second if (letter in first) != (letter in second)]
    return HANDLERS[np.einsum](graph, f"{''.join(first)},{''.join(second)}->{''.join(output)}", left, right)


@handles(np.dot)
def dot(graph: Graph, a: Any, b: Any) -> Any:
    return tensordot(graph, a, b, (-1, max(np.ndim(b) - 2, 0)))
