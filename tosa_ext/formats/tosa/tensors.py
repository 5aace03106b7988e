"""Element types and constant data, as a `.tosa` file holds them."""

import math
from typing import Any

import numpy as np
from xdsl.ir import Attribute

from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.base.dense import stored_size, unpack
from tosa_ext.dialects.base.literals import width_of
from tosa_ext.dialects.draft import draft_type
from tosa_ext.errors import Error, require
from tosa_ext.formats.tosa.flatbuffer import Table
from tosa_ext.formats.tosa.schema import BLOCK_SHAPE, ELEMENTS, MXINT8, SCALE_ELEMENT
from tosa_ext.kernels import Array

_NUMBERS = {element: number for number, element in ELEMENTS.items()}
_NARROW_FLOATS = {"float4_e2m1fn": 4, "float6_e2m3fn": 6, "float6_e3m2fn": 6}


def element_numbered(number: int) -> Attribute:
    if number == MXINT8:
        mxint8: Attribute = draft_type("tosa.mxint8")()
        return mxint8
    require(number in ELEMENTS, f"element type number {number} is not supported")
    return ELEMENTS[number]


def number_of(element: Attribute) -> int:
    if element not in _NUMBERS and element == element_numbered(MXINT8):
        return MXINT8
    require(element in _NUMBERS, f"a .tosa file has no element type {element}")
    return _NUMBERS[element]


def element_in(tensor: Table, scales: bytes = b"") -> Attribute:
    """A tensor's element type. That of a block-scaled constant's attribute has the scales in it."""
    element = element_numbered(tensor["type"])
    if not tensor["block_shape"]:
        return element
    is_known = (tensor["block_shape"], tensor["scale_type"]) == (BLOCK_SHAPE, SCALE_ELEMENT)
    require(is_known, f"blocks must be of {BLOCK_SHAPE} values, with a scale of {ELEMENTS[SCALE_ELEMENT]}")
    scaled: Attribute = draft_type("tosa.block_scaled").of(element, scales)
    return scaled


def element_fields(element: Any) -> Table:
    """The inverse of `element_in`."""
    if element in _NUMBERS or not isinstance(element, draft_type("tosa.block_scaled")):
        return {"type": number_of(element)}
    blocks = {"block_shape": BLOCK_SHAPE, "scale_type": SCALE_ELEMENT, "scale_data": element.scales.data}
    return {"type": number_of(element.value), **blocks}


def _packed_width(element: Attribute) -> int | None:
    """The bits of an element that shares its bytes with its neighbours. The lowest bits come first."""
    return 4 if width_of(element) == 4 else _NARROW_FLOATS.get(dtype_of(element).name)


def from_bytes(data: bytes | memoryview, element: Attribute, count: int) -> Array:
    """The first `count` elements of the data. More may follow, since writers pad it."""
    width = _packed_width(element)
    size = math.ceil(count * width / 8) if width else count * stored_size(element)
    if width_of(element) == 8 and len(data) >= count > size + -size % 8:
        width, size = None, count  # Arm's translator gives each narrow float a byte of its own.
    if len(data) < size:
        raise Error(f"{count} elements of {element} need {size} bytes of data, but there are {len(data)}")
    stored = np.frombuffer(data[:size], np.uint8)
    if width:
        bits = np.unpackbits(stored, count=count * width, bitorder="little")
        stored = np.packbits(bits.reshape(count, width), 1, bitorder="little").ravel()
    return stored != 0 if width_of(element) == 1 else unpack(stored.data, element)


def to_bytes(array: Array, element: Attribute) -> bytes:
    flat = np.ascontiguousarray(array, dtype_of(element)).reshape(-1)
    stored = flat.view(np.uint8).reshape(flat.size, flat.itemsize)[:, : stored_size(element)].ravel()
    if width := _packed_width(element):
        stored = np.packbits(np.unpackbits(stored[:, None], 1, width, "little"), bitorder="little")
    return stored.tobytes() + bytes(-stored.size % 8)
