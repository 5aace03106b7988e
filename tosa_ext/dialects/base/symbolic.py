"""What following a whole function tells of a value: which unknown sizes are equal, in its shape and its contents."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from xdsl.dialects.builtin import IndexType, IntegerType
from xdsl.ir import Attribute, Region, SSAValue

from tosa_ext.dialects.base.elements import dtype_of
from tosa_ext.dialects.base.info import TensorInfo
from tosa_ext.kernels import Array
from tosa_ext.shapes import Shape, extent, meet, static
from tosa_ext.shapes.symbols import Size, Sizes, SymbolicSize, as_dims, as_sizes

MAX_FOLLOWED = 256
"""A tensor with more elements than this is data, not a list of sizes."""


@dataclass(frozen=True, eq=False, slots=True)
class SymbolicInfo(TensorInfo):
    sizes: Sizes | None = None
    """The shape, with a `SymbolicSize` for each unknown size."""
    terms: tuple[Any, ...] | None = None
    """The flattened contents, if only some are known: each is a number, a `SymbolicSize` or None."""

    @staticmethod
    def of(element: Attribute, dims: Iterable[Size | None] | None) -> SymbolicInfo:
        sizes = None if dims is None else as_sizes(dims)
        return SymbolicInfo(None if sizes is None else as_dims(sizes), element, sizes=sizes)

    def holding(self, terms: Sequence[Any]) -> SymbolicInfo:
        """With these flattened contents."""
        entries = as_dims(terms) if isinstance(self.element, IntegerType | IndexType) else None
        shape = static(self.shape)
        if shape is None or any(term is None or isinstance(term, SymbolicSize) for term in terms):
            return replace(self, entries=entries, terms=tuple(terms))
        return replace(self, entries=entries, value=np.array(terms, dtype_of(self.element)).reshape(shape))


class Analysis(Protocol):
    """A walk over a function that notes what is known of each value."""

    known: dict[SSAValue, TensorInfo]

    def info(self, value: SSAValue) -> TensorInfo: ...

    def visit_region(self, region: Region) -> object:
        """Note what follows from all that is `known` of the region's arguments."""


class FollowsSizes:
    """An op that tells an `Analysis` more than its shape rule can: equal sizes, contents, and what its regions get."""

    def follow(self, analysis: Analysis) -> Sequence[TensorInfo]:
        """What is known of each result."""
        raise NotImplementedError


def symbolic(info: TensorInfo, shape: Shape = None) -> SymbolicInfo:
    """The same with a `SymbolicSize` for each unknown size, and with what `shape` adds to it."""
    met = meet(shape, info.shape, "the declared and inferred shapes")
    if isinstance(info, SymbolicInfo) and met == info.shape:
        return info
    own = sizes_of(info)
    dims: Iterable[Size | None] | None = met
    if met is not None and own is not None:
        dims = [old if new is None else new for old, new in zip(own, met, strict=True)]
    return replace(SymbolicInfo.of(info.element, dims), value=info.value, entries=info.entries)


def with_entries(info: TensorInfo, entries: Sequence[Size | None] | None) -> TensorInfo:
    """With the contents that an op's `infer_entries` gave."""
    return info if entries is None else replace(symbolic(info), entries=as_dims(entries), terms=tuple(entries))


def sizes_of(info: TensorInfo) -> Sizes | None:
    if isinstance(info, SymbolicInfo):
        return info.sizes
    return None if info.shape is None else as_sizes(info.shape)


def own_axes(tensor: TensorInfo, sizes: TensorInfo) -> list[int]:
    """The positions in a list of sizes that hold the tensor's unknown size on the same axis."""
    terms = terms_of(sizes)
    pairs = zip(sizes_of(tensor) or (), () if terms is None else terms.flat, strict=False)
    return [axis for axis, (size, term) in enumerate(pairs) if isinstance(size, SymbolicSize) and size == term]


def is_small(info: TensorInfo) -> bool:
    return static(info.shape) is not None and extent(info.shape) <= MAX_FOLLOWED


def terms_of(info: TensorInfo) -> Array | None:
    """A small tensor's contents as an array of objects: numbers, `SymbolicSize` sizes, and None where unknown."""
    if (shape := static(info.shape)) is None or not is_small(info):
        return None
    if info.value is not None:
        return np.array(info.value.tolist(), object).reshape(shape)
    terms = (info.terms if isinstance(info, SymbolicInfo) else None) or info.entries
    return np.full(shape, None) if terms is None else np.array(terms, object).reshape(shape)
