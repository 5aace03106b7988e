"""RNN, GRU and LSTM. The input's share of the gates is one product for all steps."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext.dialects import onnx, tosa
from tosa_ext.dialects.base import info_of
from tosa_ext.dialects.onnx.recurrent import GATES, Direction, directions_of
from tosa_ext.errors import require
from tosa_ext.shapes import compatible, format_shape
from tosa_ext.shapes.axes import inserted
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering, Operand
from tosa_ext.transforms.onnx_to_tosa.matmul import product
from tosa_ext.transforms.onnx_to_tosa.patterns import OnnxPatterns
from tosa_ext.transforms.onnx_to_tosa.unary import FORMULAS
from tosa_ext.transforms.to_tosa.loops import item, repeated
from tosa_ext.transforms.to_tosa.shorthand import add, greater, mul, select, sub

PATTERNS = OnnxPatterns()

_Values = Sequence[SSAValue]
_ACTIVATIONS: Mapping[str, Callable[..., SSAValue]] = {
    **{name.lower(): formula for name, formula in FORMULAS.items()},
    "relu": lambda build, x: build.clamp(x, 0, np.inf),
    "tanh": lambda build, x: build.emit(tosa.TanhOp, x),
    "sigmoid": lambda build, x: build.emit(tosa.SigmoidOp, x),
    "affine": lambda build, x, alpha, beta: add(build, mul(build, x, alpha), beta),
    "scaledtanh": lambda build, x, alpha, beta: mul(build, build.emit(tosa.TanhOp, mul(build, x, beta)), alpha),
}


def _split(build: Lowering, value: SSAValue, count: int, axis: int = -1) -> list[SSAValue]:
    if (known := info_of(value).value) is not None:
        return [build.const(part) for part in np.split(known, count, axis)]
    size = (dims_of(value)[axis] or 0) // count
    return [build.slice_axis(value, axis, at * size, size) for at in range(count)]


class _Cell:
    """One direction's step. It takes what the input adds to each gate, and the states, and gives the new states."""

    def __init__(
        self, op: onnx.OnnxOp, build: Lowering, direction: Direction, weights: SSAValue, bias: SSAValue | None
    ) -> None:
        self.op, self.activations = op, direction.activations
        self.peepholes: Sequence[SSAValue] = ()
        # A GRU multiplies by each gate's weights on their own, as its last may have to wait for the reset gate.
        count = 3 if op.OP_TYPE == "GRU" else 1
        self.weights = [
            build.reshape(x, (1, *dims_of(x))) for x in _split(build, build.transpose(weights, (1, 0)), count)
        ]
        self.biases = None if bias is None else _split(build, bias, count)

    def activated(self, build: Lowering, index: int, x: SSAValue, clipped: bool = True) -> SSAValue:
        (name, parameters), clip = self.activations[index], self.op.clip
        return _ACTIVATIONS[name](build, build.clamp(x, -clip, clip) if clipped and clip else x, *parameters)

    def recurred(self, build: Lowering, hidden: SSAValue, gate: int = 0) -> SSAValue:
        sums = product(build, hidden, self.weights[gate])
        sums = build.reshape(sums, dims_of(sums)[1:])
        return sums if self.biases is None else add(build, sums, self.biases[gate])

    def rnn(self, build: Lowering, x: SSAValue, hidden: SSAValue) -> _Values:
        return [self.activated(build, 0, add(build, x, self.recurred(build, hidden)))]

    def gru(self, build: Lowering, x: SSAValue, hidden: SSAValue) -> _Values:
        gates = _split(build, x, 3)
        update, reset = (
            self.activated(build, 0, add(build, gates[at], self.recurred(build, hidden, at))) for at in (0, 1)
        )
        if self.op.linear_before_reset:
            past = mul(build, reset, self.recurred(build, hidden, 2))
        else:
            past = self.recurred(build, mul(build, reset, hidden), 2)
        new = self.activated(build, 1, add(build, gates[2], past))
        return [add(build, mul(build, sub(build, 1, update), new), mul(build, update, hidden))]

    def lstm(self, build: Lowering, x: SSAValue, hidden: SSAValue, cell: SSAValue) -> _Values:
        gates = _split(build, add(build, x, self.recurred(build, hidden)), 4)

        def gate(at: int, state: SSAValue) -> SSAValue:
            seen = add(build, gates[at], mul(build, self.peepholes[at], state)) if self.peepholes else gates[at]
            return self.activated(build, 0, seen)

        taken = gate(0, cell)
        kept = sub(build, 1, taken) if self.op.input_forget else gate(2, cell)
        cell = add(build, mul(build, kept, cell), mul(build, taken, self.activated(build, 1, gates[3])))
        return [mul(build, gate(1, cell), self.activated(build, 2, cell, clipped=False)), cell]


