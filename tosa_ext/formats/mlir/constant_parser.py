"""Reading numbers, `array<...>`, `dense<...>` and `dense_resource<...>` with the bits that MLIR gives them."""

import binascii
import io
import math
import re
from typing import Any

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import (
    AnyFloat,
    BytesAttr,
    DenseArrayBase,
    FloatAttr,
    FloatData,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    TensorType,
    VectorType,
    f64,
    i64,
)
from xdsl.ir import Attribute
from xdsl.utils.mlir_lexer import MLIRTokenKind

from tosa_ext import limits
from tosa_ext.dialects.base import DenseAttr, dtype_of
from tosa_ext.dialects.base.dense import Resource, ResourceAttr, stored_size, unpack
from tosa_ext.dialects.base.elements import literal_type_of
from tosa_ext.dialects.base.garbage import count_constant
from tosa_ext.dialects.base.literals import LiteralError, parse_integers, parse_numbers, to_float, width_of
from tosa_ext.dialects.base.xdsl_dense import xdsl_dense
from tosa_ext.errors import Error, quoted
from tosa_ext.formats.mlir.attribute_parser import AttributeParser
from tosa_ext.formats.mlir.source import Source
from tosa_ext.kernels import Array

_HEX_CHUNK = 2**16
"""Digits are decoded in pieces, so that weights are not copied whole once more."""
_NUMBERS = (MLIRTokenKind.INTEGER_LIT, MLIRTokenKind.FLOAT_LIT)
_ELEMENTS = re.compile(r"(?:[^<>:/{}%]++|//[^\n]*+)*+")
_COMMENT = re.compile(r"//.*")
_TYPED_ELEMENTS = re.compile(r"(?:[^<>/{}%]++|//[^\n]*+)*+")
_WORD = re.compile(r"[^\s,\[\]]+")


