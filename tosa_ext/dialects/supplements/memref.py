"""The custom forms that xDSL's `memref` lacks."""

from typing import Any, Self

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType, StringAttr, TensorType, UnitAttr
from xdsl.ir import Attribute
from xdsl.irdl import AnyAttr, OptPropertyDef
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


@redefined(properties=memref.GlobalOp.get_irdl_definition().properties | {"initial_value": OptPropertyDef(AnyAttr())})
class MemrefGlobalOp(memref.GlobalOp):
    """It is printed in the generic form, in which its value may also be a resource."""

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
        if parser.parse_optional_punctuation("="):
            entries["initial_value"] = _parse_initial_value(parser, TensorType(type.element_type, type.shape))
        attributes = parser.parse_optional_attr_dict()
        if "alignment" in attributes:
            entries["alignment"] = attributes.pop("alignment")
        return cls.create(properties=entries, attributes=attributes)


def _parse_initial_value(parser: Parser, type: Any) -> Attribute:
    if parser.parse_optional_keyword("uninitialized"):
        return UnitAttr()
    parser.parse_keyword("dense")
    return parser.parse_dense_int_or_fp_elements_attr(type)


OPS = [MemrefCastOp, MemrefCopyOp, MemrefRankOp, MemrefGlobalOp]
