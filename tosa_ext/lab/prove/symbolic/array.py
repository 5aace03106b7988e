"""The symbolic array. numpy hands it every ufunc and function that it is an argument of."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partialmethod
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike
from xdsl.ir import Operation

from tosa_ext.errors import require
from tosa_ext.interpreter.meanings import meaning_of
from tosa_ext.kernels import Array
from tosa_ext.lab.prove.bounds import Range, range_of
from tosa_ext.lab.prove.symbolic.catching import may_be_caught
from tosa_ext.lab.prove.symbolic.graph import Graph, Sort, check_size
from tosa_ext.lab.prove.verdict import Undecided

HANDLERS: dict[Any, Callable[..., Any]] = {}
"""The symbolic version of each numpy function. It takes the graph, and then the function's arguments."""


_MOVING_METHODS = ("copy", "diagonal", "flatten", "ravel", "repeat", "reshape", "squeeze", "swapaxes", "transpose")
_REDUCING_METHODS = ("all", "any", "argmax", "argmin", "cumsum", "max", "mean", "min", "prod", "sum")
_FUNCTION_METHODS = (*_REDUCING_METHODS, "clip", "dot", "round", "take")


class CannotFollow(Undecided):
    """Code did something to a symbolic array that has no symbolic counterpart."""


