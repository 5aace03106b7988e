"""The shape rule around a kernel: it checks the operands before, and the results after."""

from collections.abc import Container, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import NoneType
from xdsl.ir import Operation, SSAValue

from tosa_ext import limits
from tosa_ext.dialects.base import TensorInfo, TensorOp, dtype_of
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.shapes import compatible, extent, format_shape, static

_SHORT_LIST = 64


class _Watched(TensorInfo):
    """Notes whether a shape rule reads the contents."""

    was_read = False

    def __getattribute__(self, name: str) -> Any:
        if name == "value":
            object.__setattr__(self, "was_read", True)
        return object.__getattribute__(self, name)


class Verdict:
    """The shape rule's answer for some operands. It holds for any others in which the rule would see the same."""

    def __init__(self, op: Operation, operands: Sequence[Any], constants: Container[int] = ()) -> None:
        """`constants` are the positions of the operands that are the same every time."""
        declared = [TensorInfo.of_type(value.type) for value in op.operands]
        infos = [
            None if array is None else _Watched(array.shape, info.element, array)
            for info, array in zip(declared, operands, strict=True)
        ]
        self._op = op
        self._expected = _expected_results(op, infos)
        self._read = [at for at, info in enumerate(infos) if info and info.was_read and at not in constants]
        self.is_final = not self._read and all(static(info.shape) is not None for info in declared)
        """Whether it holds for all operands that the op can get."""
        self._seen = None if self.is_final else self._view(operands)
        self._accepted: object = None

    def _view(self, operands: Sequence[Any]) -> list[object] | None:
        """What the rule sees of the operands; None if that is too much to keep."""
        seen: list[object] = [None if array is None else array.shape for array in operands]
        for position in self._read:
            if operands[position].size > _SHORT_LIST:
                return None
            seen.append(operands[position].tobytes())
        return seen

    def holds_for(self, operands: Sequence[Any]) -> bool:
        return self._seen is not None and self._seen == self._view(operands)

    def checked(self, returned: Any) -> list[Any]:
        """The results, from what the kernel returned."""
        form = (returned.dtype, returned.shape) if type(returned) is np.ndarray else None
        if form and form == self._accepted:
            return [returned]
        expected = self._expected
        values = returned if isinstance(returned, list | tuple) else [returned] if expected else []
        require(len(values) == len(expected), f"kernel returned {len(values)} results, not {len(expected)}")
        results = list(map(_checked_result, self._op.results, expected, values))
        self._accepted = form if expected else None
        return results


def _expected_results(op: Operation, operands: Sequence[TensorInfo | None]) -> list[TensorInfo]:
    if not isinstance(op, TensorOp):
        return [TensorInfo.of_type(type) for type in op.result_types]
    # A rule may return an operand's info, whose contents must not be kept alive.
    expected = [info.with_shape(info.shape) for info in op.inferred(operands)]
    for info in expected:
        if not isinstance(info.element, NoneType):
            limits.RANK.check(info.rank or 0)
            limits.TENSOR_BYTES.check(extent(info.shape) * dtype_of(info.element).itemsize)
    return expected


def _checked_result(result: SSAValue, info: TensorInfo, value: Any) -> Array | None:
    if isinstance(info.element, NoneType):
        return None
    array, dtype = np.asarray(value), dtype_of(info.element)
    if array.dtype != dtype or not compatible(array.shape, info.shape):
        raise Error(
            f"kernel returned {array.dtype} of shape {format_shape(array.shape)}, "
            f"but the shape rule gives {dtype} of shape {format_shape(info.shape)}"
        )
    if not compatible(array.shape, TensorInfo.of_type(result.type).shape):
        raise Error(f"computed shape {format_shape(array.shape)}, but its result type is {result.type}")
    return array
