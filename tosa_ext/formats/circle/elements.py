"""The schema's types of element, and how a buffer holds them."""

import math
from collections.abc import Mapping

import numpy as np
from xdsl.dialects import builtin
from xdsl.dialects.builtin import IntegerType, Signedness, StringAttr
from xdsl.ir import Attribute

from tosa_ext import limits
from tosa_ext.dialects.base import DenseAttr, dtype_of, element_of, storage_of
from tosa_ext.dialects.circle import OpaqueType, ResourceType
from tosa_ext.errors import Error
from tosa_ext.kernels import Array
from tosa_ext.shapes import extent, format_shape

_NUMPY_NAMES = "BOOL FLOAT16 FLOAT32 FLOAT64 INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64"
_ELEMENTS: Mapping[str, Attribute] = {
    **{name: element_of(name.lower()) for name in _NUMPY_NAMES.split()},
    "BFLOAT16": builtin.bf16,
    "COMPLEX64": builtin.ComplexType(builtin.f32),
    "INT2": IntegerType(2),
    "INT4": IntegerType(4),
    "UINT4": IntegerType(4, Signedness.UNSIGNED),
    "RESOURCE": ResourceType(),
}
_NAMES = {element: name for name, element in _ELEMENTS.items()}


def element_named(name: str) -> Attribute:
    return _ELEMENTS.get(name) or OpaqueType(StringAttr(name))


def type_name(element: Attribute) -> str:
    """The schema's name for what the elements are stored as."""
    if isinstance(element, OpaqueType):
        return element.schema_name.data
    if (name := _NAMES.get(element) or _NAMES.get(storage_of(element))) is None:
        raise Error(f"the format has no elements of type {storage_of(element)}")
    return name


def has_readable_values(element: Attribute) -> bool:
    """Other constants are kept as their bytes."""
    return not isinstance(element, OpaqueType | ResourceType | builtin.ComplexType)


def _per_byte(stored: Attribute) -> int:
    return 8 // stored.bitwidth if isinstance(stored, IntegerType) and stored.bitwidth in (2, 4) else 1


def byte_count(stored: Attribute, count: int) -> int:
    return -(-count // _per_byte(stored)) * dtype_of(stored).itemsize


def unpacked(contents: memoryview, stored: Attribute, shape: tuple[int, ...]) -> DenseAttr:
    count, dtype, per_byte = math.prod(shape), dtype_of(stored), _per_byte(stored)
    if contents.nbytes != byte_count(stored, count) or min(shape, default=0) < 0:
        raise Error(f"a buffer of {contents.nbytes} bytes does not fit {stored} of shape {format_shape(shape)}")
    limits.TENSOR_BYTES.check(extent(shape) * dtype.itemsize)
    flat = np.frombuffer(contents, np.uint8 if dtype == np.bool_ else dtype)
    if per_byte > 1:
        # The low bits of a byte come first; shifting right extends the sign.
        spare = 8 - 8 // per_byte
        flat = np.stack([flat << left >> spare for left in range(spare, -1, spare - 8)], axis=1).ravel()[:count]
    return DenseAttr.of(flat.reshape(shape), stored)


def packed(values: Array, stored: Attribute) -> bytes:
    limits.TENSOR_BYTES.check(values.nbytes)
    if (per_byte := _per_byte(stored)) == 1:
        return values.tobytes()
    bits, flat = 8 // per_byte, np.ravel(values).view(np.uint8)
    groups = np.pad(flat & (2**bits - 1), (0, -flat.size % per_byte)).reshape(-1, per_byte)
    return bytes(np.bitwise_or.reduce(groups << np.arange(0, 8, bits, dtype=np.uint8), axis=1).tobytes())
