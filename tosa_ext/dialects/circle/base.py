"""What all Circle ops share: the kinds of element, and the checks of types and quantization."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import ClassVar, TypeAlias

from xdsl.dialects.builtin import NoneType
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import base, result_def, traits_def
from xdsl.traits import Pure

from tosa_ext import limits
from tosa_ext.dialects.base import TENSOR, OpSet, Prop, TensorInfo, TensorOp, choice_prop, storage_of
from tosa_ext.dialects.circle.operators import Builtin, Custom
from tosa_ext.dialects.quant import Quantization, quantization_of
from tosa_ext.errors import Error
from tosa_ext.shapes import Dim, Dims, Shape, element_count, format_shape

CIRCLE = OpSet()

Kinds: TypeAlias = tuple[str, ...]
"""Element types as `kind_of` spells them."""

FLOAT: Kinds = ("f32",)
INDEX: Kinds = ("i32", "i64")
QUANTIZED: Kinds = ("qi8", "qu8", "qi16")
SMALL_INTEGERS: Kinds = ("i8", "ui8", "i16")
PLAIN: Kinds = (*FLOAT, "f16", "f64", "i1", *SMALL_INTEGERS, *INDEX, "ui16", "ui32")
ANY: Kinds = (*PLAIN, *QUANTIZED, "qi32", "complex<f32>")

OPTIONAL_TENSOR = TENSOR | base(NoneType)

_plain_kind = lru_cache(maxsize=64)(str)


def kind_of(element: Attribute) -> str:
    """An element type without its scales: `f32`, `ui8`, or for quantized ones `qi8`, `qu8` and so on."""
    quant = quantization_of(element)
    return _plain_kind(element) if quant is None else f"q{'i' if quant.signed else 'u'}{quant.bits}"


def element_type(value: SSAValue) -> Attribute:
    return TensorInfo.of_type(value.type).element


def require_kind(element: Attribute, kinds: Kinds, what: str) -> None:
    if kind_of(element) not in kinds:
        raise Error(f"{what} must have elements of {' or '.join(kinds)}, got {kind_of(element)}")


def activation_prop() -> Prop[str]:
    """Declares the attribute `fused_activation_function`, which names a function that is applied to the result."""
    return choice_prop("NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", default="NONE")


def index_list(operand: TensorInfo, what: str, length: Dim = None) -> Dims | None:
    """The entries of a rank-1 operand of sizes or positions, None where unknown; None if their number is too."""
    require_kind(operand.element, INDEX, what)
    (count,) = operand.dims(1, what)
    if None not in (count, length) and count != length:
        raise Error(f"{what} must have {length} entries, got {count}")
    count = length if count is None else count
    if count is None:
        return None
    limits.RANK.check(count)
    return operand.partial_ints() or (None,) * count


def size_list(operand: TensorInfo, what: str, length: Dim = None) -> Dims | None:
    sizes = index_list(operand, what, length)
    if any(size is not None and size < 0 for size in sizes or ()):
        raise Error(f"{what} must not be negative, got {format_shape(sizes)}")
    return sizes


def require_single(operand: TensorInfo, what: str) -> None:
    if element_count(operand.shape) not in (None, 1):
        raise Error(f"{what} must be one element, got shape {format_shape(operand.shape)}")


def index_scalar(operand: TensorInfo, what: str, kinds: Kinds = INDEX) -> Dim:
    require_kind(operand.element, kinds, what)
    require_single(operand, what)
    return (operand.partial_ints() or (None,))[0]


def size_scalar(operand: TensorInfo, what: str, kinds: Kinds = INDEX) -> Dim:
    if (size := index_scalar(operand, what, kinds)) is not None and size < 0:
        raise Error(f"{what} must not be negative, got {size}")
    return size


class CircleOp(TensorOp):
    """The base of all Circle ops, which checks their element types and their quantization."""

    OPERATOR: ClassVar[Builtin | Custom | None] = None
    """What the op stands for in a model's file."""
    TYPES: ClassVar[Kinds] = ()
    """The kinds that the main operand may have; empty for an op that takes any type."""
    MAIN: ClassVar[int] = 0
    """The position of the main operand."""
    PER_AXIS: ClassVar[tuple[int, ...]] = ()
    """The positions of the operands that may be quantized per axis."""
    PER_BLOCK: ClassVar[tuple[int, ...]] = ()
    """The positions of the operands that may be quantized in blocks."""
    ATTRIBUTE_HINTS: ClassVar[Mapping[str, str]] = {
        "activation": "a fused activation is named fused_activation_function"
    }

    def verify_types(self) -> None:
        for result in self.results:
            _verify_quantization(result)
        for position, operand in enumerate(self.operands):
            quant = _verify_quantization(operand)
            if quant is None or quant.axis is None or not self.TYPES:
                continue
            if position not in (self.PER_BLOCK if quant.blocks else self.PER_AXIS):
                raise Error(f"operand {position} must not be quantized per {'block' if quant.blocks else 'axis'}")
        if self.TYPES:
            if not self.operands:
                raise Error("needs at least one input")
            require_kind(element_type(self.operands[self.MAIN]), self.TYPES, "input")

    def inferred(self, operands: Sequence[TensorInfo | None]) -> Sequence[TensorInfo]:
        # The size of a quantized axis may be unknown until the program runs.
        for position in self.PER_AXIS:
            if position < len(operands) and (x := operands[position]) and (quant := quantization_of(x.element)):
                require_scales_fit(quant, x.shape)
        return super().inferred(operands)

    def require_one_scale(self, *values: SSAValue) -> None:
        """For an op that the runtime runs on the stored integers only if they all mean the same."""
        meanings = {
            quant and (quant.scales, quant.zero_points) for quant in map(quantization_of, map(element_type, values))
        }
        if len(meanings) > 1:
            types = " and ".join(dict.fromkeys(str(element_type(value)) for value in values))
            raise Error(f"works on stored integers, so it needs one scale and zero point, got {types}")

    def require_one_kind(self, *values: SSAValue) -> None:
        kinds = dict.fromkeys(kind_of(element_type(value)) for value in values)
        if len(kinds) > 1:
            raise Error(f"operands must have one element type, got {' and '.join(kinds)}")

    def like(self, x: TensorInfo, shape: Shape, index: int = 0) -> TensorInfo:
        """A result with the element type of `x`, but for a quantized one's scale and zero point, which are its own."""
        if index < len(self.results) and (declared := self.result_element(index)) is not x.element:
            own, of_input = quantization_of(declared), quantization_of(x.element)
            # An op that only copies may lack the scale on one side, as in files from early converters.
            may_differ = (own and of_input) or ((own or of_input) and self.works_on_stored_integers())
            if may_differ and (not own or own.axis is None) and storage_of(declared) == storage_of(x.element):
                return TensorInfo(shape, declared)
        return TensorInfo(shape, x.element)

    def works_on_stored_integers(self) -> bool:
        """Whether the op's results are the same whatever the scales and the zero points."""
        return self.moves_data()


