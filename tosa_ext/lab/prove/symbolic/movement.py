"""numpy's functions that move data. Most are followed by running the function itself on the elements' numbers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import DTypeLike

from tosa_ext.interpreter.meanings.base import rearranged
from tosa_ext.lab.prove.symbolic.array import CannotFollow, Symbolic, handles, is_integral
from tosa_ext.lab.prove.symbolic.graph import Graph
from tosa_ext.lab.prove.symbolic.primitives import applied, either, filled
from tosa_ext.lab.prove.symbolic.ufuncs import stand_in


def _real(argument: Any) -> Any:
    """An argument that says how to move the data, and so must be known."""
    if isinstance(argument, tuple):
        return tuple(map(_real, argument))
    if isinstance(argument, str) and argument in ("A", "K"):
        raise CannotFollow("depends on how an array lies in memory")
    if isinstance(argument, Symbolic) and (argument := argument.known()) is None:
        raise CannotFollow("moves data in a way that depends on unknown values")
    return argument


def _move(function: Callable[..., Any], graph: Graph, x: Any, *arguments: Any, **keywords: Any) -> Any:
    array = Symbolic.of(graph, x)
    moved = function(array.numbers, *_real(arguments), **{key: _real(value) for key, value in keywords.items()})
    return type(moved)(map(array.moved, moved)) if isinstance(moved, list | tuple) else array.moved(moved)


def _join(function: Callable[..., Any], graph: Graph, arrays: Sequence[Any], axis: int | None = 0) -> Symbolic:
    parts = [Symbolic.of(graph, each) for each in arrays]
    dtype = np.result_type(*(each.dtype for each in parts))
    numbers = [each.astype(dtype, copy=False).numbers for each in parts]
    return Symbolic(graph, dtype, function(numbers) if axis == 0 else function(numbers, axis))


_MOVES = "array_split broadcast_to copy delete diagonal dsplit expand_dims flip fliplr flipud hsplit matrix_transpose"
_MOVES += " moveaxis ravel repeat reshape roll rollaxis rot90 split squeeze swapaxes tile transpose vsplit"
for _function in (*(getattr(np, name) for name in _MOVES.split()), sliding_window_view):
    handles(_function)(partial(_move, _function))
for _function in (np.concatenate, np.stack, np.hstack, np.vstack, np.dstack):
    handles(_function)(partial(_join, _function))
for _function in (np.shape, np.ndim, np.size):
    handles(_function)(lambda graph, x, *arguments, function=_function: function(x.numbers, *arguments))

handles(np.result_type)(lambda graph, *values: np.result_type(*map(stand_in, values)))


@handles(rearranged)
def rearrange(graph: Graph, function: Callable[..., Any], *operands: Any) -> Any:
    arrays = [Symbolic.of(graph, each) for each in operands]
    moved = function(*(each.numbers for each in arrays))
    return list(map(arrays[0].moved, moved)) if isinstance(moved, list | tuple) else arrays[0].moved(moved)


@handles(np.broadcast_arrays)
def broadcast_arrays(graph: Graph, *values: Any) -> tuple[Any, ...]:
    shape = np.broadcast_shapes(*map(np.shape, values))
    return tuple(np.broadcast_to(each, shape) for each in values)


@handles(np.full_like)
def full_like(graph: Graph, x: Symbolic, fill_value: Any, dtype: DTypeLike | None = None, *, shape: Any = None) -> Any:
    return filled(graph, x.shape if shape is None else shape, fill_value, x.dtype if dtype is None else dtype)


handles(np.zeros_like)(lambda graph, x, *arguments, **keywords: full_like(graph, x, 0, *arguments, **keywords))
handles(np.ones_like)(lambda graph, x, *arguments, **keywords: full_like(graph, x, 1, *arguments, **keywords))


@handles(np.empty_like)
def empty_like(graph: Graph, x: Symbolic, dtype: DTypeLike | None = None, *, shape: Any = None) -> Symbolic:
    zeros = full_like(graph, x, 0, dtype, shape=shape)
    return Symbolic.variables(graph, zeros.dtype, zeros.shape)


@handles(np.pad)
def pad(graph: Graph, x: Any, pad_width: Any, mode: Any = "constant", *, constant_values: Any = 0) -> Symbolic:
    array, widths = Symbolic.of(graph, x), _real(pad_width)
    if mode == "constant":
        fill = Symbolic.of(graph, constant_values, array.dtype)
        return array.moved(np.pad(array.numbers, widths, constant_values=fill.numbers))
    if mode not in ("edge", "reflect", "symmetric", "wrap"):
        raise CannotFollow(f"pads in the mode {mode}")
    return array.moved(np.pad(array.numbers, widths, mode))


@handles(np.diff)
def diff(graph: Graph, x: Symbolic, *, axis: int = -1) -> Any:
    later, earlier = x.moved(np.delete(x.numbers, 0, axis)), x.moved(np.delete(x.numbers, -1, axis))
    return later != earlier if x.dtype.kind == "b" else later - earlier


@handles(np.ndarray.__getitem__)
def get_item(graph: Graph, x: Symbolic, index: Any) -> Any:
    if isinstance(index, Symbolic) and index.dtype.kind in "iu":
        return take(graph, x, index, 0)
    return x.moved(x.numbers[_real(index)])


@handles(np.ndarray.__setitem__)
def set_item(graph: Graph, x: Symbolic, index: Any, value: Any) -> None:
    values = Symbolic.of(graph, value, x.dtype)
    if isinstance(index, Symbolic) and index.dtype.kind == "b" and index.shape == x.shape and not values.ndim:
        index, values = ..., either(index, values, x)
    x.numbers[_real(index)] = values.numbers


def _chosen(x: Symbolic, index: Symbolic, mode: str, candidate: Callable[[int], Any], count: int) -> Symbolic:
    """`candidate(k)` has the elements' numbers where the index is `k`. An index out of range is undefined."""
    index = index.astype(np.int64)
    if mode == "raise":
        ((index >= -count) & (index < count)).require()
        index = either(index < 0, index + count, index)
    index = index % count if mode == "wrap" else index.clip(0, count - 1)
    if x.size == count and is_integral(x.dtype) and (entries := x.known()) is not None:
        index = index.moved(np.broadcast_arrays(index.numbers, candidate(0))[0])
        bounds, table = (int(entries.min()), int(entries.max())), tuple(map(int, entries.ravel().tolist()))
        return applied("table", x.dtype, index, sort=bounds, parameter=table)
    result = x.moved(candidate(0))
    for position in range(count):
        result = either(index == position, x.moved(candidate(position)), result)
    return result


@handles(np.take)
def take(graph: Graph, x: Any, indices: Any, axis: int | None = None, *, mode: str = "raise") -> Symbolic:
    array, index = Symbolic.of(graph, x), indices.known() if isinstance(indices, Symbolic) else indices
    if index is not None:
        return array.moved(np.take(array.numbers, index, axis, mode=mode))  # type: ignore[call-overload]
    array = array.ravel() if axis is None else array
    along = (axis or 0) % array.ndim
    spread = indices.reshape(indices.shape + (1,) * (array.ndim - 1 - along))
    ones = np.ones((1,) * indices.ndim, int)
    return _chosen(array, spread, mode, lambda k: array.numbers.take(k * ones, along), array.shape[along])


@handles(np.take_along_axis)
def take_along_axis(graph: Graph, x: Any, indices: Any, axis: int = -1) -> Symbolic:
    array, index = Symbolic.of(graph, x), indices.known() if isinstance(indices, Symbolic) else indices
    if index is not None:
        return array.moved(np.take_along_axis(array.numbers, index, axis))
    return _chosen(array, indices, "raise", lambda k: array.numbers.take([k], axis), array.shape[axis])
