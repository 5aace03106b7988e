"""Matrix products."""

from collections.abc import Mapping
from typing import ClassVar

from xdsl.irdl import operand_def, opt_operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, bool_prop, choice_prop
from tosa_ext.dialects.circle.base import (
    CIRCLE,
    FLOAT,
    OPTIONAL_TENSOR,
    Kinds,
    SingleResultOp,
    element_type,
    kind_of,
    require_kind,
)
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.dialects.circle.sparse import PseudoSparseConstOp
from tosa_ext.dialects.circle.weighted import BIAS_TYPE_ENUM, WeightedOp, bias_type_prop
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.errors import Error, require
from tosa_ext.shapes import Dim, Dims, broadcast, element_count, format_shape, meet_dims

_PLAIN_SUMS: Kinds = ("i32", "qi32")


@CIRCLE.op
class FullyConnectedOp(WeightedOp):
    """Multiplies rows of the input by weights of shape [units, depth], and adds a bias."""

    name = "circle.fully_connected"
    OPERATOR = Builtin(
        "FULLY_CONNECTED",
        "FullyConnectedOptions",
        enums={**BIAS_TYPE_ENUM, "weights_format": "FullyConnectedOptionsWeightsFormat"},
    )
    input = operand_def(TENSOR)
    weights = operand_def(TENSOR)
    bias = opt_operand_def(OPTIONAL_TENSOR)
    weights_format = choice_prop("DEFAULT", default="DEFAULT")
    keep_num_dims = bool_prop(default=False)
    quantized_bias_type = bias_type_prop()
    asymmetric_quantize_inputs = bool_prop(default=False)

    PER_BLOCK: ClassVar[tuple[int, ...]] = (1,)

    def weight_kinds(self, input_kind: str) -> Kinds:
        return super().weight_kinds(input_kind) + (("qi16",) if input_kind == "qi16" else ())

    def scales_in_float64(self) -> bool:
        """Whether quantized sums are scaled so. Int16 weights, and sparse ones for int8, have a multiplier."""
        is_sparse = isinstance(self.weights.owner, PseudoSparseConstOp) and kind_of(element_type(self.input)) == "qi8"
        return not is_sparse and kind_of(element_type(self.weights)) != "qi16"

    def subtracts_weight_zero_point(self) -> bool:
        quant = quantization_of(element_type(self.weights))
        return quant is not None and quant.axis is None and kind_of(element_type(self.input)) == "qi8"

    def infer(self, x: TensorInfo, weights: TensorInfo, bias: TensorInfo | None = None) -> TensorInfo:
        units, depth = weights.dims(2, "weights")
        units = self.channels(units, bias)
        require(depth != 0, "the weights' depth must not be 0")
        require(x.rank != 0, "input must have at least rank 1")
        if x.shape is None:
            return self.like(x, None if self.keep_num_dims else (None, units))
        if not self.keep_num_dims:
            return self.like(x, (_rows(x.shape, depth), units))
        meet_dims("with keep_num_dims, the input's last dimension and the weights' depth", x.shape[-1], depth)
        return self.like(x, (*x.shape[:-1], units))


def _rows(shape: Dims, depth: Dim) -> Dim:
    """The runtime cuts the input into rows of the weights' depth. An unknown last dimension is taken to be that."""
    if shape[-1] is None:
        return element_count(shape[:-1])
    count = element_count(shape)
    if count is None or depth is None:
        return None
    if count % depth:
        raise Error(f"input {format_shape(shape)}, of {count} elements, does not divide into rows of {depth}")
    return count // depth


@CIRCLE.op
class BatchMatMulOp(SingleResultOp):
    """Multiplies matrices, either of them transposed; the batch dimensions broadcast."""

    name = "circle.batch_matmul"
    OPERATOR = Builtin("BATCH_MATMUL", "BatchMatMulOptions")
    lhs = operand_def(TENSOR)
    rhs = operand_def(TENSOR)
    adjoint_lhs = bool_prop(default=False)
    adjoint_rhs = bool_prop(default=False)
    asymmetric_quantize_inputs = bool_prop(default=False)

    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8", "qi16")
    PER_AXIS: ClassVar[tuple[int, ...]] = (1,)
    ATTRIBUTE_HINTS: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("adj_x", "adj_y"), "TFLite's adj_x and adj_y are named adjoint_lhs and adjoint_rhs in Circle"
    )

    def verify_types(self) -> None:
        super().verify_types()
        kind = kind_of(element_type(self.lhs))
        require_kind(element_type(self.rhs), tuple(dict.fromkeys((kind, "qi8"))), "rhs")
        results = (kind, *_PLAIN_SUMS) if kind == "qi8" else (kind,)
        require_kind(self.result_element(), results, f"for an input of {kind}, the result")
        quant = quantization_of(element_type(self.rhs))
        if quant and (quant.axis is not None or kind in FLOAT):
            require(not any(quant.zero_points), "an rhs with several scales, or for floats, must have zero points of 0")

    def gives_plain_sums(self) -> bool:
        """Whether the result is the 32-bit sums of the stored integers, for which no scale or zero point counts."""
        return bool(self.results) and kind_of(self.result_element()) in _PLAIN_SUMS

    def infer(self, x: TensorInfo, y: TensorInfo) -> TensorInfo:
        rows, left = _matrix(x, self.adjoint_lhs, "lhs")
        right, columns = _matrix(y, self.adjoint_rhs, "rhs")
        meet_dims("the inner dimensions", left, right)
        batch = broadcast(x.shape and x.shape[:-2], y.shape and y.shape[:-2])
        quant = quantization_of(y.element)
        if quant and y.rank is not None and quant.axis not in (None, own := y.rank - 1 - self.adjoint_rhs):
            raise Error(f"rhs can be quantized along the result's columns only, its axis {own}, got {quant.axis}")
        shape = None if batch is None else (*batch, rows, columns)
        return TensorInfo(shape, self.result_element()) if self.gives_plain_sums() else self.like(x, shape)


def _matrix(x: TensorInfo, adjoint: bool, what: str) -> Dims:
    if x.shape is None:
        return None, None
    if len(x.shape) < 2 or 0 in x.shape:
        raise Error(f"{what} must have at least rank 2 and not be empty, got shape {format_shape(x.shape)}")
    rows, columns = x.shape[-2:]
    return (columns, rows) if adjoint else (rows, columns)
