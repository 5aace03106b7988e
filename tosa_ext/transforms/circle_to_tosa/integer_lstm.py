"""The cells of the integer LSTMs, to the bit. They compute with i32, and look their curves up in whole tables."""

from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import i8, i16, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.circle.lstm import BASIC_CELL_BITS
from tosa_ext.dialects.circle.recurrent_layers import RecurrentLayer
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.gate_curves import FIRST_ENTRY, GATE_INTEGER_BITS, sigmoid_table, tanh_table
from tosa_ext.numerics.recurrent import IntegerLstm, basic_lstm_scaling, peephole_weights
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.circle_to_tosa import recurrent_parts as parts
from tosa_ext.transforms.circle_to_tosa.integer_layer_norm import layer_norm
from tosa_ext.transforms.conversion import Lowering, Operand
from tosa_ext.transforms.to_tosa.fixed_point import rounding_shift, shifted
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.scaling import ONE, int32, rescale
from tosa_ext.transforms.to_tosa.shorthand import add, bounded, mul, sub


def _saturated(build: Lowering, x: SSAValue, low: int = -32768, high: int = 32767) -> SSAValue:
    return bounded(build, x, low, high)


def _looked_up(build: Lowering, table: Array, x: SSAValue) -> SSAValue:
    """TOSA's own table interpolates between 513 entries, which cannot give these results."""
    return build.cast(take(build, build.const(table), sub(build, x, FIRST_ENTRY), 0), i32)


class IntegerLstmRecipe:
    def __init__(self, op: circle.AnyLstmOp, build: Lowering, layer: RecurrentLayer[Operand]) -> None:
        self._layer, self._scaling, self._is_time_major = layer, IntegerLstm(op), op.is_time_major()
        self._cells, self._outputs = layer.gates["output"].recurrent_weights.sizes()
        self._recurrent = parts.stacked(build, layer.of_gates("recurrent_weights"))

    def input_shares(self, build: Lowering, x: SSAValue, aux: SSAValue | None) -> SSAValue:
        layer, scaling = self._layer, self._scaling
        bias = None if layer.has_layer_norm else parts.wide_bias(build, layer.of_gates("bias"), layer.input)
        weights = parts.stacked(build, layer.of_gates("weights"))
        scaled = scaling.from_input(self._cells), i16
        return build.cast(parts.weighted_sums(build, x, weights, bias, (scaling.input.zero, 0), scaled), i32)

    def step(self, build: Lowering, shares: SSAValue, states: Sequence[SSAValue]) -> Sequence[SSAValue]:
        layer, scaling, cell = self._layer, self._scaling, build.cast(states[1], i32)
        scaled = scaling.from_state(self._cells), i16 if scaling.is_wide else i32
        recurred = parts.weighted_sums(build, states[0], self._recurrent, None, (scaling.state.zero, 0), scaled)
        sums = _saturated(build, add(build, shares, build.cast(recurred, i32)))
        gates = dict(zip(layer.gates, parts.columns(build, sums, len(layer.gates)), strict=True))

        def gate(name: str, cell: SSAValue) -> SSAValue:
            curve = scaling.tanh() if name == "cell" else scaling.sigmoid()
            return _looked_up(build, curve, self._gate(build, name, gates[name], cell))

        kept = gate("forget", cell)
        taken = gate("input", cell) if "input" in gates else sub(build, 32767, kept)
        added = self._product(build, taken, gate("cell", cell), 15 + scaling.cell_bits)
        bounds = (-scaling.cell_limit, scaling.cell_limit) if scaling.cell_limit else ()
        cell = _saturated(build, add(build, self._product(build, kept, cell, 15), added), *bounds)
        shown = mul(build, gate("output", cell), _looked_up(build, scaling.tanh(scaling.cell_bits), cell))
        return self._output(build, shown), build.cast(cell, i16)

    def _product(self, build: Lowering, a: SSAValue, b: SSAValue, amount: int) -> SSAValue:
        """The 16-bit kernel rounds the first bit away on its own."""
        early = int(self._scaling.is_wide)
        return rounding_shift(build, build.elementwise(tosa.MulOp, a, b, shift=early), amount - early)

    def _gate(self, build: Lowering, name: str, sums: SSAValue, cell: SSAValue) -> SSAValue:
        gate = self._layer.gates[name]
        if gate.peephole is not None:
            rows = (dims_of(cell)[0] or 1) if self._is_time_major else 1
            weights = int32(build, peephole_weights(gate.peephole.known("the peephole weights"), rows, self._outputs))
            seen = rescale(build, mul(build, weights, cell), self._scaling.from_peephole(name))
            sums = _saturated(build, add(build, sums, seen))
        if gate.norm_weights is not None:
            sums = layer_norm(build, sums, gate.norm_weights, gate.bias, self._scaling.layer_norm(name))
        return sums

    def _output(self, build: Lowering, shown: SSAValue) -> SSAValue:
        layer, scaling = self._layer, self._scaling
        if layer.projection is None:
            return rescale(build, shown, scaling.to_hidden, layer.input.element, (0, scaling.hidden_zero))
        # The negated zero point can be 128, which no i8 operand of TOSA can have, so it goes into the bias.
        hidden = rescale(build, add(build, rescale(build, shown, scaling.to_hidden), scaling.hidden_zero), ONE, i8)
        weights = layer.projection.known("the projection weights")
        bias = 0 if layer.projection_bias is None else layer.projection_bias.known("the projection bias")
        offsets = int32(build, bias - scaling.hidden_zero * weights.sum(1, np.int32))
        sums = parts.weighted_sums(build, hidden, build.const(weights), offsets)
        output = rescale(build, sums, scaling.from_projection(), i8, (0, scaling.state.zero))
        return build.clamp(output, -scaling.output_limit, scaling.output_limit) if scaling.output_limit else output


def basic_integer_lstm(
    op: circle.LstmOp, build: Lowering, x: Operand, last: Operand, weights: Operand, bias: Operand, cell: Operand
) -> list[SSAValue]:
    """The runtime takes the input and the outputs to have a zero point of 128, which is 0 once they are i8."""

    def product(a: SSAValue, b: SSAValue) -> SSAValue:
        return build.elementwise(tosa.MulOp, a, b, shift=15)

    joined = build.concat([x.value, last.value], 1)
    multiplier, shift = basic_lstm_scaling(op.operands[3])
    sums = parts.weighted_sums(build, joined, weights.value, bias.value, (0, weights.zero_point))
    sums = _saturated(build, shifted(build, rescale(build, sums, multiplier), shift, round=True))
    sigmoid, tanh = sigmoid_table(), tanh_table(GATE_INTEGER_BITS)
    pairs = zip((sigmoid, tanh, sigmoid, sigmoid), parts.columns(build, sums, 4), strict=True)
    taken, new, kept, shown = (_looked_up(build, *pair) for pair in pairs)
    added = rounding_shift(build, product(taken, new), BASIC_CELL_BITS)
    new_cell = _saturated(build, add(build, added, product(kept, build.cast(cell.value, i32))))
    widened = _saturated(build, mul(build, new_cell, 1 << (BASIC_CELL_BITS - GATE_INTEGER_BITS)))
    output = rounding_shift(build, product(shown, _looked_up(build, tanh, widened)), 8)
    return [rescale(build, output, ONE, i8), build.cast(new_cell, i16), joined, build.cast(sums, i16)]
