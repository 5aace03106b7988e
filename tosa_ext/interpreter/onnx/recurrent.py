"""RNN, GRU and LSTM. The library's kernels ignore `sequence_lens`, `clip` and other activations than the default."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tosa_ext.dialects import onnx
from tosa_ext.dialects.onnx.op import is_present
from tosa_ext.dialects.onnx.recurrent import GATES, Direction, GateActivation, directions_of
from tosa_ext.errors import require
from tosa_ext.interpreter.control_flow import as_returned
from tosa_ext.interpreter.onnx.base import KERNELS, widened
from tosa_ext.kernels import Array
from tosa_ext.kernels.patches import check_steps
from tosa_ext.shapes import format_shape

_ACTIVATIONS: Mapping[str, Callable[..., Array]] = {
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "softsign": lambda x: x / (1 + np.abs(x)),
    "softplus": lambda x: np.logaddexp(x, 0),
    "affine": lambda x, alpha, beta: alpha * x + beta,
    "leakyrelu": lambda x, alpha: np.where(x >= 0, x, alpha * x),
    "thresholdedrelu": lambda x, alpha: np.where(x > alpha, x, 0),
    "scaledtanh": lambda x, alpha, beta: alpha * np.tanh(beta * x),
    "hardsigmoid": lambda x, alpha, beta: np.clip(alpha * x + beta, 0, 1),
    "elu": lambda x, alpha: np.where(x >= 0, x, alpha * np.expm1(x)),
}


class _CellStep(NamedTuple):
    """One direction's step. It takes what the input adds to each gate, and the states, and gives the new states."""

    op: onnx.OnnxOp
    activations: Sequence[GateActivation]
    weights: Array
    bias: Array
    peepholes: Array

    def activated(self, index: int, x: Array, clipped: bool = True) -> Array:
        name, parameters = self.activations[index]
        return _ACTIVATIONS[name](x.clip(-self.op.clip, self.op.clip) if clipped and self.op.clip else x, *parameters)

    def rnn(self, x: Array, hidden: Array) -> list[Array]:
        return [self.activated(0, x + hidden @ self.weights.T + self.bias)]

    def gru(self, x: Array, hidden: Array) -> list[Array]:
        (xz, xr, xh), (hz, hr, hh) = np.split(x, 3, -1), np.split(hidden @ self.weights.T + self.bias, 3, -1)
        update, reset = self.activated(0, xz + hz), self.activated(0, xr + hr)
        if self.op.linear_before_reset:
            past = reset * hh
        else:
            past = (reset * hidden) @ np.split(self.weights, 3)[2].T + np.split(self.bias, 3)[2]
        return [(1 - update) * self.activated(1, xh + past) + update * hidden]

    def lstm(self, x: Array, hidden: Array, cell: Array) -> list[Array]:
        i, o, f, c = np.split(x + hidden @ self.weights.T + self.bias, 4, -1)
        pi, po, pf = np.split(self.peepholes, 3)
        taken = self.activated(0, i + pi * cell)
        kept = 1 - taken if self.op.input_forget else self.activated(0, f + pf * cell)
        cell = kept * cell + taken * self.activated(1, c)
        return [self.activated(0, o + po * cell) * self.activated(2, cell, clipped=False), cell]


@KERNELS.kernel(onnx.RNNOp, onnx.GRUOp, onnx.LSTMOp)
def recurrent(op: onnx.OnnxOp, *operands: Any) -> Any:
    directions, dtype = directions_of(op), operands[0].dtype
    require(operands[0].ndim == operands[2].ndim == 3, "X and R must have rank 3")
    x = widened(operands[0]).swapaxes(0, op.layout or 0)
    (steps, batch, features), size = x.shape, op.hidden_size or operands[2].shape[-1]
    count, rows = len(directions), GATES[op.OP_TYPE] * size
    check_steps(steps)

    def given(name: str, *shape: int) -> Array:
        array = op.argument(name, operands)
        if array is None:
            return np.full(shape, steps) if name == "sequence_lens" else np.zeros(shape, x.dtype)
        require(array.shape == shape, f"{name} must have shape {format_shape(shape)}, got {format_shape(array.shape)}")
        return widened(array)

    weights, recurrence = given("W", count, rows, features), given("R", count, rows, size)
    bias, peepholes, lengths = given("B", count, 2 * rows), given("P", count, 3 * size), given("sequence_lens", batch)
    require(((lengths >= 0) & (lengths <= steps)).all(), f"sequence_lens must be from 0 to {steps}")
    state_shape = (batch, count, size) if op.layout else (count, batch, size)
    names = ("initial_h", "initial_c") if op.OP_TYPE == "LSTM" else ("initial_h",)
    initial = [given(name, *state_shape).swapaxes(0, op.layout or 0) for name in names]
    runs = []
    for at, direction in enumerate(directions):
        cell = _CellStep(op, direction.activations, recurrence[at], bias[at, rows:], peepholes[at])
        runs.append(_run(cell, direction, x @ weights[at].T + bias[at, :rows], lengths, [each[at] for each in initial]))
    outputs, *states = map(np.stack, zip(*runs, strict=True))
    results = [
        outputs.transpose(2, 1, 0, 3) if op.layout else outputs.swapaxes(0, 1),
        *(each.swapaxes(0, op.layout or 0) for each in states),
    ]
    return as_returned(
        [array.astype(dtype) if is_present(value) else None for value, array in zip(op.results, results, strict=False)]
    )


def _run(cell: _CellStep, direction: Direction, inputs: Array, lengths: Array, states: list[Array]) -> list[Array]:
    """The hidden state at each step, which is 0 past the end of a sequence, and the last states."""
    steps: Mapping[str, Callable[..., list[Array]]] = {"RNN": cell.rnn, "GRU": cell.gru, "LSTM": cell.lstm}
    step = steps[cell.op.OP_TYPE]
    outputs = np.zeros((len(inputs), *states[0].shape), inputs.dtype)
    for time in range(len(inputs))[:: -1 if direction.is_backward else 1]:
        active = (time < lengths)[:, None]
        states = [np.where(active, new, old) for new, old in zip(step(inputs[time], *states), states, strict=True)]
        outputs[time] = np.where(active, states[0], 0)
    return [outputs, *(np.where(lengths[:, None] > 0, state, 0) for state in states)]
