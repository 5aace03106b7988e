"""Element types and constant data, as a `.tosa` file holds them."""

import math

import numpy as np
from xdsl.ir import Attribute

from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.base.dense import stored_size, unpack
from tosa_ext.dialects.base.literals import width_of
from tosa_ext.errors import Error, require
from tosa_ext.formats.tosa.schema import ELEMENTS
from tosa_ext.kernels import Array

_NUMBERS = {element: number for number, element in ELEMENTS.items()}


def element_numbered(number: int) -> Attribute:
    require(number in ELEMENTS, f"element type number {number} is not supported")
    return ELEMENTS[number]


def number_of(element: Attribute) -> int:
    require(element in _NUMBERS, f"a .tosa file has no element type {element}")
    return _NUMBERS[element]


def from_bytes(data: bytes | memoryview, element: Attribute, count: int) -> Array:
    """Writers pad the data, and ExecuTorch leaves more than that. Of two i4 in a byte, the low half is the first."""
    in_halves = width_of(element) == 4
    size = math.ceil(count / 2) if in_halves else count * stored_size(element)
    if len(data) < size:
        raise Error(f"{count} elements of {element} need {size} bytes of data, but there are {len(data)}")
    stored = np.frombuffer(data[:size], np.uint8)
    if in_halves:
        stored = np.stack([stored & 15, stored >> 4], axis=1).ravel()[:count]
    return stored != 0 if width_of(element) == 1 else unpack(stored.data, element)


def to_bytes(array: Array, element: Attribute) -> bytes:
    flat = np.ascontiguousarray(array, dtype_of(element)).reshape(-1)
    stored = flat.view(np.uint8).reshape(flat.size, flat.itemsize)[:, : stored_size(element)].ravel()
    if width_of(element) == 4:
        halves = np.pad(stored & 15, (0, stored.size % 2))
        stored = halves[::2] | halves[1::2] << 4
    return stored.tobytes() + bytes(-stored.size % 8)
