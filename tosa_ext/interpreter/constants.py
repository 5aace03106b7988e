"""The arrays that are the same objects in every run. They are read-only, so a prepared step may build on them."""

from collections.abc import Sequence
from typing import Any

from xdsl.ir import Operation

from tosa_ext.dialects.base import ConstantOp

_KEPT_BYTES = 4 << 20
"""Of the results that are computed from constants alone, such as widened f16 weights, an executor keeps this much."""


class Constants:
    def __init__(self) -> None:
        self.by_id: dict[int, Any] = {id(None): None}
        """An absent operand, which is None, counts as one."""
        self.room = _KEPT_BYTES

    def add(self, array: Any) -> Any:
        """A read-only view that stands for the array from now on."""
        if array is not None:
            array = array.view()
            array.setflags(False)
            self.by_id[id(array)] = array
        return array

    def kept(self, op: Operation, results: Sequence[Any]) -> list[Any] | None:
        """The results as constants, or None if there is no room. A constant op's take none: the module holds them."""
        size = 0 if isinstance(op, ConstantOp) else sum([array.nbytes for array in results if array is not None])
        if size > self.room:
            return None
        self.room -= size
        return list(map(self.add, results))