class PureCircleOp(CircleOp):
    """A Circle op whose results depend on its operands alone, and which has no other effect."""

    traits = traits_def(Pure())


class SingleResultOp(PureCircleOp):
    """A pure Circle op with one result, which is named `output`."""

    output = result_def(TENSOR)


class CopyingOp(PureCircleOp):
    """An op whose results are copies of elements, sizes or nothing."""

    TYPES: ClassVar[Kinds] = ANY

    def moves_data(self) -> bool:
        return True


def _verify_quantization(value: SSAValue) -> Quantization | None:
    """Check a value's quantization against its shape, and return it."""
    quant = quantization_of(getattr(value.type, "element_type", value.type))
    if quant is None:
        return None
    low, high = quant.full_range
    for zero_point in (min(quant.zero_points), max(quant.zero_points)):
        if not low <= zero_point <= high:
            raise Error(f"a zero point must lie in the stored range [{low}, {high}], got {zero_point}")
    require_scales_fit(quant, TensorInfo.of_type(value.type).shape)
    return quant


def require_scales_fit(quant: Quantization, shape: Shape) -> None:
    if quant.axis is None or shape is None:
        return
    if quant.blocks:
        counts, sizes = quant.blocks
        if len(shape) != len(counts) or any(shape[axis] not in (None, counts[axis] * size) for axis, size in sizes):
            blocks = " and ".join(f"{counts[axis]} blocks of {size} along axis {axis}" for axis, size in sizes)
            raise Error(f"{blocks} do not fit the shape {format_shape(shape)}")
    elif not 0 <= quant.axis < len(shape) or shape[quant.axis] not in (None, len(quant.scales)):
        raise Error(f"{len(quant.scales)} scales along axis {quant.axis} do not fit the shape {format_shape(shape)}")
