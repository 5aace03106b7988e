"""Recurrent ops. In a model they change their state operands in place; here they return the new states as results."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from xdsl.dialects.builtin import NoneType
from xdsl.ir import Attribute, OpResult, SSAValue
from xdsl.irdl import var_operand_def, var_result_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, bool_prop, int_prop
from tosa_ext.dialects.circle import recurrent_layers as layers
from tosa_ext.dialects.circle.base import (
    CIRCLE,
    FLOAT,
    OPTIONAL_TENSOR,
    Kinds,
    PureCircleOp,
    activation_prop,
    element_type,
    kind_of,
    require_kind,
)
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.dialects.circle.recurrent_layers import RecurrentLayer, T, present
from tosa_ext.errors import Error, require
from tosa_ext.shapes import compatible, meet, meet_dims


class RecurrentOp(PureCircleOp):
    """The operands are those of the model's operator. The results are its outputs, and then each new state."""

    inputs = var_operand_def(OPTIONAL_TENSOR)
    outputs = var_result_def(TENSOR)
    fused_activation_function = activation_prop()

    TYPES: ClassVar[Kinds] = FLOAT
    OPERAND_COUNTS: ClassVar[tuple[int, ...]] = (5,)
    STATES: ClassVar[tuple[int, ...]] = (4,)
    """The positions of the operands that the model's operator changes."""

    @classmethod
    def state_types(cls, operands: Sequence[SSAValue]) -> list[Attribute]:
        """The types of the results that follow the operator's outputs."""
        states = [operands[position].type for position in cls.STATES if position < len(operands)]
        return [type for type in states if not isinstance(type, NoneType)]

    def model_outputs(self) -> Sequence[OpResult]:
        """The results that are outputs of the model's operator."""
        return self.results[: len(self.results) - len(self.state_types(self.operands))]

    def new_states(self) -> Mapping[int, OpResult]:
        """For the position of each state operand, the result that holds its new value."""
        return dict(zip(self.STATES, self.results[len(self.model_outputs()) :], strict=True))

    def present_operands(self) -> list[SSAValue | None]:
        return [None if isinstance(value.type, NoneType) else value for value in self.operands]

    def verify_types(self) -> None:
        if len(self.operands) not in self.OPERAND_COUNTS:
            raise Error(f"must have {' or '.join(map(str, self.OPERAND_COUNTS))} operands, got {len(self.operands)}")
        require(self.model_outputs(), "must have results for its outputs, and then one for the new value of each state")
        super().verify_types()


class LayeredOp(RecurrentOp):
    """An LSTM or an RNN, for one step or for a sequence, in one direction or in both."""

    asymmetric_quantize_inputs = bool_prop(default=False)

    INPUT_RANK: ClassVar[int] = 3

    def layers(self, operands: Sequence[T | None]) -> list[RecurrentLayer[T]]:
        return [layers.rnn_layer(operands[0], operands[1:])]

    def is_time_major(self) -> bool:
        return self.INPUT_RANK == 2 or bool(getattr(self, "time_major", False))

    def merges_outputs(self) -> bool:
        return bool(getattr(self, "merge_outputs", False))

    def rounds(self, steps: int) -> int:
        """How often the runtime goes over a sequence of this length."""
        return 1

    def verify_types(self) -> None:
        super().verify_types()
        self.verify_layers(self.layers(self.present_operands()))

    def verify_layers(self, passes: Sequence[RecurrentLayer[SSAValue]]) -> None:
        for layer in passes:
            layers.verify_layer_types(layer)
        self.require_one_kind(*(layer.gates["output"].weights for layer in passes))

    def infer(self, *operands: TensorInfo | None) -> list[TensorInfo]:
        passes = self.layers(operands)
        x, rank = passes[0].input, self.INPUT_RANK
        leading = meet(x.dims(rank)[:-1], passes[-1].input.dims(rank)[:-1], "the inputs' leading sizes") or ()
        batch = leading[-1 if self.is_time_major() else 0]
        sizes = [layers.output_size(layer, rank, batch) for layer in passes]
        if self.merges_outputs():
            sizes = [None if None in sizes else sum(filter(None, sizes))]
        outputs = [self.like(x, (*leading, size), index) for index, size in enumerate(sizes)]
        return [*outputs, *(state.with_shape(state.shape) for layer in passes for state in layer.states)]


@CIRCLE.op
class RnnOp(LayeredOp):
    """One step of a plain RNN. Operands: input, weights, recurrent weights, bias, state."""

    name = "circle.rnn"
    OPERATOR = Builtin("RNN", "RNNOptions")

    INPUT_RANK: ClassVar[int] = 2


@CIRCLE.op
class UnidirectionalSequenceRnnOp(LayeredOp):
    """A plain RNN over a sequence."""

    name = "circle.unidirectional_sequence_rnn"
    OPERATOR = Builtin("UNIDIRECTIONAL_SEQUENCE_RNN", "SequenceRNNOptions")
    time_major = bool_prop(default=False)


