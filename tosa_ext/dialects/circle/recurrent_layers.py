"""The operands of an LSTM or an RNN, sorted by their roles, and the rules for their shapes and types."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from xdsl.ir import SSAValue

from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.circle.base import FLOAT, Kinds, element_type, kind_of, require_kind
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.shapes import Dim, element_count, format_shape, meet, meet_dims

T = TypeVar("T")
"""What stands for an operand: its value, its `TensorInfo`, its array, or its `Operand` in a lowering."""

NORM_EPSILON = 1e-8
LSTM_GATES = ("input", "forget", "cell", "output")
HYBRID_WEIGHTS: Kinds = ("qi8", "qu8")
"""Early converters marked these weights as uint8. The runtime reads their bytes as int8 all the same."""
INT32: Kinds = ("qi32", "i32")


@dataclass(frozen=True)
class Gate(Generic[T]):
    weights: T
    recurrent_weights: T
    """A matrix, or in an LSTM possibly the diagonal of one."""
    bias: T
    aux_weights: T | None = None
    peephole: T | None = None
    norm_weights: T | None = None


@dataclass(frozen=True)
class RecurrentLayer(Generic[T]):
    """One pass over a sequence. A bidirectional op makes two."""

    input: T
    gates: Mapping[str, Gate[T]]
    """An RNN has only the gate "output". An LSTM with coupled input and forget gates has no gate "input"."""
    states: Sequence[T]
    """The last output, and for an LSTM the cell state."""
    aux_input: T | None = None
    projection: T | None = None
    projection_bias: T | None = None
    is_backward: bool = False

    @property
    def is_lstm(self) -> bool:
        return len(self.states) == 2

    @property
    def has_layer_norm(self) -> bool:
        return self.gates["output"].norm_weights is not None

    def of_gates(self, role: str) -> list[T]:
        """Each gate's operand of this role, such as "bias"."""
        return [getattr(gate, role) for gate in self.gates.values()]

    def by_gate(self, sums: Array) -> dict[str, Array]:
        """Each gate's part of a matrix that holds all of them side by side."""
        size = sums.shape[1] // len(self.gates)
        return {name: sums[:, index * size : (index + 1) * size] for index, name in enumerate(self.gates)}


def present(operand: T | None, what: str) -> T:
    if operand is None:
        raise Error(f"{what} must not be absent")
    return operand


def lstm_layer(
    input: T | None,
    parameters: Sequence[T | None],
    states: Sequence[T | None],
    norms: Sequence[T | None] = (),
    aux_input: T | None = None,
    aux_weights: Sequence[T | None] = (),
    is_backward: bool = False,
) -> RecurrentLayer[T]:
    """`parameters` are the 17 weights and biases, in the order of a model's operator."""
    absent = (None,) * len(LSTM_GATES)
    peepholes = (*parameters[8:10], None, parameters[10])
    columns = parameters[:4], parameters[4:8], parameters[11:15], aux_weights or absent, peepholes, norms or absent
    gates = {}
    for name, weights, recurrent, bias, aux, peephole, norm in zip(LSTM_GATES, *columns, strict=True):
        if name != "input" or weights is not None or recurrent is not None:
            what = f"the {name} gate's weights and bias"
            gates[name] = Gate(
                present(weights, what), present(recurrent, what), present(bias, what), aux, peephole, norm
            )
    for what, operands in {
        "auxiliary weights": [gate.aux_weights for gate in gates.values()],
        "peephole weights": [gate.peephole for name, gate in gates.items() if name != "cell"],
        "layer norm coefficients": [gate.norm_weights for gate in gates.values()],
    }.items():
        require(len({each is None for each in operands}) == 1, f"must have {what} for all gates or for none")
    projection, projection_bias = parameters[15:]
    require(projection is not None or projection_bias is None, "a projection bias needs projection weights")
    held = [present(state, "a state") for state in states]
    return RecurrentLayer(present(input, "the input"), gates, held, aux_input, projection, projection_bias, is_backward)


def rnn_layer(
    input: T | None,
    parameters: Sequence[T | None],
    aux_input: T | None = None,
    aux_weights: T | None = None,
    is_backward: bool = False,
) -> RecurrentLayer[T]:
    weights, recurrent, bias, state = (present(each, "the weights, the bias and the state") for each in parameters)
    gates = {"output": Gate(weights, recurrent, bias, aux_weights)}
    return RecurrentLayer(present(input, "the input"), gates, [state], aux_input, is_backward=is_backward)


