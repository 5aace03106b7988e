"""The shape rule around a kernel: it checks the operands before, and the results after."""

from collections.abc import Sequence
from typing import Any, TypeGuard

import numpy as np
from xdsl.dialects import builtin
from xdsl.ir import Attribute, Operation, SSAValue

from tosa_ext import limits
from tosa_ext.dialects.base import (
    ConstantOp,
    HasDtype,
    TensorInfo,
    TensorLikeType,
    TensorOp,
    WrapsStorage,
    dtype_of,
    storage_of,
)
from tosa_ext.errors import Error
from tosa_ext.kernels import ArrayType
from tosa_ext.shapes import Dims, Shape, compatible, extent, format_shape, static

_SCALARS = builtin.IntegerType, builtin.IndexType, builtin.AnyFloat, WrapsStorage, HasDtype
_KNOWN_TO_RULES = builtin.TensorType, TensorLikeType, builtin.UnrankedTensorType, *_SCALARS
"""The types whose values a shape rule sees as arrays."""
_IMMUTABLE = *_KNOWN_TO_RULES, builtin.VectorType


def array_info(type: Attribute) -> TensorInfo | None:
    """The shape and element type of this type's values; None if they are no arrays, and so pass unchecked."""
    if isinstance(type, _KNOWN_TO_RULES):
        return TensorInfo.of_type(type)
    if isinstance(type, builtin.VectorType | builtin.MemRefType):
        return TensorInfo(tuple(None if size < 0 else size for size in type.get_shape()), type.element_type)
    return TensorInfo(None, type.element_type) if isinstance(type, builtin.UnrankedMemRefType) else None


def is_immutable(type: Attribute) -> bool:
    """Whether the type's values are arrays that no op writes to."""
    return isinstance(type, _IMMUTABLE)


class _WatchedInfo(TensorInfo):
    """Notes whether a shape rule reads the contents."""

    __slots__ = ("_array", "was_read")
    # One is made for each operand, and a frozen one takes three times as long.
    __setattr__, __delattr__ = object.__setattr__, object.__delattr__

    def __init__(self, shape: Shape, element: Attribute, value: Any = None, entries: Dims | None = None) -> None:
        self.shape, self.element, self.entries = shape, element, entries  # type: ignore[misc]
        self._array, self.was_read = value, False

    @property
    def value(self) -> Any:
        self.was_read = True
        return self._array


class ExpectedResults:
    """What an op must compute from some operands. Making it raises `Error` if the shape rule refuses them."""

    __slots__ = ("_dtype", "_infos", "_results", "_shape", "contents_read")

    def __init__(self, op: Operation, operands: Sequence[Any]) -> None:
        self._results = op.results
        self._infos = infos = [array_info(result.type) for result in op.results]
        self.contents_read: list[int] = []
        """The positions of the operands whose contents the rule looked at, beyond their shapes."""
        if isinstance(op, TensorOp) and (operands or not is_constant_of_its_type(op)):
            given = list(map(_operand_info, op.operands, operands))
            for index, inferred in enumerate(op.inferred(given)):
                # The inferred one itself may be an operand's info, whose contents must not be kept alive.
                if (declared := infos[index]) is not None and declared.shape != inferred.shape:
                    infos[index] = TensorInfo(inferred.shape, inferred.element)
            for position, info in enumerate(given):
                if type(info) is _WatchedInfo and info.was_read:
                    self.contents_read.append(position)
        # What a lone result is known to pass the checks with.
        self._shape: Shape = None
        self._dtype: Any = None
        for info in infos:
            if info is not None:
                dtype = dtype_of(info.element)
                limits.RANK.check(len(info.shape or ()))
                limits.TENSOR_BYTES.check(extent(info.shape) * dtype.itemsize)
                if len(infos) == 1:
                    self._shape, self._dtype = info.shape, dtype

    def lone_type(self) -> ArrayType | None:
        """That of the result, if there is just one and all of its shape is known."""
        shape = static(self._shape)
        return None if shape is None else ArrayType(shape, self._dtype)

    def checked(self, returned: Any) -> list[Any]:
        """The results, from what the kernel returned."""
        if type(returned) is np.ndarray and returned.shape == self._shape and returned.dtype == self._dtype:
            return [returned]
        infos = self._infos
        if len(infos) == 1 and infos[0] is None:
            return [returned]
        values = returned if isinstance(returned, list | tuple) else [] if returned is None else [returned]
        if len(values) != len(infos):
            raise Error(f"kernel returned {len(values)} results, not {len(infos)}")
        results = list(map(_checked_result, self._results, infos, values))
        if type(returned) is np.ndarray:
            self._shape, self._dtype = returned.shape, returned.dtype
        return results


def declared_type(value: SSAValue) -> ArrayType | None:
    """None unless the value's type is that of an array, and states all of its shape."""
    info = array_info(value.type)
    shape = None if info is None else static(info.shape)
    return None if info is None or shape is None else ArrayType(shape, dtype_of(info.element))


def is_constant_of_its_type(op: Operation) -> TypeGuard[ConstantOp]:
    """Whether the op holds just what its type says, so that its rule has nothing to add. Half a model's ops do."""
    if not isinstance(op, ConstantOp) or type(op).infer is not ConstantOp.infer:
        return False
    held, declared = op.dense().type, op.results[0].type
    if held is declared:
        return True
    if not isinstance(declared, builtin.TensorType):
        return False
    stored = storage_of(declared.element_type)
    same_element = held.element_type is stored or held.element_type == stored
    return same_element and TensorInfo.of_type(held).shape == TensorInfo.of_type(declared).shape


def _operand_info(operand: SSAValue, value: Any) -> TensorInfo | None:
    info = TensorInfo.of_type(type := operand.type)
    if isinstance(type, _KNOWN_TO_RULES):
        return _WatchedInfo(value.shape, info.element, None if value.__class__ is ArrayType else value)
    return None if isinstance(type, builtin.NoneType) else info


def _checked_result(result: SSAValue, info: TensorInfo | None, value: Any) -> Any:
    if info is None:
        return value
    array, dtype = np.asarray(value), dtype_of(info.element)
    if array.dtype != dtype or not compatible(array.shape, info.shape):
        raise Error(
            f"kernel returned {array.dtype} of shape {format_shape(array.shape)}, "
            f"but the shape rule gives {dtype} of shape {format_shape(info.shape)}"
        )
    if not compatible(array.shape, (array_info(result.type) or info).shape):
        raise Error(f"computed shape {format_shape(array.shape)}, but its result type is {result.type}")
    return array


def checked_argument(type: Attribute, value: Any) -> Any:
    """A value that a call or a kernel passes to a block's argument of this type."""
    if (info := array_info(type)) is None:
        return value
    array = np.asarray(value)
    if not compatible(info.shape, array.shape):
        raise Error(f"passes shape {format_shape(array.shape)} to an argument of type {type}")
    if array.dtype != dtype_of(info.element):
        raise Error(f"passes {array.dtype} to an argument of type {type}")
    return array