@CIRCLE.op
class BidirectionalSequenceRnnOp(LayeredOp):
    """Two plain RNNs over a sequence, the second from its end."""

    name = "circle.bidirectional_sequence_rnn"
    OPERATOR = Builtin("BIDIRECTIONAL_SEQUENCE_RNN", "BidirectionalSequenceRNNOptions")
    time_major = bool_prop(default=False)
    merge_outputs = bool_prop(default=False)

    OPERAND_COUNTS: ClassVar[tuple[int, ...]] = (12,)
    STATES: ClassVar[tuple[int, ...]] = (4, 8)

    def layers(self, operands: Sequence[T | None]) -> list[RecurrentLayer[T]]:
        x, (aux, forward_weights, backward_weights) = operands[0], operands[9:]
        backward_input = x
        if aux is not None and forward_weights is None:
            # An auxiliary input without weights feeds the backward pass, but the runtime honours that only time-major.
            backward_input, aux = aux if self.time_major else x, None
        return [
            layers.rnn_layer(x, operands[1:5], aux, forward_weights),
            layers.rnn_layer(backward_input, operands[5:9], aux, backward_weights, is_backward=True),
        ]

    def rounds(self, steps: int) -> int:
        """LiteRT's time-major hybrid kernel repeats its work for each step, with the states carried on."""
        return steps if self.time_major and not holds_floats(self.operands[1]) else 1

    def verify_layers(self, passes: Sequence[RecurrentLayer[SSAValue]]) -> None:
        super().verify_layers(passes)
        if (aux := passes[0].aux_input) is not None and (self.time_major or not holds_floats(self.operands[1])):
            shapes = (TensorInfo.of_type(each.type).shape for each in (aux, self.operands[0]))
            require(compatible(*shapes), "the runtime misreads an auxiliary input that is not as deep as the input")


@CIRCLE.op
class SvdfOp(RecurrentOp):
    """A filter over the input and then over time. Operands: input, feature weights, time weights, bias, state."""

    name = "circle.svdf"
    OPERATOR = Builtin("SVDF", "SVDFOptions")
    rank = int_prop()
    asymmetric_quantize_inputs = bool_prop(default=False)

    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8")

    def verify_types(self) -> None:
        super().verify_types()
        x, feature, time, bias, state = self.operands
        stored = kind_of(element_type(feature))
        if holds_floats(x):
            weights = (stored,) if stored in layers.HYBRID_WEIGHTS else FLOAT
            kinds = weights, weights, FLOAT, FLOAT
        else:
            kinds = ("qi8",), ("qi16", "qi8"), layers.INT32, (kind_of(element_type(time)),)
            require(self.fused_activation_function in ("RELU", "NONE"), "an integer SVDF's activation must be RELU")
        names = "the feature weights", "the time weights", "the bias", "the state"
        for value, expected, what in zip((feature, time, bias, state), kinds, names, strict=True):
            if value is not bias or not isinstance(value.type, NoneType):
                require_kind(element_type(value), expected, what)

    def infer(self, *operands: TensorInfo | None) -> list[TensorInfo]:
        x, feature, time, state = (present(operands[at], "an operand but the bias") for at in (0, 1, 2, 4))
        batch, depth = x.dims(2)
        filters, memory = time.dims(2, "the time weights")
        meet(feature.shape, (filters, depth), "the shape of the feature weights and the other operands' sizes")
        require(self.rank > 0 and (filters or 0) % self.rank == 0, "rank must divide the number of filters")
        require(memory != 0, "the time weights must not be empty")
        units = filters and filters // self.rank
        if (bias := operands[3]) is not None:
            meet(bias.shape, (units,), "the shape of the bias and the number of outputs")
        meet(state.shape, (batch, filters and memory and filters * memory), "the state's shape and the weights' sizes")
        return [self.like(x, (batch, units)), state.with_shape(state.shape)]


@CIRCLE.op
class GruOp(RecurrentOp):
    """A GRU over the input's first axis. It starts from `state` in every call, and does not change it.

    Operands: input, the input's weights and bias, the state's weights and bias, state.
    """

    name = "circle.gru"
    OPERATOR = Builtin("GRU", "GRUOptions")
    return_sequences = bool_prop(default=False)
    time_major = bool_prop(default=False)

    OPERAND_COUNTS: ClassVar[tuple[int, ...]] = (6,)
    STATES: ClassVar[tuple[int, ...]] = ()

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_kind(*filter(None, self.present_operands()))
        require(self.fused_activation_function in ("NONE", "TANH"), "a GRU's activation must be NONE or TANH")

    def infer(self, *operands: TensorInfo | None) -> list[TensorInfo]:
        x, weights, recurrent, state = (present(operands[at], "an operand but a bias") for at in (0, 1, 3, 5))
        (steps, batch, depth), (rows, size) = x.dims(3), state.dims(2, "the state")
        batch, gates = meet_dims("the batch sizes", batch, rows), size and 3 * size
        require(self.time_major or batch in (None, 1), "without time_major, the input's second axis must have size 1")
        shapes = (gates, depth), (gates,), (gates, size), (gates,)
        for operand, shape in zip((weights, operands[2], recurrent, operands[4]), shapes, strict=True):
            if operand is not None:
                meet(operand.shape, shape, "the shapes of the weights and biases and the other operands' sizes")
        return [x.with_shape((steps if self.return_sequences else 1, batch, size))]


def holds_floats(value: SSAValue) -> bool:
    return kind_of(element_type(value)) in FLOAT