class ConstantParser(AttributeParser):
    def __init__(self, context: Context, source: Source) -> None:
        super().__init__(context, source)
        self._resources: dict[str, Resource] = {}
        self._resource_uses: list[tuple[Resource, TensorType, int]] = []

    def parse_optional_attribute(self) -> Attribute | None:
        attribute = super().parse_optional_attribute()
        if self.in_xdsl_op and isinstance(attribute, DenseAttr) and attribute.resource is None:
            return xdsl_dense(attribute, whole=False)
        return attribute

    def parse_optional_builtin_int_or_float_attr(self) -> IntegerAttr | FloatAttr | None:
        if self.token.kind not in (*_NUMBERS, MLIRTokenKind.MINUS):
            return self.try_parse_builtin_boolean_attr()
        start, sign = self.pos, self.parse_optional_punctuation("-") or ""
        word = sign + self.expect(lambda: self.take_optional(*_NUMBERS), "expected a number").text
        type = self.parse_type() if self.parse_optional_punctuation(":") else f64 if "." in word else i64
        with self.errors_at(start):
            if isinstance(type, IntegerType | IndexType):
                return IntegerAttr(parse_integers([word], type)[0], type)
            if not isinstance(type, AnyFloat):
                raise Error(f"a number cannot have the type {type}")
            return FloatAttr.new([FloatData(to_float(parse_numbers([word], type))), type])

    def parse_array_body(self) -> DenseArrayBase:
        self.parse_punctuation("<")
        start, element = self.pos, self.parse_type()
        if not isinstance(element, IntegerType | AnyFloat) or width_of(element) not in (1, 8, 16, 32, 64):
            self.raise_error(f"an array holds floats, i1 or integers of 8, 16, 32 or 64 bits, not {element}", start)
        listed = self.parse_optional_punctuation(":")
        start, text = self._parse_element_text()
        values = self._numbers(start, text, element)
        if _outline(text) != ",".join("x" * len(values)) or bool(listed) != bool(len(values)):
            self.raise_error("expected ':' and numbers with commas between", start)
        if isinstance(element, IntegerType):
            return DenseArrayBase.from_list(element, values.tolist())
        return DenseArrayBase(element, BytesAttr(values.tobytes()))

    def parse_dense_int_or_fp_elements_attr(self, type: Any) -> Any:
        """For a custom form that states the type elsewhere."""
        dense = self.parse_dense_body(type)
        return xdsl_dense(dense, whole=False) if self.in_xdsl_op and isinstance(dense, DenseAttr) else dense

    def parse_dense_body(self, given: Attribute | None = None) -> Attribute:
        self.parse_punctuation("<")
        if self.token.kind == MLIRTokenKind.BARE_IDENT and self.token.text == "tensor":
            return self._parse_typed_elements()
        if self.token.kind == MLIRTokenKind.STRING_LIT:
            start, data = self.pos, self._parse_hex()
            self.parse_punctuation(">")
            written, type = self._parse_dense_type(given)
            with self.errors_at(start):
                values = _from_hex(data, type)
        else:
            start, text = self._parse_element_text()
            written, type = self._parse_dense_type(given)
            values = self._numbers(start, text, type.element_type)
            with self.errors_at(start):
                _check_outline(_outline(text), type)
        dense = DenseAttr.of_elements(type, values)
        return dense if written is type else xdsl_dense(dense, written, whole=False)

    def _parse_typed_elements(self) -> DenseAttr:
        """LLVM 24's `dense<tensor<2x!my.type> : [1 : i8, 2 : i8]>`, for an element type that is not builtin."""
        _, type = self._parse_dense_type(self.parse_type())
        self.parse_punctuation(":", " and the elements")
        start, text = self._parse_element_text(_TYPED_ELEMENTS)
        literal = literal_type_of(type.element_type) or type.element_type
        text = re.sub(rf":\s*{re.escape(str(literal))}\b", lambda suffix: " " * len(suffix[0]), text)
        values = self._numbers(start, text, literal)
        with self.errors_at(start):
            _check_outline(_outline(text), type)
        return DenseAttr.of_elements(type, values)

    def _parse_element_text(self, elements: re.Pattern[str] = _ELEMENTS) -> tuple[int, str]:
        """All up to the closing `>`, in one piece, since a token for each element would be slow."""
        start = self.pos
        match = elements.match(self.source.text, start)
        assert match
        self.move_to(match.end())
        self.parse_punctuation(">", " after the elements")
        return start, _COMMENT.sub(lambda comment: " " * len(comment[0]), match[0])

    def _numbers(self, start: int, text: str, element: Any) -> Array:
        try:
            return parse_numbers(_WORD.findall(text), element)
        except LiteralError as error:
            offset = next(word.start() for word in _WORD.finditer(text) if word[0] == error.word)
            self.raise_error(error.message, start + offset)

    def _parse_hex(self) -> bytes:
        span = self.take_expected(MLIRTokenKind.STRING_LIT, "expected a string of hex digits").span
        limits.TENSOR_BYTES.check((span.len - 4) // 2)
        if not self.source.text.startswith('"0x', span.start):
            self.raise_error("a hex string must start with 0x", span)
        data, end = io.BytesIO(), span.end - 1
        try:
            for start in range(span.start + 3, end, _HEX_CHUNK):
                data.write(binascii.unhexlify(self.source.text[start : min(start + _HEX_CHUNK, end)]))
        except ValueError:
            self.raise_error("a hex string must hold pairs of hex digits", span)
        return data.getvalue()

    def _parse_dense_type(self, given: Attribute | None = None) -> tuple[Attribute, TensorType]:
        """The type as it is written, and the tensor type of the same shape and elements."""
        if given is None:
            self.parse_punctuation(":", " and the constant's type")
        start, written = self.pos, given or self.parse_type()
        type = (
            TensorType(written.element_type, written.shape) if isinstance(written, VectorType | MemRefType) else written
        )
        if not isinstance(type, TensorType) or not type.has_static_shape():
            self.raise_error(f"a constant's type must be a tensor of static shape, got {written}", start)
        with self.errors_at(start):
            # A splat takes no memory, so it may pass the limit on a tensor's size, until something runs it.
            if math.prod(filter(None, type.get_shape())) * dtype_of(type.element_type).itemsize >= 2**63:
                raise Error(f"the size of {type} does not fit in 64 bits")
        return written, type

    def parse_dense_resource_body(self) -> Attribute:
        start, named = self.pos, ResourceAttr.parse_parameter(self)
        resource, (written, type) = self._resources.setdefault(named.key, named), self._parse_dense_type()
        if written is not type:
            self.raise_error(f"a resource's type must be a tensor, got {written}", start)
        self._resource_uses.append((resource, type, start))
        return DenseAttr(type, ResourceAttr(resource))

    def parse_file_metadata(self) -> None:
        """`{-# section: { group: { key: value } } #-}`, of which only the builtin dialect's resources matter."""

        def parse_entry(*path: str) -> None:
            start, key = self.pos, self.parse_identifier_or_str_literal()
            self.parse_punctuation(":")
            if not path and key not in ("dialect_resources", "external_resources"):
                self.raise_error("expected dialect_resources or external_resources", start)
            if len(path) < 2:
                self.parse_comma_separated_list(self.Delimiter.BRACES, lambda: parse_entry(*path, key))
            elif path == ("dialect_resources", "builtin"):
                resource = self._resources.setdefault(key, Resource(key))
                if resource.blob is not None:
                    self.raise_error(f"resource {quoted(key)} is defined twice", start)
                resource.blob = self._parse_hex()
                count_constant(len(resource.blob))
            else:
                self.parse_identifier_or_str_literal()

        self.parse_comma_separated_list(self.Delimiter.METADATA_TOKEN, parse_entry)

    def check_resources(self) -> None:
        for resource, type, position in self._resource_uses:
            needed = 4 + type.element_count() * stored_size(type.element_type)
            if resource.blob is not None and len(resource.blob) != needed:
                self.raise_error(
                    f"resource {quoted(resource.key)} has {len(resource.blob)} bytes, "
                    f"but {type} needs {needed}, counting the 4 that give its alignment",
                    position,
                )


def _from_hex(data: bytes, type: TensorType) -> Array:
    element, count = type.element_type, type.element_count()
    size, is_bit = stored_size(element), width_of(element) == 1
    # LLVM 22 packs eight i1 to a byte; later versions give each its own.
    if is_bit and len(data) == (count + 7) // 8:
        return unpack(np.unpackbits(np.frombuffer(data, np.uint8), count=count, bitorder="little").data, element)
    is_splat = data in (b"\x00", b"\xff") if is_bit else len(data) == size
    if not is_splat and len(data) != count * size:
        raise Error(
            f"the hex string has {len(data)} bytes, but {type} needs {(count + 7) // 8 if is_bit else count * size}"
        )
    return unpack(data, element)


def _outline(text: str) -> str:
    """The brackets and commas, with an `x` for each element."""
    return "".join(_WORD.sub("x", text).split())


def _check_outline(outline: str, type: TensorType) -> None:
    count, given = type.element_count(), outline.count("x")
    if outline == "x" or (not outline and not count):
        return
    if given != count:
        raise Error(f"the literal has {given} elements, but {type} has {count}")
    expected = "x"
    for size in reversed(type.get_shape()):
        # An empty tensor may have huge dimensions; no need to outgrow the literal.
        expected = f"[{','.join([expected] * min(size, len(outline) // len(expected) + 1))}]"
    if outline != expected:
        raise Error(f"the literal's brackets and commas do not follow the shape of {type}")
