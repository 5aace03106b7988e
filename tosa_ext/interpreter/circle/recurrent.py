"""LSTMs, RNNs and GRUs over a sequence, and the cells that compute with floats."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext import limits
from tosa_ext.dialects import circle
from tosa_ext.dialects.circle.recurrent_layers import NORM_EPSILON, RecurrentLayer, present
from tosa_ext.dialects.quantized_values import affine_of
from tosa_ext.interpreter.circle.base import FLOAT_ACTIVATIONS, KERNELS
from tosa_ext.interpreter.circle.integer_lstm import IntegerLstmCell, basic_integer_lstm
from tosa_ext.kernels import Array
from tosa_ext.kernels.activations import logistic
from tosa_ext.kernels.matmul import matmul
from tosa_ext.kernels.quantized.on_the_fly import hybrid_product, quantized_rows


class CellKernel(Protocol):
    def input_shares(self, x: Array, aux: Array | None) -> Array:
        """What the inputs add to the gates, for all steps at once."""

    def step(self, shares: Array, states: Sequence[Array]) -> Sequence[Array]:
        """The new states, of which the first is the output."""


def product(weights: Sequence[Array], values: Sequence[SSAValue], asymmetric: bool) -> Callable[[Array], Array]:
    """Multiplies rows of floats by these matrices, and puts the results side by side. `values` have their scales."""
    stacked = np.concatenate(weights) if len(weights) > 1 else weights[0]
    if stacked.ndim == 1:
        return lambda x: np.tile(x, len(weights)) * stacked
    if stacked.dtype.kind == "f":
        return lambda x: matmul(x, stacked.T)
    scales = np.repeat([affine_of(value).scale for value in values], len(weights[0]))
    return lambda x: hybrid_product(quantized_rows(x, asymmetric), stacked.view(np.int8), scales)


def float_weights(weights: Array, value: SSAValue) -> Array:
    """For the weights that a hybrid op dequantizes."""
    return weights if weights.dtype.kind == "f" else weights.view(np.int8) * affine_of(value).scale


def activation(x: Array, name: str) -> Array:
    """Unlike other ops, these let an infinity pass."""
    if name == "RELU":
        return np.maximum(x, np.float32(0))
    if name != "NONE":
        FLOAT_ACTIVATIONS[name](x := x.copy())
    return x


def _sigmoid(x: Array) -> Array:
    return logistic(x, np.exp)


def _clipped(x: Array, limit: float) -> Array:
    return x.clip(-limit, limit) if limit else x


class _FloatCellKernel:
    """An RNN's or an LSTM's, with float or hybrid weights."""

    def __init__(self, op: circle.LayeredOp, layer: RecurrentLayer[Array], values: RecurrentLayer[SSAValue]) -> None:
        self._op, self._layer, self._values = op, layer, values
        self._from_state = self._product("recurrent_weights")

    def _product(self, role: str) -> Callable[[Array], Array]:
        return product(self._layer.of_gates(role), self._values.of_gates(role), self._op.asymmetric_quantize_inputs)

    def input_shares(self, x: Array, aux: Array | None) -> Array:
        shares = self._product("weights")(x)
        if not self._layer.has_layer_norm:
            shares += np.concatenate(self._layer.of_gates("bias"))
        return shares if aux is None else shares + self._product("aux_weights")(aux)

    def step(self, shares: Array, states: Sequence[Array]) -> Sequence[Array]:
        op, layer, sums = self._op, self._layer, shares + self._from_state(states[0])
        function = op.fused_activation_function
        if not isinstance(op, circle.AnyLstmOp):
            return [activation(sums, function)]
        gates, cell = layer.by_gate(sums), states[1]
        kept = _sigmoid(self._gate("forget", gates["forget"], cell))
        taken = _sigmoid(self._gate("input", gates["input"], cell)) if "input" in gates else 1 - kept
        cell = _clipped(
            kept * cell + taken * activation(self._gate("cell", gates["cell"], cell), function), op.cell_clip
        )
        output = _sigmoid(self._gate("output", gates["output"], cell)) * activation(cell, function)
        if layer.projection is not None:
            value = present(self._values.projection, "the projection")
            output = product([layer.projection], [value], op.asymmetric_quantize_inputs)(output)
            output = _clipped(output if layer.projection_bias is None else output + layer.projection_bias, op.proj_clip)
        return output, cell

    def _gate(self, name: str, sums: Array, cell: Array) -> Array:
        gate = self._layer.gates[name]
        if gate.peephole is not None:
            sums = sums + float_weights(gate.peephole, present(self._values.gates[name].peephole, "a peephole")) * cell
        if gate.norm_weights is not None:
            centered = sums - sums.mean(1, keepdims=True)
            variance = np.square(centered).mean(1, keepdims=True)
            sums = centered * (1 / np.sqrt(variance + NORM_EPSILON)) * gate.norm_weights + gate.bias
        return sums


@KERNELS.kernel(circle.LayeredOp)
def layered(op: circle.LayeredOp, *operands: Array | None) -> list[Array]:
    if isinstance(op, circle.LstmOp) and op.is_basic:
        arrays = [present(each, "an operand") for each in operands]
        return _basic_lstm(*arrays) if arrays[0].dtype.kind == "f" else basic_integer_lstm(op, *arrays)
    outputs, states = [], []
    for layer, values in zip(op.layers(operands), op.layers(op.present_operands()), strict=True):
        cell: CellKernel
        if isinstance(op, circle.AnyLstmOp) and layer.input.dtype.kind != "f":
            cell = IntegerLstmCell(op, layer)
        else:
            cell = _FloatCellKernel(op, layer, values)
        output, new_states = _run_layer(op, layer, cell)
        outputs.append(output)
        states += new_states
    return [*([np.concatenate(outputs, -1)] if op.merges_outputs() else outputs), *states]


def _run_layer(op: circle.LayeredOp, layer: RecurrentLayer[Array], cell: CellKernel) -> tuple[Array, list[Array]]:
    def by_steps(x: Array) -> Array:
        """A view with the steps on its first axis, in the order in which they run."""
        steps = x[None] if x.ndim == 2 else x if op.is_time_major() else x.swapaxes(0, 1)
        return steps[::-1] if layer.is_backward else steps

    def as_rows(x: Array) -> Array:
        return by_steps(x).reshape(steps * batch, x.shape[-1])

    steps, batch, _ = by_steps(layer.input).shape
    recurrent = layer.gates["output"].recurrent_weights
    sizes = recurrent.shape[-1], recurrent.shape[0]
    limits.WORK.check(op.rounds(steps) * steps * batch * recurrent.size * len(layer.gates))
    shares = cell.input_shares(as_rows(layer.input), None if layer.aux_input is None else as_rows(layer.aux_input))
    states: Sequence[Array] = [state.reshape(batch, size) for state, size in zip(layer.states, sizes, strict=False)]
    output = np.empty((*layer.input.shape[:-1], sizes[0]), layer.input.dtype)
    for _ in range(op.rounds(steps)):
        for own_shares, own_output in zip(shares.reshape(steps, batch, shares.shape[1]), by_steps(output), strict=True):
            states = cell.step(own_shares, states)
            own_output[...] = states[0]
    return output, [new.astype(old.dtype).reshape(old.shape) for new, old in zip(states, layer.states, strict=True)]


def _basic_lstm(x: Array, last: Array, weights: Array, bias: Array, cell: Array) -> list[Array]:
    joined = np.concatenate([x, last], 1)
    sums = matmul(joined, weights.T) + bias
    taken, new, kept, shown = np.split(sums, 4, 1)
    cell = _sigmoid(taken) * np.tanh(new) + _sigmoid(kept) * cell
    return [_sigmoid(shown) * np.tanh(cell), cell, joined, sums]


@KERNELS.kernel(circle.GruOp)
def gru(
    op: circle.GruOp,
    x: Array,
    weights: Array,
    bias: Array | None,
    recurrent: Array,
    recurrent_bias: Array | None,
    state: Array,
) -> Array:
    def thirds(rows: Array, matrix: Array, offsets: Array | None) -> list[Array]:
        sums = matmul(rows, matrix.T)
        return np.split(sums if offsets is None else sums + offsets, 3, -1)

    outputs = np.empty((len(x), *state.shape), x.dtype)
    for output, *shares in zip(outputs, *thirds(x, weights, bias), strict=True):
        past = thirds(state, recurrent, recurrent_bias)
        kept, reset = _sigmoid(shares[0] + past[0]), _sigmoid(shares[1] + past[1])
        output[...] = state = kept * state + (1 - kept) * np.tanh(reset * past[2] + shares[2])
    return outputs if op.return_sequences else state[None]
