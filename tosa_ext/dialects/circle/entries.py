"""Shape arithmetic: following the contents of small integer tensors, of which some may be unknown."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from tosa_ext.dialects.base import TensorInfo, dtype_of
from tosa_ext.dialects.base.symbolic import MAX_FOLLOWED, terms_of
from tosa_ext.dialects.circle.base import INDEX, CopyingOp, kind_of
from tosa_ext.kernels import Array
from tosa_ext.shapes import Dims, element_count, static
from tosa_ext.shapes.symbols import Size


def is_followed(info: TensorInfo) -> bool:
    count = element_count(info.shape)
    return count is not None and count <= MAX_FOLLOWED and kind_of(info.element) in INDEX


def entries_of(info: TensorInfo) -> Array | None:
    """The contents as an array of Python integers, with None where unknown."""
    shape = static(info.shape)
    if shape is None or not is_followed(info):
        return None
    known = info.partial_ints()
    return np.full(shape, None) if known is None else np.array(known, object).reshape(shape)


def flattened(results: Any, like: TensorInfo) -> Dims:
    """The entries of one result or a list of them. One that overflows the type of `like` becomes unknown."""
    bounds = np.iinfo(dtype_of(like.element))
    arrays = results if isinstance(results, list) else [results]
    entries = (entry for array in arrays for entry in np.asarray(array, object).ravel().tolist())
    return tuple(entry if entry is not None and bounds.min <= entry <= bounds.max else None for entry in entries)


class MoveOp(CopyingOp):
    """An op that only rearranges elements, so that one function serves running, shape arithmetic and folding."""

    DATA: ClassVar[slice] = slice(1)
    """The operands whose elements are moved; the others say where to."""

    def move(self, *operands: Any, **_: Any) -> Array | list[Array]:
        raise NotImplementedError

    def moved(self, operands: Sequence[Array | None]) -> list[Array]:
        """An array for each result."""
        results = self.move(*operands)
        return [np.asarray(array) for array in (results if isinstance(results, list) else [results])]

    def is_data(self, position: int) -> bool:
        return position in range(len(self.operands))[self.DATA]

    def infer_entries(self, *operands: TensorInfo | None) -> Sequence[Size | None] | None:
        if not self.moves_data() or not all(map(is_followed, self.inferred(operands))):
            return None
        arrays: list[Array | None] = []
        for position, operand in enumerate(operands):
            is_data = self.is_data(position)
            array = None if operand is None else terms_of(operand) if is_data else entries_of(operand)
            if operand is not None and (array is None or (not is_data and None in array.ravel().tolist())):
                return None
            arrays.append(array if array is None or is_data else array.astype(np.int64))
        return tuple(entry for array in self.moved(arrays) for entry in array.ravel().tolist())

    def result_shape(self, *operands: Array | None) -> Sequence[int]:
        """What the shape rule gives for these arrays."""
        infos = [
            None if array is None else TensorInfo(array.shape, TensorInfo.of_type(value.type).element, array)
            for value, array in zip(self.operands, operands, strict=False)
        ]
        shape = static(self.inferred(infos)[0].shape)
        assert shape is not None
        return shape
