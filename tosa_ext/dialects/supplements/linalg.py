"""linalg's named ops. xDSL has a few, and builds a wrong region for those that convert between types."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import I64, ContainerType, DenseIntOrFPElementsAttr, IntegerAttr, TensorType, i64
from xdsl.dialects.linalg import Linalg, ops
from xdsl.ir import Attribute, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    OptionalDef,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer

from tosa_ext.dialects.equivalence import ProgramKeys
from tosa_ext.dialects.supplements import linalg_bodies as bodies
from tosa_ext.errors import Error

_CONTRACTIONS = """matmul batch_matmul batch_reduce_matmul matvec vecmat batch_matvec batch_vecmat dot mmt4d batch_mmt4d
    conv_1d conv_2d conv_3d conv_1d_nwc_wcf conv_1d_ncw_fcw conv_2d_nhwc_hwcf conv_2d_nhwc_fhwc conv_2d_nchw_fchw
    conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw conv_2d_nhwgc_gfhwc conv_3d_ndhwc_dhwcf conv_3d_ncdhw_fcdhw
    depthwise_conv_1d_nwc_wc depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwcm depthwise_conv_2d_nchw_chw"""
_QUANTIZED = """quantized_matmul quantized_batch_matmul conv_2d_nhwc_hwcf_q conv_2d_nhwc_fhwc_q conv_3d_ndhwc_dhwcf_q
    depthwise_conv_2d_nhwc_hwc_q depthwise_conv_2d_nhwc_hwcm_q"""
UNARY = {
    "abs": math.AbsFOp,
    "ceil": math.CeilOp,
    "erf": math.ErfOp,
    "exp": math.ExpOp,
    "floor": math.FloorOp,
    "log": math.LogOp,
    "negf": arith.NegfOp,
    "round": math.RoundOp,
    "rsqrt": math.RsqrtOp,
    "sqrt": math.SqrtOp,
    "tanh": math.TanhOp,
}
RECIPES: Mapping[str, bodies.BodyRecipe] = {
    **dict.fromkeys(_CONTRACTIONS.split(), bodies.contraction),
    **dict.fromkeys(_QUANTIZED.split(), bodies.quantized_contraction),
    **{f"pooling_{layout}_sum": bodies.pooling("add") for layout in ("nhwc", "nchw")},
    **{f"pooling_{layout}_max": bodies.pooling("max") for layout in ("nhwc", "nchw")},
    "pooling_nhwc_min": bodies.pooling("min"),
    **{name: bodies.binary(name) for name in ("add", "sub", "mul", "div", "max", "min")},
    **{name: bodies.elementwise(op_type) for name, op_type in UNARY.items()},
    "powf": bodies.elementwise(math.PowFOp),
    "select": bodies.elementwise(arith.SelectOp),
    "square": bodies.square,
    "copy": bodies.copy,
    "fill": bodies.copy,
}


class _ImpliedBody(IRDLOperation):
    """An op whose custom form leaves out its region, which follows from the op's name and types."""

    IMPLIES_REGION: ClassVar[bool] = True

    @classmethod
    def implied_body(cls, operands: Sequence[SSAValue], entries: Mapping[str, Attribute]) -> Region:
        types: list[Any] = [operand.type for operand in operands]
        elements = [type.get_element_type() if isinstance(type, ContainerType) else type for type in types]
        body = bodies.ScalarBody(elements, unsigned="cast_unsigned" in str(entries.get("cast")))
        return body.region(RECIPES.get(cls.name.removeprefix("linalg."), bodies.copy)(body))

    def has_custom_form(self) -> bool:
        try:
            implied = self.implied_body(self.operands, self.properties | self.attributes)
        except (Error, TypeError, ValueError):
            return False
        keys = ProgramKeys()
        return keys.of_region(implied) == keys.of_region(self.regions[0])