def handles(*functions: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(handler: Callable[..., Any]) -> Callable[..., Any]:
        HANDLERS.update(dict.fromkeys(functions, handler))
        return handler

    return register


def is_integral(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biu"


def sort_of(dtype: np.dtype[Any]) -> Sort:
    if is_integral(dtype):
        return range_of(dtype)
    if dtype.name not in ("float16", "float32", "float64", "bfloat16", "float8_e4m3fn", "float8_e5m2"):
        raise CannotFollow(f"computes with {dtype}")
    return dtype


class Symbolic(NDArrayOperatorsMixin):
    conjuncts: Symbolic | None = None
    """If this is `x.all()`, then `x`. Requiring its elements one by one keeps each proof small."""

    def __init__(self, graph: Graph, dtype: DTypeLike, numbers: Array) -> None:
        self.graph, self.dtype, self.numbers = graph, np.dtype(dtype), np.asarray(numbers)

    @staticmethod
    def variables(graph: Graph, dtype: DTypeLike, shape: tuple[int, ...], bounds: Range | None = None) -> Symbolic:
        return Symbolic(graph, dtype, graph.add("variable", bounds or sort_of(np.dtype(dtype)), shape))

    @staticmethod
    def of(graph: Graph, value: Any, dtype: DTypeLike | None = None) -> Symbolic:
        """A symbolic array, a real one or a Python number, cast to `dtype` if that is given."""
        if isinstance(value, Symbolic):
            return value if dtype is None else value.astype(dtype, copy=False)
        array = np.asarray(value, dtype)
        sort = sort_of(array.dtype)
        check_size(array.size)
        if is_integral(array.dtype) and array.size:
            sort = int(array.min()), int(array.max())
        return Symbolic(graph, array.dtype, graph.add("constant", sort, array.shape, parameter=array.flatten()))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.numbers.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def T(self) -> Symbolic:
        return self.moved(self.numbers.T)

    @property
    def bounds(self) -> Range:
        """The least and the greatest value that an element of an integer array can have."""
        return self.graph.bounds(self.numbers)

    def moved(self, numbers: Any) -> Symbolic:
        """An array of the same type with these elements. A scalar is read-only, as numpy's are."""
        result = Symbolic(self.graph, self.dtype, numbers)
        return result if isinstance(numbers, np.ndarray) else result.read_only()

    def read_only(self) -> Symbolic:
        view = self.numbers.view()
        view.flags.writeable = False
        return Symbolic(self.graph, self.dtype, view)

    def known(self) -> Array | None:
        """The values, if all are constants."""
        return self.graph.constants(self.numbers, self.dtype)

    def _values(self, attempt: str) -> Array:
        if (values := self.known()) is None:
            raise CannotFollow(attempt)
        return values

    def require(self) -> None:
        """Record that the op is undefined unless all elements are true."""
        if may_be_caught():
            raise CannotFollow("may catch an error that depends on unknown values; choose with np.where instead")
        self.graph.required.append(self.astype(bool))

    def __bool__(self) -> bool:
        if sys._getframe(1).f_code is require.__code__ and self.size == 1:
            (self if self.conjuncts is None else self.conjuncts).require()
            return True
        return bool(self._values("branches on a value"))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        values = np.asarray(self._values("needs a real array, as np.asarray does, where the values are unknown"), dtype)
        values.flags.writeable = False  # What is written to this copy would be lost.
        return values

    def item(self, *index: Any) -> Any:
        return self._values("needs a Python number where the value is unknown").item(*index)

    def tolist(self) -> Any:
        return self._values("needs Python numbers where the values are unknown").tolist()

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __index__(self) -> int:
        return int(self._values("needs an index where the value is unknown").__index__())

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[Symbolic]:
        return map(self.moved, self.numbers)

    def __repr__(self) -> str:
        return f"<unknown {self.dtype} of shape {self.shape}>"

    def __format__(self, format_spec: str) -> str:
        return repr(self)

    def _handled(self, function: Any, *arguments: Any, **keywords: Any) -> Any:
        if function not in HANDLERS:
            raise CannotFollow(f"calls {function.__name__}, which has no symbolic counterpart")
        return HANDLERS[function](self.graph, *arguments, **keywords)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        return self._handled(getattr(np.ufunc, method), ufunc, *inputs, **keywords)

    def __array_function__(self, function: Any, types: Any, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
        return self._handled(function, *arguments, **keywords)

    def _method(self, function: Any, *arguments: Any, **keywords: Any) -> Any:
        return self._handled(function, self, *arguments, **keywords)

    def _move(self, name: str, *arguments: Any, **keywords: Any) -> Symbolic:
        if {"A", "K"} & {each for each in (*arguments, *keywords.values()) if isinstance(each, str)}:
            raise CannotFollow("depends on how an array lies in memory")
        return self.moved(getattr(self.numbers, name)(*arguments, **keywords))

    __getitem__ = partialmethod(_method, np.ndarray.__getitem__)
    __setitem__ = partialmethod(_method, np.ndarray.__setitem__)
    astype = partialmethod(_method, np.astype)
    view = partialmethod(_method, np.ndarray.view)

    def __getattr__(self, name: str) -> Any:
        if name in _MOVING_METHODS:
            return lambda *arguments, **keywords: self._move(name, *arguments, **keywords)
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        if name in _FUNCTION_METHODS:
            return lambda *arguments, **keywords: self._method(getattr(np, name), *arguments, **keywords)
        raise CannotFollow(f"uses .{name} of an array, which has no symbolic counterpart")

    def run_builtin(self, op: Operation, operands: Sequence[Any]) -> Any:
        """Run a built-in op symbolically. `builtin_kernel` calls this when it is given a symbolic array."""
        if (function := meaning_of(op)) is None:
            raise CannotFollow(f"calls the built-in kernel of '{op.name}', which has no meaning on these types")
        return function(op, *operands)


class LazySymbolic(Symbolic):
    """Whole numbers that are computed only if more than their range is asked for."""

    def __init__(self, like: Symbolic, shape: tuple[int, ...], bounds: Range, compute: Callable[[], Symbolic]) -> None:
        self.graph, self.dtype = like.graph, like.dtype
        self._shape, self._bounds, self._compute = shape, bounds, compute

    @cached_property
    def numbers(self) -> Array:  # type: ignore[override]
        return self._compute().numbers

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def bounds(self) -> Range:
        return super().bounds if "numbers" in vars(self) else self._bounds
