"""The LSTMs."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import OpResult, SSAValue

from tosa_ext.dialects.base import TENSOR, TensorInfo, attr_prop, bool_prop, choice_prop, float_prop
from tosa_ext.dialects.circle import recurrent_layers as layers
from tosa_ext.dialects.circle.base import CIRCLE, FLOAT, Kinds, element_type, require_kind
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.dialects.circle.recurrent import LayeredOp, RecurrentOp, holds_floats
from tosa_ext.dialects.circle.recurrent_layers import RecurrentLayer, T, present
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.dialects.quantized_values import affine_of, element_affine
from tosa_ext.errors import Error, require
from tosa_ext.kernels.quantized.affine import Affine
from tosa_ext.kernels.quantized.tables import exponent_of
from tosa_ext.shapes import meet, meet_dims

BASIC_CELL_BITS = 4
"""The integer bits of the cell state in the BASIC kernel."""


def cell_integer_bits(cell_state: SSAValue) -> int:
    cell = affine_of(cell_state)
    if (exponent := exponent_of(cell)) is None or not -15 <= exponent <= -9:
        raise Error(f"the cell state's scale must be a power of two from 2^-15 to 2^-9, got {cell.scale:g}")
    return 15 + exponent


class AnyLstmOp(LayeredOp):
    cell_clip = float_prop(default=0.0)
    proj_clip = float_prop(default=0.0)
    intermediates = attr_prop(ArrayAttr, "a list of tensor types", default=None)
    """The types of the operator's intermediate tensors, whose scales the integer kernel computes with."""

    OPERAND_COUNTS: ClassVar[tuple[int, ...]] = (20, 24)
    STATES: ClassVar[tuple[int, ...]] = (18, 19)

    def layers(self, operands: Sequence[T | None]) -> list[RecurrentLayer[T]]:
        return [layers.lstm_layer(operands[0], operands[1:18], operands[18:20], operands[20:])]

    def verify_layers(self, passes: Sequence[RecurrentLayer[SSAValue]]) -> None:
        require(self.cell_clip >= 0 and self.proj_clip >= 0, "cell_clip and proj_clip must not be negative")
        require(all(map(TENSOR.verifies, self.intermediates or ())), "intermediates must be a list of tensor types")
        super().verify_layers(passes)
        require(self.fused_activation_function != "NONE", "with no activation, the runtime's LSTM reads stale memory")
        if not holds_floats(self.operands[0]):
            require(self.fused_activation_function == "TANH", "an integer LSTM's activation must be TANH")
            self._verify_integer_layer(passes[0])

    def _verify_integer_layer(self, layer: RecurrentLayer[SSAValue]) -> None:
        cell_integer_bits(layer.states[1])
        x, state, output = affine_of(layer.input), affine_of(layer.states[0]), layer.gates["output"]
        if x.dtype.itemsize == 2:
            is_plain = "input" in layer.gates and layer.projection is output.peephole is output.norm_weights is None
            require(is_plain, "no runtime has a 16-bit LSTM with coupled gates, peepholes, a projection or layer norm")
            require(x.zero == state.zero == 0, "16-bit activations must have a zero point of 0")
            return
        if (count := len(self.intermediates or ())) != 5:
            raise Error(f"an 8-bit LSTM must have 5 intermediates, got {count}; the kernel with 12 is not supported")
        self.intermediate(4)
        for name in layer.gates if layer.has_layer_norm else ():
            self.intermediate(layers.LSTM_GATES.index(name))

    def intermediate(self, index: int) -> Affine:
        """The first four belong to the gates, and the last to the hidden values."""
        element = TensorInfo.of_type(tuple(self.intermediates or ())[index]).element
        require(quantization_of(element), f"intermediate {index} must be quantized")
        return element_affine(element)


@CIRCLE.op
class UnidirectionalSequenceLstmOp(AnyLstmOp):
    """An LSTM over a sequence: float, hybrid, or integer with 8- or 16-bit activations."""

    name = "circle.unidirectional_sequence_lstm"
    OPERATOR = Builtin(
        "UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTMOptions", not_stored=("intermediates",)
    )
    time_major = bool_prop(default=False)
    diagonal_recurrent_tensors = bool_prop(default=False)
    """Only a note: as in the runtime, the rank of the recurrent weights decides."""

    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8", "qi16")


