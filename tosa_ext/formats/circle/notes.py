"""What a file holds and the ops' meaning does not need, kept in attributes so that the file can be written again.

Notes are plain text in the end, and a user may edit them, so each is checked when it is read.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike
from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    DictionaryAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    f32,
    i1,
    i32,
    i64,
)
from xdsl.ir import Attribute

from tosa_ext import limits
from tosa_ext.dialects.base import DenseAttr
from tosa_ext.errors import Error
from tosa_ext.kernels import Array
from tosa_ext.shapes import extent

AttributeT = TypeVar("AttributeT", bound=Attribute)


def as_attribute(value: Any) -> Attribute:
    """A tuple is a short list of integers, such as a shape."""
    match value:
        case Attribute():
            return value
        case str():
            return StringAttr(value)
        case float():
            return FloatAttr(value, f32)
        case int():
            return IntegerAttr(int(value), i1 if isinstance(value, bool) else i64)
        case tuple():
            return DenseArrayBase.from_list(i32, value)
        case list():
            return ArrayAttr([as_attribute(each) for each in value])
        case dict():
            return DictionaryAttr(as_attributes(value))
        case bytes() | memoryview():
            return DenseAttr.of(np.frombuffer(value, np.uint8))
    return DenseAttr.of(value)


def as_attributes(values: Mapping[str, Any]) -> dict[str, Attribute]:
    """Without the entries that are None."""
    return {key: as_attribute(value) for key, value in values.items() if value is not None}


def text_or_bytes(data: bytes | memoryview) -> str | bytes:
    """Text for what reads as text, such as a version number that is padded with zeros."""
    data = bytes(data)
    return data.decode() if data.isascii() and data.rstrip(b"\0").decode().isprintable() else data


@dataclass(frozen=True)
class Notes:
    """A dictionary of attributes. Each method gives None, or an empty list, for a key that is absent."""

    entries: Mapping[str, Attribute]

    def get(self, key: str, kind: type[AttributeT], expected: str) -> AttributeT | None:
        found = self.entries.get(key)
        if found is None or isinstance(found, kind):
            return found
        raise self._wrong(key, expected)

    def text(self, key: str) -> str | None:
        found = self.get(key, StringAttr, "a string")
        return None if found is None else found.data

    def integer(self, key: str) -> int | None:
        found = self.get(key, IntegerAttr, "an integer")
        if found is not None and not -(2**31) <= found.value.data < 2**31:
            raise self._wrong(key, "an integer of 32 bits")
        return None if found is None else int(found.value.data)

    def numbers(self, key: str, dtype: DTypeLike) -> Array | None:
        """A vector, of which a lone number is the short form."""
        match self.entries.get(key):
            case None:
                return None
            case FloatAttr() | IntegerAttr() as number:
                found = np.array([number.value.data])
            case DenseArrayBase() as listed:
                found = np.array(listed.get_values())
            case DenseAttr() as dense:
                limits.TENSOR_BYTES.check(extent(dense.type.get_shape()) * np.dtype(dtype).itemsize)
                found = dense.array().reshape(-1)
            case _:
                raise self._wrong(key, "a list of numbers")
        with np.errstate(all="ignore"):
            held = found.astype(dtype)
        if held.dtype.kind != "f" and not np.array_equal(held, found):
            raise self._wrong(key, f"a list of {held.dtype}")
        return held

    def data(self, key: str) -> bytes | None:
        if isinstance(found := self.entries.get(key), StringAttr):
            return found.data.encode()
        vector = self.numbers(key, np.uint8)
        return None if vector is None else vector.tobytes()

    def inner(self, key: str) -> "Notes":
        found = self.get(key, DictionaryAttr, "a dictionary")
        return Notes({} if found is None else found.data)

    def items(self, key: str, kind: type[AttributeT], expected: str) -> list[AttributeT]:
        found = self.get(key, ArrayAttr, f"a list of {expected}")
        items = [] if found is None else list(found.data)
        if not all(isinstance(each, kind) for each in items):
            raise self._wrong(key, f"a list of {expected}")
        return cast(list[AttributeT], items)

    def listed(self, key: str, count: int | None = None) -> "list[Notes]":
        """With `count`, exactly so many: notes on another number of things were made for another op."""
        found = [Notes(each.data) for each in self.items(key, DictionaryAttr, "dictionaries")]
        return found if count in (None, len(found)) else [NO_NOTES] * (count or 0)

    def _wrong(self, key: str, expected: str) -> Error:
        return Error(f"the attribute '{key}' must be {expected}, got {str(self.entries[key])[:80]}")


NO_NOTES = Notes({})
