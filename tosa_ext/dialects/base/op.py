"""The base of every op: one shape rule serves the builder, the verifier, `infer-shapes` and the interpreter."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from xdsl.dialects.builtin import NoneType, TensorType, UnrankedTensorType
from xdsl.interfaces import HasFolderInterface
from xdsl.ir import Attribute, Operation, OpResult, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    base,
    traits_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import ConstantLike, Pure

from tosa_ext.dialects.base.dense import DenseAttr
from tosa_ext.dialects.base.elements import dtype_of, storage_of
from tosa_ext.dialects.base.info import TensorInfo
from tosa_ext.dialects.base.properties import Prop
from tosa_ext.dialects.base.syntax import parse_attributes, print_attributes
from tosa_ext.errors import Error, suggestion
from tosa_ext.kernels import Array
from tosa_ext.shapes import compatible, format_shape
from tosa_ext.shapes.symbols import Size

TENSOR = base(TensorType) | base(UnrankedTensorType)
"""The constraint for an operand or result that is a ranked or unranked tensor."""


class TensorOp(IRDLOperation):
    """An op with a shape rule and the shared custom syntax."""

    PROPS: ClassVar[Mapping[str, Prop[Any]]]
    ORIGINAL: ClassVar[type[TensorOp]]
    """The first defined op among the class's ancestors: itself, unless it amends or derives from another op."""
    ATTRIBUTE_HINTS: ClassVar[Mapping[str, str]] = {}
    """Attributes that users may expect on this op but that it lacks, each with the error to give."""

    def infer(self, *operands: Any, **_: Any) -> TensorInfo | Sequence[TensorInfo]:
        """The shape rule: a `TensorInfo` for each operand (None for an absent one) gives one for each result.

        It raises `Error` for operands or attributes that break the op's rules. Only the shape and element type of
        what it returns are used. An element type that the rule cannot derive is `self.result_element()`.
        """
        raise NotImplementedError(f"{self.name} has no shape rule")

    def infer_entries(self, *operands: Any, **_: Any) -> Sequence[Size | None] | None:
        """For shape arithmetic: the flattened contents of the results, one after another; None where unknown."""
        return None

    def folded(self, *operands: Any, **_: Any) -> Sequence[Operation] | None:
        """For shape arithmetic: the constants that `infer-shapes` puts in the op's place, if it knows enough."""
        return None

    def verify_types(self) -> None:
        """Raise `Error` unless the op supports its element types. It runs before the shape rule."""

    def moves_data(self) -> bool:
        """Whether the results hold only copies of operand or constant elements, so that nothing is rounded."""
        return False

    def why_not_runnable(self) -> str:
        """The interpreter's message if it has no kernel for this op."""
        return "has no kernel, so it cannot be run"

    def attributes_beyond(self, ancestor: type[Operation]) -> list[str]:
        """The attributes that `ancestor` lacks, and that this op has at other values than their defaults."""
        known = getattr(ancestor, "PROPS", ())
        stated = (key for key in self.properties if key not in known and key in self.PROPS)
        return [key for key in stated if getattr(self, key) != self.PROPS[key].default]

    def added_attributes(self) -> list[str]:
        """Those beyond the op that this one amends or derives from. Code written for that op would ignore them."""
        return [] if self.ORIGINAL is type(self) else self.attributes_beyond(self.ORIGINAL)

    def result_element(self, index: int = 0) -> Attribute:
        return TensorInfo.of_type(self.results[index].type).element

    def inferred(self, operands: Sequence[TensorInfo | None]) -> Sequence[TensorInfo]:
        """The shape rule's answer, checked against the declared result types."""
        results = self._apply_rule(operands)
        if len(results) != len(self.results):
            raise Error(f"has {len(self.results)} results, but its operands and attributes give {len(results)}")
        for result, info in zip(self.results, results, strict=True):
            declared = TensorInfo.of_type(result.type)
            if info.shape != declared.shape and max(filter(None, info.shape or ()), default=0) >= 2**63:
                raise Error(f"the inferred shape {format_shape(info.shape)} has a size that does not fit in 64 bits")
            same_element = declared.element is info.element or declared.element == info.element
            if not same_element or not compatible(declared.shape, info.shape):
                which = "result" if len(results) == 1 else f"result {result.index}"
                found = info.type()
                raise Error(f"{which} type {result.type} is incompatible with the inferred type {found}")
        return results

    def inferred_shapes(self, operands: Sequence[TensorInfo | None]) -> Sequence[TensorInfo]:
        """The same, for an op that need not be fit to run."""
        return self.inferred(operands)

    def _apply_rule(self, operands: Sequence[TensorInfo | None]) -> Sequence[TensorInfo]:
        results = self.infer(*operands)
        return (results,) if isinstance(results, TensorInfo) else results

    def verify_(self) -> None:
        for key in self.attributes:
            if key in self.ATTRIBUTE_HINTS:
                raise Error(self.ATTRIBUTE_HINTS[key])
            # A mistyped attribute would leave its default in force. Other tools' attributes carry a prefix.
            if "." not in key and key not in self.PROPS and (hint := suggestion(key, self.PROPS)):
                raise Error(f"has no attribute '{key}'{hint}")
        for prop in self.PROPS.values():
            prop.verify(self)
        self.verify_types()
        self.inferred([operand_info(operand) for operand in self.operands])

    @classmethod
    def make(
        cls,
        *operands: SSAValue,
        element: Attribute | None = None,
        result_types: Sequence[Attribute] | None = None,
        regions: Sequence[Region] = (),
        **props: Any,
    ) -> Self:
        """Build the op from Python values. Without `result_types`, the shape rule gives them.

        `element` is for results whose element type the rule cannot derive; it defaults to the first operand's.
        """
        properties = {key: cls.PROPS[key].wrap(value) for key, value in props.items()}
        if result_types is not None:
            return cls.create(operands=operands, result_types=result_types, properties=properties, regions=regions)
        infos = [operand_info(operand) for operand in operands]
        unranked = UnrankedTensorType(element or (info_of(operands[0]).element if operands else NoneType()))
        draft = cls.create(operands=operands, result_types=[unranked], properties=properties, regions=regions)
        try:
            types = [info.type() for info in draft._apply_rule(infos)]
        finally:
            draft.operands = ()
            for region in regions:
                draft.detach_region(region)
        return cls.create(operands=operands, result_types=types, properties=properties, regions=regions)

    @classmethod
    def from_parsed(
        cls,
        operands: Sequence[SSAValue],
        result_types: Sequence[Attribute],
        entries: Mapping[str, Attribute],
        regions: Sequence[Region] = (),
    ) -> Self:
        """Create the op from a custom form, whose one dictionary holds both properties and other attributes."""
        known = cls.get_irdl_definition().properties
        return cls.create(
            operands=operands,
            result_types=result_types,
            properties={key: value for key, value in entries.items() if key in known},
            attributes={key: value for key, value in entries.items() if key not in known},
            regions=regions,
        )

    @classmethod
    def parse_attributes(cls, parser: Parser) -> dict[str, Attribute]:
        return parse_attributes(parser, cls.PROPS, cls.ATTRIBUTE_HINTS)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands = parser.parse_optional_undelimited_comma_separated_list(
            parser.parse_optional_unresolved_operand, parser.parse_unresolved_operand
        )
        entries = cls.parse_attributes(parser)
        parser.parse_punctuation(":", " and the op's function type")
        start = parser.pos
        type = parser.parse_function_type()
        resolved = parser.resolve_operands(operands or (), type.inputs.data, start)
        return cls.from_parsed(resolved, type.outputs.data, entries, cls.parse_regions(parser))

    @classmethod
    def parse_regions(cls, parser: Parser) -> Sequence[Region]:
        first = parser.parse_optional_region if cls.get_irdl_definition().regions else lambda: None
        return parser.parse_optional_undelimited_comma_separated_list(first, parser.parse_region) or ()

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_list(self.operands, printer.print_operand)
        print_attributes(printer, self)
        printer.print_string(" : ")
        printer.print_function_type(self.operand_types, self.result_types)
        self.print_regions(printer)

    def print_regions(self, printer: Printer) -> None:
        if self.regions:
            printer.print_string(" ")
            printer.print_list(self.regions, printer.print_region)