def output_size(layer: RecurrentLayer[TensorInfo], rank: int, batch: Dim) -> Dim:
    """The size of the output's last axis, once all the sizes are found to agree. `rank` is the input's."""
    *leading, depth = layer.input.dims(rank)
    cells = meet_dims("the gates' sizes", *(gate.weights.dims(2, "the weights")[0] for gate in layer.gates.values()))
    require(cells != 0, "the weights must have at least one row")
    outputs = cells if layer.projection is None else layer.projection.dims(2, "the projection weights")[0]
    aux_depth = None if layer.aux_input is None else layer.aux_input.dims(rank, "the auxiliary input")[-1]
    expected = [
        ("auxiliary input", layer.aux_input, (*leading, aux_depth)),
        ("projection weights", layer.projection, (outputs, cells)),
        ("projection bias", layer.projection_bias, (outputs,)),
    ]
    for name, gate in layer.gates.items():
        require((gate.aux_weights is None) == (layer.aux_input is None), "auxiliary weights need an auxiliary input")
        is_diagonal = layer.is_lstm and gate.recurrent_weights.rank == 1
        recurrent = (
            (meet_dims("the cell's and the output's sizes", cells, outputs),) if is_diagonal else (cells, outputs)
        )
        expected += [
            (f"{name} gate's weights", gate.weights, (cells, depth)),
            (f"{name} gate's recurrent weights", gate.recurrent_weights, recurrent),
            (f"{name} gate's auxiliary weights", gate.aux_weights, (cells, aux_depth)),
            *((f"{name} gate's vectors", each, (cells,)) for each in (gate.bias, gate.peephole, gate.norm_weights)),
        ]
    for what, operand, shape in expected:
        if operand is not None:
            meet(operand.shape, shape, f"the shape of the {what} and the other operands' sizes")
    for state, size in zip(layer.states, (outputs, cells), strict=False):
        _require_state_size(state, batch, size)
    return outputs


def _require_state_size(state: TensorInfo, batch: Dim, size: Dim) -> None:
    counts = element_count(state.shape), element_count((batch, size))
    if None not in counts and counts[0] != counts[1]:
        raise Error(f"a state of shape {format_shape(state.shape)} does not fit a batch of {batch} with {size} values")


def verify_layer_types(layer: RecurrentLayer[SSAValue]) -> None:
    for what, operand, kinds in _expected_kinds(layer):
        if operand is not None:
            require_kind(element_type(operand), kinds, what)


def _expected_kinds(layer: RecurrentLayer[SSAValue]) -> Iterator[tuple[str, SSAValue | None, Kinds]]:
    activations, stored = (kind_of(element_type(each)) for each in (layer.input, layer.gates["output"].weights))
    is_integer = activations not in FLOAT
    weights = ("qi8",) if is_integer else (stored,) if stored in HYBRID_WEIGHTS else FLOAT
    wide = ("qi16",) if is_integer else FLOAT
    biases = {"qi8": INT32, "qi16": ("qi64", "i64")}.get(activations, FLOAT)
    diagonals = {TensorInfo.of_type(gate.recurrent_weights.type).rank == 1 for gate in layer.gates.values()}
    require(len(diagonals) == 1, "the recurrent weights must be diagonal for all gates or for none")
    is_diagonal = diagonals.pop()
    require(not (is_diagonal and is_integer), "an integer LSTM cannot have diagonal recurrent weights")
    for gate in layer.gates.values():
        yield "the weights", gate.weights, weights
        yield "the auxiliary weights", gate.aux_weights, weights
        yield "the recurrent weights", gate.recurrent_weights, FLOAT if is_diagonal else weights
        yield "the peephole weights", gate.peephole, wide if is_integer else weights
        yield "the layer norm coefficients", gate.norm_weights, wide
        yield "a bias", gate.bias, biases
    yield "the auxiliary input", layer.aux_input, (activations,)
    yield "the projection weights", layer.projection, weights
    yield "the projection bias", layer.projection_bias, biases
    for state, kinds in zip(layer.states, ((activations,), wide), strict=False):
        yield "a state", state, kinds
