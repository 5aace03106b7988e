"""Printing types and attributes as mlir-opt 22 does, with every bit of each number."""

from collections.abc import Iterable, Mapping
from io import StringIO
from typing import IO

import numpy as np
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    ArrayAttr,
    ComplexType,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    DenseResourceAttr,
    FloatAttr,
    FunctionType,
    IntegerAttr,
    NoneAttr,
    TensorType,
    f64,
    i64,
)
from xdsl.ir import Attribute, TypeAttribute
from xdsl.printer import Printer

from tosa_ext.dialects.base import DenseAttr, dtype_of
from tosa_ext.dialects.base.dense import print_hex
from tosa_ext.dialects.base.literals import format_numbers, from_float
from tosa_ext.dialects.base.xdsl_dense import own_dense

_ESCAPES = {byte: f"\\{byte:02X}" for byte in range(256) if not 32 <= byte < 127} | {ord('"'): r"\22", ord("\\"): r"\\"}
_REPEATED_KINDS = TypeAttribute, FloatAttr, IntegerAttr, DenseArrayBase


class AttributePrinter(Printer):
    def __init__(self, stream: IO[str], generic: bool, elide_above: int | None) -> None:
        super().__init__(stream, print_generic_format=generic)
        self._elide_above = elide_above
        self._texts: dict[int, tuple[Attribute, str]] = {}
        """The text of what models repeat; by identity, since hashing an attribute costs as much as printing it."""
        self._blobs: dict[str, bytes] = {}

    def print_string(self, text: str, *, indent: int | None = None) -> None:
        if "\n" in text:
            super().print_string(text, indent=indent)
        else:
            self.stream.write(text)

    def print_attribute(self, attribute: Attribute) -> None:
        if known := self._texts.get(id(attribute)):
            self.stream.write(known[1])
        elif type(attribute) is not DenseAttr and isinstance(attribute, _REPEATED_KINDS):
            self.stream.write(self._text_of(attribute))
        else:
            self._print_anew(attribute)

    def print_function_type(self, input_types: Iterable[Attribute], output_types: Iterable[Attribute]) -> None:
        inputs, outputs = map(self._text_of, input_types), list(output_types)
        results = ", ".join(map(self._text_of, outputs))
        is_bare = len(outputs) == 1 and type(outputs[0]) is not FunctionType
        self.stream.write(f"({', '.join(inputs)}) -> {results if is_bare else f'({results})'}")

    def _text_of(self, attribute: Attribute) -> str:
        known = self._texts.get(id(attribute))
        if known is None:
            outer, self.stream = self.stream, (own := StringIO())
            self._print_anew(attribute)
            known, self.stream = (attribute, own.getvalue()), outer
            self._texts[id(attribute)] = known
        return known[1]

    def _print_anew(self, attribute: Attribute) -> None:
        if type(attribute) is DenseAttr:
            self._print_dense(attribute, attribute.type)
        elif type(attribute) is TensorType and type(attribute.encoding) is NoneAttr:
            sizes = "".join("?x" if size == DYNAMIC_INDEX else f"{size}x" for size in attribute.get_shape())
            self.stream.write(f"tensor<{sizes}{self._text_of(attribute.element_type)}>")
        elif isinstance(attribute, ArrayAttr):
            with self.in_square_brackets():
                self.print_list(attribute.data, self._print_array_entry)
        elif isinstance(attribute, DenseArrayBase) and isinstance(attribute.elt_type, AnyFloat) and len(attribute):
            values = np.frombuffer(attribute.data.data, dtype_of(attribute.elt_type))
            self.print_string(f"array<{attribute.elt_type}: {', '.join(format_numbers(values, attribute.elt_type))}>")
        elif isinstance(attribute, DenseResourceAttr) or (
            isinstance(attribute, DenseIntOrFPElementsAttr) and not isinstance(attribute.type.element_type, ComplexType)
        ):
            self._print_dense(own_dense(attribute), attribute.type)
        else:
            super().print_attribute(attribute)

    def _print_dense(self, dense: DenseAttr, type: Attribute) -> None:
        if resource := dense.resource:
            self.print_string("dense_resource<")
            self.print_identifier_or_string_literal(resource.key)
            if resource.blob:
                self._blobs[resource.key] = resource.blob
        elif (
            self._elide_above is not None
            and isinstance(type, TensorType)
            and dense.distinct_elements().size > max(self._elide_above, 1)
        ):
            self.print_string("dense_resource<__elided__")
        else:
            self.print_string("dense<")
            dense.print_elements(self)
        self.print_string("> : ")
        self.print_attribute(type)

    def _print_array_entry(self, entry: Attribute) -> None:
        """Within `[...]`, a number of the default type goes without it, unless it is a float in hex."""
        if isinstance(entry, IntegerAttr) and entry.type == i64:
            self.print_int(entry.value.data)
        elif isinstance(entry, FloatAttr) and entry.type == f64 and "." in (text := _float_text(entry.value.data, f64)):
            self.print_string(text)
        else:
            self.print_attribute(entry)

    def print_float(self, value: float, type: AnyFloat) -> None:
        self.print_string(_float_text(value, type))

    def print_string_literal(self, string: str) -> None:
        # A file's name that is not UTF-8 has its bytes as surrogates.
        self.print_bytes_literal(string.encode(errors="surrogateescape"))

    def print_bytes_literal(self, bytestring: bytes) -> None:
        self.print_string(f'"{bytestring.decode("latin-1").translate(_ESCAPES)}"')

    def print_attr_dict(self, attr_dict: Mapping[str, Attribute]) -> None:
        super().print_attr_dict(dict(sorted(attr_dict.items())))

    def print_resources(self) -> None:
        def print_entry(key: str) -> None:
            self.print_string("\n      ")
            self.print_identifier_or_string_literal(key)
            self.print_string(": ")
            print_hex(self, self._blobs[key])

        if self._blobs:
            self.print_string("\n\n{-#\n  dialect_resources: {\n    builtin: {")
            self.print_list(self._blobs, print_entry, ",")
            self.print_string("\n    }\n  }\n#-}")


def _float_text(value: float, type: AnyFloat) -> str:
    return format_numbers(from_float(value, type), type)[0]
