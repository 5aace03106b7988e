"""LSTMs, RNNs and GRUs over a sequence, and the cells that compute with floats.

The inputs' share of the gates is one product for all steps. A short sequence is unrolled, and a long one is a loop.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Protocol

from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.circle.recurrent_layers import NORM_EPSILON, RecurrentLayer, present
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.circle_to_tosa import recurrent_parts as parts
from tosa_ext.transforms.circle_to_tosa.integer_lstm import IntegerLstmRecipe, basic_integer_lstm
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.inexact import Rule
from tosa_ext.transforms.to_tosa.layout import tiled
from tosa_ext.transforms.to_tosa.loops import item, repeated
from tosa_ext.transforms.to_tosa.reductions import along_rows
from tosa_ext.transforms.to_tosa.shorthand import add, mul, sub

PATTERNS = PatternSet()
INEXACT: Mapping[tuple[type[Operation], ...], Rule] = {(circle.RecurrentOp,): parts.float_inexactness}

_Values = Sequence[SSAValue]
_SWAP = (1, 0, 2)


class CellRecipe(Protocol):
    def input_shares(self, build: Lowering, x: SSAValue, aux: SSAValue | None) -> SSAValue:
        """What the inputs add to the gates, for all steps at once."""

    def step(self, build: Lowering, shares: SSAValue, states: _Values) -> _Values:
        """The new states, of which the first is the output."""


def _sigmoid(build: Lowering, x: SSAValue) -> SSAValue:
    return build.emit(tosa.SigmoidOp, x)


def _clipped(build: Lowering, x: SSAValue, limit: float) -> SSAValue:
    return build.clamp(x, -limit, limit) if limit else x


def _with_bias(build: Lowering, x: SSAValue, bias: Operand | None) -> SSAValue:
    return x if bias is None else add(build, x, bias.value)


class _FloatCellRecipe:
    """An RNN's or an LSTM's, with float or hybrid weights."""

    def __init__(self, op: circle.LayeredOp, build: Lowering, layer: RecurrentLayer[Operand]) -> None:
        self._op, self._layer = op, layer
        self._from_state = self._product(build, layer.of_gates("recurrent_weights"))

    def _product(self, build: Lowering, weights: Sequence[Operand]) -> parts.Product:
        return parts.float_product(build, weights, self._op.asymmetric_quantize_inputs)

    def input_shares(self, build: Lowering, x: SSAValue, aux: SSAValue | None) -> SSAValue:
        layer = self._layer
        shares = self._product(build, layer.of_gates("weights"))(build, x)
        if not layer.has_layer_norm:
            shares = add(build, shares, parts.stacked(build, layer.of_gates("bias")))
        if aux is not None:
            shares = add(build, shares, self._product(build, layer.of_gates("aux_weights"))(build, aux))
        return shares

    def step(self, build: Lowering, shares: SSAValue, states: _Values) -> _Values:
        op, layer, sums = self._op, self._layer, add(build, shares, self._from_state(build, states[0]))
        function = op.fused_activation_function
        if not isinstance(op, circle.AnyLstmOp):
            return [parts.activation(build, sums, function)]
        gates = dict(zip(layer.gates, parts.columns(build, sums, len(layer.gates)), strict=True))

        def gate(name: str, cell: SSAValue) -> SSAValue:
            value = self._gate(build, name, gates[name], cell)
            return parts.activation(build, value, function) if name == "cell" else _sigmoid(build, value)

        cell = states[1]
        kept = gate("forget", cell)
        taken = gate("input", cell) if "input" in gates else sub(build, 1, kept)
        cell = add(build, mul(build, kept, cell), mul(build, taken, gate("cell", cell)))
        cell = _clipped(build, cell, op.cell_clip)
        output = mul(build, gate("output", cell), parts.activation(build, cell, function))
        if layer.projection is not None:
            output = self._product(build, [layer.projection])(build, output)
            output = _clipped(build, _with_bias(build, output, layer.projection_bias), op.proj_clip)
        return output, cell

    def _gate(self, build: Lowering, name: str, sums: SSAValue, cell: SSAValue) -> SSAValue:
        gate = self._layer.gates[name]

        def mean(x: SSAValue) -> SSAValue:
            return mul(build, along_rows(build, tosa.ReduceSumOp, x), 1 / gate.bias.size(0))

        if gate.peephole is not None:
            sums = add(build, sums, mul(build, parts.float_weights(build, gate.peephole), cell))
        if gate.norm_weights is not None:
            centered = sub(build, sums, mean(sums))
            inverse = build.emit(tosa.RsqrtOp, add(build, mean(mul(build, centered, centered)), NORM_EPSILON))
            sums = add(build, mul(build, mul(build, centered, inverse), gate.norm_weights.value), gate.bias.value)
        return sums


@PATTERNS.add(
    circle.RnnOp,
    circle.UnidirectionalSequenceRnnOp,
    circle.BidirectionalSequenceRnnOp,
    circle.LstmOp,
    circle.UnidirectionalSequenceLstmOp,
    circle.BidirectionalSequenceLstmOp,
)
def _layered(op: circle.LayeredOp, build: Lowering, *operands: Operand | None) -> _Values:
    build.share_constants()
    if isinstance(op, circle.LstmOp) and op.is_basic:
        given = [present(each, "an operand") for each in operands]
        return _basic_lstm(build, *given) if given[0].quant is None else basic_integer_lstm(op, build, *given)
    outputs, states = list[SSAValue](), list[SSAValue]()
    for layer in op.layers(operands):
        cell: CellRecipe
        if isinstance(op, circle.AnyLstmOp) and layer.input.quant is not None:
            cell = IntegerLstmRecipe(op, build, layer)
        else:
            cell = _FloatCellRecipe(op, build, layer)
        output, new_states = _lower_layer(op, build, layer, cell)
        outputs.append(output)
        states += new_states
    return [*([build.concat(outputs, 2)] if op.merges_outputs() else outputs), *states]


def _lower_layer(
    op: circle.LayeredOp, build: Lowering, layer: RecurrentLayer[Operand], cell: CellRecipe
) -> tuple[SSAValue, _Values]:
    recurrent = layer.gates["output"].recurrent_weights
    sizes = recurrent.size(-1), recurrent.size(0)
    steps = 1 if op.INPUT_RANK == 2 else layer.input.size(0 if op.is_time_major() else 1)
    batch = math.prod(layer.states[0].sizes()) // max(sizes[0], 1)

    def swapped(x: SSAValue) -> SSAValue:
        return x if op.is_time_major() else build.transpose(x, _SWAP)

    def in_running_order(x: SSAValue) -> SSAValue:
        return build.emit(tosa.ReverseOp, x, axis=0) if layer.is_backward else x

    def as_rows(x: Operand) -> SSAValue:
        return build.reshape(in_running_order(swapped(x.value)), (steps * batch, x.size(-1)))

    def step(inner: Lowering, number: SSAValue, old: _Values) -> tuple[_Values, _Values]:
        new = cell.step(inner, item(inner, all_shares, number), old)
        return new, new[:1]

    shares = cell.input_shares(build, as_rows(layer.input), as_rows(layer.aux_input) if layer.aux_input else None)
    rounds = op.rounds(steps)
    all_shares = tiled(build, build.reshape(shares, (steps, batch, dims_of(shares)[1])), (rounds, 1, 1))
    first = [build.reshape(state.value, (batch, size)) for state, size in zip(layer.states, sizes, strict=False)]
    states, (outputs,) = repeated(build, rounds * steps, first, step)
    outputs = swapped(in_running_order(build.slice_axis(outputs, 0, (rounds - 1) * steps, steps)))
    new_states = [build.reshape(new, old.sizes()) for new, old in zip(states, layer.states, strict=True)]
    return build.reshape(outputs, dims_of(outputs)[-op.INPUT_RANK :]), new_states


def _basic_lstm(build: Lowering, x: Operand, last: Operand, weights: Operand, bias: Operand, cell: Operand) -> _Values:
    joined = build.concat([x.value, last.value], 1)
    sums = parts.weighted_sums(build, joined, weights.value, bias.value)
    taken, new, kept, shown = parts.columns(build, sums, 4)
    added = mul(build, _sigmoid(build, taken), build.emit(tosa.TanhOp, new))
    new_cell = add(build, added, mul(build, _sigmoid(build, kept), cell.value))
    return [mul(build, _sigmoid(build, shown), build.emit(tosa.TanhOp, new_cell)), new_cell, joined, sums]


@PATTERNS.add(circle.GruOp)
def _gru(
    op: circle.GruOp,
    build: Lowering,
    x: Operand,
    weights: Operand,
    bias: Operand | None,
    recurrent: Operand,
    recurrent_bias: Operand | None,
    state: Operand,
) -> SSAValue:
    def step(inner: Lowering, number: SSAValue, old: _Values) -> tuple[_Values, _Values]:
        shares = parts.columns(inner, item(inner, all_shares, number), 3)
        past = parts.columns(inner, _with_bias(inner, parts.weighted_sums(inner, old[0], matrix), recurrent_bias), 3)
        kept, reset = (_sigmoid(inner, add(inner, shares[at], past[at])) for at in (0, 1))
        candidate = inner.emit(tosa.TanhOp, add(inner, mul(inner, reset, past[2]), shares[2]))
        new = [add(inner, mul(inner, kept, old[0]), mul(inner, sub(inner, 1, kept), candidate))]
        return new, new if op.return_sequences else []

    build.share_constants()
    steps, (batch, size), matrix = x.size(0), state.sizes(), recurrent.value
    sums = parts.weighted_sums(build, build.reshape(x.value, (steps * batch, x.size(2))), weights.value)
    all_shares = build.reshape(_with_bias(build, sums, bias), (steps, batch, 3 * size))
    (last,), outputs = repeated(build, steps, [state.value], step)
    return outputs[0] if op.return_sequences else build.reshape(last, (1, batch, size))
