"""The `dense<...>` and `dense_resource<...>` attributes, backed by numpy."""

from __future__ import annotations

import binascii
import math
from dataclasses import dataclass, field

import numpy as np
from xdsl.dialects.builtin import BuiltinAttribute, BytesAttr, TensorType
from xdsl.ir import Attribute, Data, ParametrizedAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from tosa_ext.dialects.base.elements import dtype_of, element_of, literal_type_of
from tosa_ext.dialects.base.garbage import count_constant
from tosa_ext.dialects.base.literals import bits_of, format_numbers, width_of
from tosa_ext.dialects.base.shared_types import ranked_type
from tosa_ext.dialects.base.unverified import unverified
from tosa_ext.errors import Error, quoted
from tosa_ext.kernels import Array

_LONGEST_LIST = 100
"""MLIR prints a tensor with more elements in hex."""
_HEX_CHUNK = 2**15


@dataclass(unsafe_hash=True)
class Resource:
    """Data that stands at the end of the file, and so is filled in after its uses have been read."""

    key: str
    blob: bytes | None = field(default=None, hash=False, repr=False)
    """Four bytes that give the alignment, then the elements. None if the file leaves it out."""

    def elements(self) -> memoryview:
        if self.blob is None:
            raise Error(
                f"needs the data of dense_resource {quoted(self.key)}, which the file leaves out (it is elided)"
            )
        return memoryview(self.blob)[4:]


@irdl_attr_definition
class ResourceAttr(Data[Resource]):
    name = "builtin.resource"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Resource:
        with parser.in_angle_brackets():
            return Resource(parser.parse_identifier_or_str_literal())

    def print_parameter(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            printer.print_identifier_or_string_literal(self.data.key)


@irdl_attr_definition
class DenseAttr(ParametrizedAttribute, BuiltinAttribute):
    """A constant tensor. It replaces xDSL's, which expands splats and passes every float through a Python float."""

    name = "dense"

    type: TensorType
    data: BytesAttr | ResourceAttr
    """Bytes are the elements as numpy lays them out; just one if they all have the same bits."""

    @staticmethod
    def of(array: Array, element: Attribute | None = None) -> DenseAttr:
        element = element_of(array.dtype) if element is None else element
        distinct = array.flat[:1] if not any(array.strides) else array
        return DenseAttr.of_elements(ranked_type(array.shape, element), distinct)

    @staticmethod
    def of_elements(type: TensorType, elements: Array) -> DenseAttr:
        """From all the elements in order, or from one that stands for all."""
        flat = np.ascontiguousarray(elements, dtype_of(type.element_type)).reshape(-1)
        bits = bits_of(flat)
        if bits.size == 1 or (bits.size and bits[0] == bits[-1] and (bits == bits[0]).all()):
            flat = flat[: min(1, type.element_count())]
        count_constant(flat.nbytes)
        return unverified(DenseAttr, type=type, data=unverified(BytesAttr, data=_as_bytes(flat)))

    @property
    def resource(self) -> Resource | None:
        return self.data.data if isinstance(self.data, ResourceAttr) else None

    @property
    def is_elided(self) -> bool:
        """Whether the file left the data out, so that `array` raises `Error`."""
        return self.resource is not None and self.resource.blob is None

    def array(self) -> Array:
        """A read-only view; a splat takes no memory."""
        flat, shape = self.distinct_elements(), tuple([size.data for size in self.type.shape.data])
        if flat.size != 1:
            return flat.reshape(shape)
        return np.ndarray(shape, flat.dtype, flat.tobytes(), strides=(0,) * len(shape))

    def distinct_elements(self) -> Array:
        """All the elements in a row, or the one of a splat."""
        if isinstance(self.data, ResourceAttr):
            return unpack(self.data.data.elements(), self.type.element_type)
        return np.frombuffer(self.data.data, dtype_of(self.type.element_type))

    def print_builtin(self, printer: Printer) -> None:
        if isinstance(self.data, ResourceAttr):
            printer.print_string("dense_resource")
            self.data.print_parameter(printer)
        else:
            printer.print_string("dense<")
            self.print_elements(printer)
            printer.print_string(">")
        printer.print_string(" : ")
        printer.print_attribute(self.type)

    def print_elements(self, printer: Printer) -> None:
        flat, element = self.distinct_elements(), self.type.element_type
        # LLVM 22 and 24 lay out i1 differently in hex, and the generic form is for both.
        is_long = flat.size > _LONGEST_LIST and not (printer.print_generic_format and width_of(element) == 1)
        if is_long or literal_type_of(element):
            print_hex(printer, _packed(flat, element).data)
            return
        texts = format_numbers(flat, element)
        for size in reversed(self.type.get_shape() if flat.size > 1 else ()):
            texts = [f"[{', '.join(texts[start : start + size])}]" for start in range(0, len(texts), size)]
        printer.print_string("".join(texts))


def _as_bytes(flat: Array) -> bytes:
    """Without a copy if the array is a view of a whole `bytes` object, as weights that were just read are."""
    owner: object = flat
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return owner if type(owner) is bytes and len(owner) == flat.nbytes else flat.tobytes()


def print_hex(printer: Printer, data: bytes | memoryview) -> None:
    printer.print_string('"0x')
    for start in range(0, len(data), _HEX_CHUNK):
        printer.print_string(binascii.hexlify(data[start : start + _HEX_CHUNK]).upper().decode())
    printer.print_string('"')


def stored_size(element: Attribute) -> int:
    """The bytes that MLIR gives one element."""
    return math.ceil(width_of(element) / 8)


def unpack(data: bytes | memoryview, element: Attribute) -> Array:
    """Elements from MLIR's layout, in which each takes `stored_size` bytes, whose spare bits mean nothing."""
    dtype, size = dtype_of(element), stored_size(element)
    spare = 8 * dtype.itemsize - width_of(element)
    if not spare:
        return np.frombuffer(data, dtype)
    padded = np.pad(np.frombuffer(data, np.uint8).reshape(-1, size), ((0, 0), (0, dtype.itemsize - size)))
    whole = padded.view(np.uint8 if dtype.kind == "b" else dtype).reshape(-1)
    return (whole << spare >> spare).view(dtype)


def _packed(flat: Array, element: Attribute) -> Array:
    width = width_of(element)
    if width == 1:
        return np.packbits(flat, bitorder="little")
    if width == 8 * flat.itemsize:
        return flat.view(np.uint8)
    masked = bits_of(flat) & ((1 << width) - 1)
    return masked.view(np.uint8).reshape(flat.size, -1)[:, : stored_size(element)].ravel()