@PATTERNS.computes("RNN GRU LSTM")
def _recurrent(op: onnx.OnnxOp, build: Lowering, *operands: Operand) -> list[SSAValue]:
    directions, swap = directions_of(op), (1, 0, 2) if op.layout else (0, 1, 2)
    require(len(operands[0].dims) == len(operands[2].dims) == 3, "X and R must have rank 3")
    require(op.layout in (None, 0, 1) and (op.clip or 0) >= 0, "layout must be 0 or 1, and clip not negative")
    x, size = build.transpose(operands[0].value, swap), op.hidden_size or operands[2].size(-1)
    (_, batch, features), steps, rows = dims_of(x), operands[0].size(swap[0]), GATES[op.OP_TYPE] * size

    def given(name: str, at: int, *shape: int | None) -> SSAValue | None:
        """One direction's part of an input."""
        if (operand := op.argument(name, operands)) is None:
            return None
        value = build.transpose(operand.value, swap) if len(operand.dims) == 3 and "initial" in name else operand.value
        fits = compatible(dims_of(value), (len(directions), *shape))
        require(fits, f"{name} has the wrong shape, {format_shape(operand.dims)}")
        return build.reshape(_split(build, value, len(directions), 0)[at], shape)

    lengths, runs = op.argument("sequence_lens", operands), []
    if lengths is not None and lengths.constant is not None and (lengths.constant == steps).all():
        lengths = None
    for at, direction in enumerate(directions):
        weights, recurrence, bias = given("W", at, rows, features), given("R", at, rows, size), given("B", at, 2 * rows)
        assert weights and recurrence
        inputs, biases = product(build, x, build.transpose(weights, (1, 0))), bias and _split(build, bias, 2)
        inputs = add(build, inputs, biases[0]) if biases else inputs
        cell = _Cell(op, build, direction, recurrence, biases[1] if biases else None)
        if peepholes := given("P", at, 3 * size):
            cell.peepholes = _split(build, peepholes, 3)
        names = ("initial_h", "initial_c") if op.OP_TYPE == "LSTM" else ("initial_h",)
        zeros = build.const(np.zeros((batch or 1, size), np.float32))
        states = [given(name, at, batch, size) or zeros for name in names]
        ends = lengths and build.reshape(lengths.value, (batch, 1))
        runs.append(_run(build, cell, direction.is_backward, inputs, steps, states, ends))
    outputs, *states = (
        build.concat(
            [build.reshape(each, inserted(dims_of(each), -2, 1)) for each in values], len(dims_of(values[0])) - 2
        )
        for values in zip(*runs, strict=True)
    )
    outputs = build.transpose(outputs, (2, 0, 1, 3)) if op.layout else outputs
    return [outputs, *(build.transpose(state, swap) for state in states)]


def _run(
    build: Lowering,
    cell: _Cell,
    is_backward: bool,
    inputs: SSAValue,
    steps: int,
    states: _Values,
    ends: SSAValue | None,
) -> list[SSAValue]:
    """The hidden state at each step, which is 0 past the end of a sequence, and the last states."""
    cells: Mapping[str, Callable[..., _Values]] = {"RNN": cell.rnn, "GRU": cell.gru, "LSTM": cell.lstm}
    inputs = build.emit(tosa.ReverseOp, inputs, axis=0) if is_backward else inputs

    def step(inner: Lowering, number: SSAValue, old: _Values) -> tuple[_Values, _Values]:
        new = cells[cell.op.OP_TYPE](inner, item(inner, inputs, number), *old)
        if ends is None:
            return new, new[:1]
        active = greater(inner, ends, sub(inner, steps - 1, number) if is_backward else number)
        return [select(inner, active, *pair) for pair in zip(new, old, strict=True)], [select(inner, active, new[0], 0)]

    states, (outputs,) = repeated(build, steps, states, step)
    if ends is not None:
        states = [select(build, greater(build, ends, 0), state, 0) for state in states]
    return [build.emit(tosa.ReverseOp, outputs, axis=0) if is_backward else outputs, *states]