class _NamedForm(_ImpliedBody):
    """`name {attributes} ins(...) outs(...) -> types`."""

    def __post_init__(self) -> None:
        super().__post_init__()  # type: ignore[no-untyped-call]
        # MLIR's default, which xDSL's convolutions and pools, all of two dimensions, need spelled out.
        known = self.get_irdl_definition().properties
        for key in ("strides", "dilations"):
            if key in known and not isinstance(known[key], OptionalDef):
                self.properties.setdefault(key, DenseIntOrFPElementsAttr.from_list(TensorType(i64, [2]), [1]))

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        entries = {}
        if parser.parse_optional_keyword("indexing_maps"):
            parser.parse_punctuation("=")
            entries["indexing_maps"] = parser.parse_attribute()
        entries |= parser.parse_optional_attr_dict()
        inputs, outputs = _parse_operands(parser, "ins"), _parse_operands(parser, "outs")
        results: Sequence[Attribute] = ()
        if parser.parse_optional_punctuation("->"):
            listed = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type)
            results = [parser.parse_type()] if listed is None else listed
        known = cls.get_irdl_definition().properties
        entries.pop("operandSegmentSizes", None)
        return cls.build(
            operands=[inputs, outputs],
            result_types=[results],
            properties={key: value for key, value in entries.items() if key in known},
            attributes={key: value for key, value in entries.items() if key not in known},
            regions=[cls.implied_body([*inputs, *outputs], entries)],
        )

    def print(self, printer: Printer) -> None:
        entries = self.properties | self.attributes
        del entries["operandSegmentSizes"]
        if maps := entries.pop("indexing_maps", None):
            default = self.get_irdl_definition().properties["indexing_maps"].default_value
            if maps != default:
                printer.print_string(" indexing_maps = ")
                printer.print_attribute(self.properties["indexing_maps"])
        printer.print_op_attributes(entries)
        _print_operands(printer, "ins", self.operands[:-1])
        _print_operands(printer, "outs", self.operands[-1:])
        for type in self.result_types:
            printer.print_string(" -> ")
            printer.print_attribute(type)


@irdl_op_definition
class _UncheckedNamedOp(IRDLOperation):
    """A named op that xDSL lacks. Its shapes are not checked."""

    name = "linalg.named"
    inputs = var_operand_def()
    outputs = var_operand_def()
    res = var_result_def(TensorType)
    body = region_def("single_block")
    cast = opt_prop_def()
    dilations = opt_prop_def()
    indexing_maps = opt_prop_def()
    strides = opt_prop_def()
    irdl_options = (AttrSizedOperandSegments(as_property=True),)


class LinalgTransposeOp(_ImpliedBody, ops.TransposeOp):
    pass


class LinalgBroadcastOp(_ImpliedBody, ops.BroadcastOp):
    pass


@irdl_op_definition
class SoftmaxOp(IRDLOperation):
    name = "linalg.softmax"
    input = operand_def()
    output = operand_def()
    res = var_result_def(TensorType)
    dimension = prop_def(IntegerAttr[I64])
    assembly_format = (
        "attr-dict `dimension` `(` $dimension `)` `ins` `(` $input `:` type($input) `)` "
        "`outs` `(` $output `:` type($output) `)` (`->` type($res)^)?"
    )


def _parse_operands(parser: Parser, keyword: str) -> Sequence[SSAValue]:
    parser.parse_keyword(keyword)
    with parser.in_parens():
        start = parser.pos
        operands = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_unresolved_operand)
        parser.parse_punctuation(":")
        types = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
    return parser.resolve_operands(operands, types, start)


def _print_operands(printer: Printer, keyword: str, operands: Sequence[SSAValue]) -> None:
    printer.print_string(f" {keyword}(")
    printer.print_list(operands, printer.print_operand)
    printer.print_string(" : ")
    printer.print_list([operand.type for operand in operands], printer.print_attribute)
    printer.print_string(")")


def _named_op(name: str) -> type:
    """Each class gets a name in this module, where pickle looks for it."""
    stock = next((op for op in Linalg.operations if op.name == f"linalg.{name}"), _UncheckedNamedOp)
    class_name = f"Linalg{name.title().replace('_', '')}Op"
    op_type = globals()[class_name] = type(
        class_name, (_NamedForm, stock), {"name": f"linalg.{name}", "__module__": __name__}
    )
    return op_type


OPS = [*map(_named_op, RECIPES), LinalgTransposeOp, LinalgBroadcastOp, SoftmaxOp]