@CIRCLE.op
class BidirectionalSequenceLstmOp(AnyLstmOp):
    """Two LSTMs over a sequence, the second from its end."""

    name = "circle.bidirectional_sequence_lstm"
    OPERATOR = Builtin("BIDIRECTIONAL_SEQUENCE_LSTM", "BidirectionalSequenceLSTMOptions", not_stored=("intermediates",))
    time_major = bool_prop(default=True)
    merge_outputs = bool_prop(default=False)

    OPERAND_COUNTS: ClassVar[tuple[int, ...]] = (48,)
    STATES: ClassVar[tuple[int, ...]] = (35, 36, 37, 38)

    def layers(self, operands: Sequence[T | None]) -> list[RecurrentLayer[T]]:
        x, aux = operands[0], operands[39]
        backward_input = x
        if aux is not None and operands[41] is None:
            # An auxiliary input without weights feeds the backward pass.
            backward_input, aux = aux, None
        return [
            layers.lstm_layer(x, operands[1:18], operands[35:37], (), aux, operands[40:44]),
            layers.lstm_layer(backward_input, operands[18:35], operands[37:39], (), aux, operands[44:], True),
        ]


@CIRCLE.op
class LstmOp(AnyLstmOp):
    """One step of an LSTM. The BASIC kernel's operands: input, last output, all weights, bias, cell state."""

    name = "circle.lstm"
    OPERATOR = Builtin("LSTM", "LSTMOptions", enums={"kernel_type": "LSTMKernelType"}, not_stored=("intermediates",))
    kernel_type = choice_prop("FULL", "BASIC", default="FULL")

    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8", "qu8")
    OPERAND_COUNTS: ClassVar[tuple[int, ...]] = (5, 20, 24)
    INPUT_RANK: ClassVar[int] = 2

    @property
    def is_basic(self) -> bool:
        return self.kernel_type == "BASIC"

    def new_states(self) -> Mapping[int, OpResult]:
        return {1: self.results[0], 4: self.results[1]} if self.is_basic else super().new_states()

    def verify_types(self) -> None:
        require(self.is_basic == (len(self.operands) == 5), "the BASIC kernel, and no other, must have 5 operands")
        if not self.is_basic:
            require_kind(element_type(self.operands[0]), (*FLOAT, "qi8"), "the FULL kernel's input")
            return super().verify_types()
        RecurrentOp.verify_types(self)
        require(len(self.results) == 4, "the BASIC kernel must have 4 results")
        narrow, wide, bias = (FLOAT,) * 3 if holds_floats(self.operands[0]) else (("qu8",), ("qi16",), ("qi32",))
        kinds = narrow, narrow, narrow, bias, wide, narrow, wide, narrow, wide
        for value, expected in zip((*self.operands, *self.results), kinds, strict=True):
            require_kind(element_type(value), expected, "each operand and result of the BASIC kernel")
        if not holds_floats(self.operands[0]):
            exponent = exponent_of(affine_of(self.results[1]))
            require(exponent == BASIC_CELL_BITS - 15, "the cell state's scale must be 2^-11")
        return None

    def infer(self, *operands: TensorInfo | None) -> list[TensorInfo]:
        if not self.is_basic:
            return super().infer(*operands)
        x, last, weights, bias, cell = (present(each, "an operand") for each in operands)
        rows, size = meet(last.dims(2, "the last output"), cell.dims(2, "the cell state"), "the states") or ()
        batch, depth = meet_dims("the batch sizes", rows, x.dims(2)[0]), x.dims(2)[1]
        joined = None if depth is None or size is None else depth + size
        gates = size and 4 * size
        meet(weights.shape, (gates, joined), "the shape of the weights and the other operands' sizes")
        meet(bias.shape, (gates,), "the shape of the bias and the other operands' sizes")
        sizes = size, size, joined, gates
        return [TensorInfo((batch, each), self.result_element(index)) for index, each in enumerate(sizes)]
