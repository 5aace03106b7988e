"""The custom forms that xDSL's `memref` lacks."""

from typing import Self

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType, StringAttr, TensorType, UnitAttr
from xdsl.ir import Attribute
from xdsl.parser import Parser

from tosa_ext.dialects.supplements.redefining import redefined


@redefined(assembly_format="$source attr-dict `:` type($source) `to` type($dest)")
class MemrefCastOp(memref.CastOp):
    pass


@redefined(assembly_format="$source `,` $destination attr-dict `:` type($source) `to` type($destination)")
class MemrefCopyOp(memref.CopyOp):
    pass


@redefined(assembly_format="$source attr-dict `:` type($source)")
class MemrefRankOp(memref.RankOp):
    pass


class MemrefGlobalOp(memref.GlobalOp):
    """It is printed in the generic form."""

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        entries: dict[str, Attribute] = {"sym_visibility": StringAttr(parser.parse_optional_str_literal() or "public")}
        if parser.parse_optional_keyword("constant"):
            entries["constant"] = UnitAttr()
        entries["sym_name"] = parser.parse_symbol_name()
        parser.parse_punctuation(":")
        entries["type"] = type = parser.parse_type()
        if not isinstance(type, MemRefType) or not type.has_static_shape():
            parser.raise_error(f"expected a memref of static shape, got {type}")
        parser.parse_punctuation("=", " and the initial value")
        if parser.parse_optional_keyword("uninitialized"):
            entries["initial_value"] = UnitAttr()
        else:
            parser.parse_keyword("dense")
            entries["initial_value"] = parser.parse_dense_int_or_fp_elements_attr(
                TensorType(type.element_type, type.shape)
            )
        attributes = parser.parse_optional_attr_dict()
        if "alignment" in attributes:
            entries["alignment"] = attributes.pop("alignment")
        return cls.create(properties=entries, attributes=attributes)


OPS = [MemrefCastOp, MemrefCopyOp, MemrefRankOp, MemrefGlobalOp]
