"""Element types, and the numpy types that hold them."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from xdsl.dialects import builtin
from xdsl.dialects.builtin import IndexType, IntegerType, Signedness
from xdsl.ir import Attribute

from tosa_ext.dialects.base.identity_cache import cached_by_identity
from tosa_ext.errors import Error
from tosa_ext.kernels import Array

_FLOATS: dict[Attribute, str] = {builtin.f16: "float16", builtin.f32: "float32", builtin.f64: "float64"}
_SIGNLESS = {8: builtin.i8, 16: builtin.i16, 32: builtin.i32, 64: builtin.i64}
_ML_FLOATS: dict[Attribute, str] = {
    builtin.bf16: "bfloat16",
    builtin.f8E4M3FN: "float8_e4m3fn",
    builtin.f8E5M2: "float8_e5m2",
    builtin.f8E8M0FNU: "float8_e8m0fnu",
    builtin.f6E2M3FN: "float6_e2m3fn",
    builtin.f6E3M2FN: "float6_e3m2fn",
    builtin.f4E2M1FN: "float4_e2m1fn",
}


class WrapsStorage:
    """An element type that gives a meaning to stored integers, as a quantized type does."""

    def storage_type(self) -> IntegerType:
        raise NotImplementedError


class HasDtype:
    """An element type whose values are those of a numpy type, such as one of `ml_dtypes`."""

    def dtype(self) -> DTypeLike:
        raise NotImplementedError

    def nearest(self, array: Array) -> Array:
        """For a type that holds only some of the arrays of its dtype: the array, or else one near it that is held."""
        return array

    def literal_type(self) -> Attribute | None:
        """The builtin type of the numbers in LLVM's `dense<TYPE : [1 : i8, ...]>`, if its constants are so written."""
        return None


def nearest_held(array: Array, element: Attribute) -> Array:
    return element.nearest(array) if isinstance(element, HasDtype) else array


def literal_type_of(element: Attribute) -> Attribute | None:
    return element.literal_type() if isinstance(element, HasDtype) else None


def storage_of(element: Attribute) -> Attribute:
    return element.storage_type() if isinstance(element, WrapsStorage) else element


def dtype_of(element: Attribute) -> np.dtype[Any]:
    """The narrowest numpy type that holds the element: i1 is bool, i4 is int8, i48 and index are int64."""
    return _stored_dtype(storage_of(element))


@cached_by_identity
@lru_cache(maxsize=256)
def _stored_dtype(stored: Attribute) -> np.dtype[Any]:
    if isinstance(stored, HasDtype):
        return np.dtype(stored.dtype())
    if isinstance(stored, IndexType):
        return np.dtype(np.int64)
    if stored == builtin.i1:
        return np.dtype(np.bool_)
    if isinstance(stored, IntegerType) and 0 < stored.width.data <= 64:
        bits = next(bits for bits in (8, 16, 32, 64) if bits >= stored.width.data)
        return np.dtype(f"uint{bits}" if stored.signedness.data == Signedness.UNSIGNED else f"int{bits}")
    if stored == builtin.ComplexType(builtin.f32):
        return np.dtype(np.complex64)
    if stored in _FLOATS:
        return np.dtype(_FLOATS[stored])
    if stored in _ML_FLOATS:
        import ml_dtypes

        scalar: type[np.generic] = getattr(ml_dtypes, _ML_FLOATS[stored])
        return np.dtype(scalar)
    raise Error(f"element type {stored} is not supported")


def integer_range(element: Attribute) -> tuple[int, int]:
    """The least and the greatest value that an integer, boolean or quantized element can store."""
    dtype, stored = dtype_of(element), storage_of(element)
    bits = stored.width.data if isinstance(stored, IntegerType) else 1 if dtype.kind == "b" else 8 * dtype.itemsize
    low = -(1 << (bits - 1)) if dtype.kind == "i" else 0
    return low, low + (1 << bits) - 1


def range_if_integer(element: Attribute) -> tuple[int, int] | None:
    """The `integer_range` of any element type; None for a float."""
    return integer_range(element) if dtype_of(element).kind in "biu" else None


def element_of(dtype: DTypeLike) -> Attribute:
    """The element type as wide as a numpy type; signed integers become signless ones."""
    return _element_of(np.dtype(dtype))


@lru_cache(maxsize=256)
def _element_of(dtype: np.dtype[Any]) -> Attribute:
    if dtype.kind == "b":
        return builtin.i1
    if dtype == np.complex64:
        return builtin.ComplexType(builtin.f32)
    if dtype.kind in "iu":
        bits = 8 * dtype.itemsize
        return IntegerType(bits, Signedness.UNSIGNED) if dtype.kind == "u" else _SIGNLESS[bits]
    for element, name in (_FLOATS | _ML_FLOATS).items():
        if name == dtype.name:
            return element
    raise Error(f"numpy type {dtype} has no element type")