class ConstantOp(TensorOp, HasFolderInterface):
    """An op whose one result is a dense attribute."""

    traits = traits_def(Pure(), ConstantLike())

    def fold(self) -> Sequence[SSAValue | Attribute]:
        return [self.dense()]

    def moves_data(self) -> bool:
        return True

    def dense(self) -> DenseAttr:
        raise NotImplementedError

    def infer(self) -> TensorInfo:
        dense, element = self.dense().type, self.result_element()
        # A quantized constant's attribute holds the stored integers.
        quantized = (
            element != storage_of(element) and dtype_of(element).itemsize == dtype_of(dense.element_type).itemsize
        )
        if quantized and dtype_of(dense.element_type).kind not in "iu":
            raise Error(f"holds {dense}, which is not integers")
        return TensorInfo(dense.get_shape(), element if quantized else dense.element_type)

    def array(self) -> Array:
        dense, element = self.dense(), self.result_element()
        return dense.array() if element is dense.type.element_type else dense.array().view(dtype_of(element))


def info_of(value: SSAValue) -> TensorInfo:
    """What a value's type says, with its contents if a constant defines it."""
    info = TensorInfo.of_type(value.type)
    if isinstance(value, OpResult) and isinstance(value.op, ConstantOp) and not value.op.dense().is_elided:
        array = value.op.array()
        return TensorInfo(array.shape, info.element, array)
    return info


def operand_info(value: SSAValue) -> TensorInfo | None:
    """A shape rule's argument for this operand: None for an absent one."""
    return None if isinstance(value.type, NoneType) else info_of(value)
