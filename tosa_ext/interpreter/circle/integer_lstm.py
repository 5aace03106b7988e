"""The cells of the integer LSTMs. All values are held as int64, with the runtime's saturation spelled out."""

from collections.abc import Sequence

import numpy as np

from tosa_ext.dialects import circle
from tosa_ext.dialects.circle.lstm import BASIC_CELL_BITS
from tosa_ext.dialects.circle.recurrent_layers import RecurrentLayer
from tosa_ext.dialects.quantized_values import affine_of
from tosa_ext.kernels import Array
from tosa_ext.kernels.matmul import matmul
from tosa_ext.kernels.quantized.fixed_point import high_mul, inverse_sqrt, rounding_shift
from tosa_ext.kernels.quantized.gate_curves import GATE_INTEGER_BITS, looked_up, sigmoid_table, tanh_table
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.numerics.recurrent import IntegerLstm, LayerNormScaling, basic_lstm_scaling, peephole_weights


def saturated(x: Array, bits: int = 16) -> Array:
    return np.asarray(np.minimum(np.maximum(x, -(1 << bits - 1)), (1 << bits - 1) - 1))


def _within(x: Array, limit: int) -> Array:
    return np.asarray(np.minimum(np.maximum(x, -limit), limit)) if limit else x


class IntegerLstmCell:
    def __init__(self, op: circle.AnyLstmOp, layer: RecurrentLayer[Array]) -> None:
        self._layer, self._scaling = layer, IntegerLstm(op)
        self._cells, self._is_time_major = len(layer.gates["output"].weights), op.is_time_major()
        # Sums of bytes times 16-bit values are exact in float64, which BLAS multiplies.
        self._recurrent = np.concatenate(layer.of_gates("recurrent_weights")).T.astype(np.float64)
        self._from_state = self._scaling.from_state(self._cells)

    def _scaled(self, sums: Array, multiplier: Multiplier) -> Array:
        return saturated(multiplier.times_wide(sums)) if self._scaling.is_wide else multiplier.times(sums)

    def input_shares(self, x: Array, aux: Array | None) -> Array:
        layer, scaling = self._layer, self._scaling
        sums = matmul(x, np.concatenate(layer.of_gates("weights")).T, scaling.input.zero).astype(np.int64)
        if not layer.has_layer_norm:
            sums += np.concatenate(layer.of_gates("bias"))
        return saturated(self._scaled(sums, scaling.from_input(self._cells)))

    def step(self, shares: Array, states: Sequence[Array]) -> Sequence[Array]:
        scaling, (last, cell) = self._scaling, (state.astype(np.int64, copy=False) for state in states)
        recurred = ((last - scaling.state.zero) @ self._recurrent).astype(np.int64)
        sums = saturated(shares + self._scaled(recurred, self._from_state))
        gates = self._layer.by_gate(sums)

        def gate(name: str, cell: Array) -> Array:
            curve = scaling.tanh() if name == "cell" else scaling.sigmoid()
            return looked_up(curve, self._gate(name, gates[name], cell))

        kept = gate("forget", cell)
        taken = gate("input", cell) if "input" in gates else 32767 - kept
        cell = self._shifted(kept * cell, 15) + self._shifted(taken * gate("cell", cell), 15 + scaling.cell_bits)
        cell = _within(saturated(cell), scaling.cell_limit)
        shown = gate("output", cell) * looked_up(scaling.tanh(scaling.cell_bits), cell)
        hidden = saturated(scaling.to_hidden.times(shown) + scaling.hidden_zero, 16 if scaling.is_wide else 8)
        return self._projected(hidden), cell

    def _shifted(self, x: Array, amount: int) -> Array:
        """The 16-bit kernel does this with a multiplier of 1/2, and so rounds twice."""
        return rounding_shift((x + 1) >> 1, amount - 1) if self._scaling.is_wide else rounding_shift(x, amount)

    def _gate(self, name: str, sums: Array, cell: Array) -> Array:
        gate = self._layer.gates[name]
        if gate.peephole is not None:
            weights = peephole_weights(gate.peephole, len(cell) if self._is_time_major else 1, len(self._recurrent))
            sums = saturated(sums + self._scaling.from_peephole(name).times(weights * cell))
        if gate.norm_weights is not None:
            sums = _layer_norm(sums, gate.norm_weights, gate.bias, self._scaling.layer_norm(name))
        return sums

    def _projected(self, hidden: Array) -> Array:
        layer, scaling = self._layer, self._scaling
        if layer.projection is None:
            return hidden
        sums = matmul(hidden.astype(np.int8), layer.projection.T, scaling.hidden_zero).astype(np.int64)
        if layer.projection_bias is not None:
            sums += layer.projection_bias
        return _within(saturated(scaling.from_projection().times(sums) + scaling.state.zero, 8), scaling.output_limit)


def _layer_norm(x: Array, weights: Array, bias: Array, scaling: LayerNormScaling) -> Array:
    """The mean has 10 bits after the point. The runtime divides by the count exactly only if that is a power of two."""
    count, total = x.shape[1], x.sum(1, keepdims=True)
    mean = np.sign(total) * ((np.abs(total) << 10) // count)
    variance = ((x * x).sum(1, keepdims=True) * ((1 << 20) // count) - mean * mean) >> 20
    mantissa, shift = inverse_sqrt(np.where(variance < 1, scaling.least_variance, variance))
    normalized = Multiplier(mantissa, -shift).times((x << 10) - mean)
    weighted = (normalized * weights).astype(np.int32).astype(np.int64) + bias
    return saturated(scaling.multiplier.times(rounding_shift(weighted, 10)))


def basic_integer_lstm(
    op: circle.LstmOp, x: Array, last: Array, weights: Array, bias: Array, cell: Array
) -> list[Array]:
    """Whatever their types say, the runtime takes the input and the outputs to have a zero point of 128."""
    joined = np.concatenate([x, last], 1)
    sums = matmul(joined, weights.T, 128, affine_of(op.operands[2]).zero).astype(np.int64) + bias
    multiplier, shift = basic_lstm_scaling(op.operands[3])
    sums = saturated((multiplier.times(sums) + (1 << shift >> 1)) >> shift)
    sigmoid, tanh = sigmoid_table(), tanh_table(GATE_INTEGER_BITS)
    taken, new, kept, shown = map(looked_up, (sigmoid, tanh, sigmoid, sigmoid), np.split(sums, 4, 1))
    cell = saturated(rounding_shift(high_mul(taken, new, 15), BASIC_CELL_BITS) + high_mul(kept, cell, 15))
    output = high_mul(shown, looked_up(tanh, saturated(cell << (BASIC_CELL_BITS - GATE_INTEGER_BITS))), 15)
    stored = saturated(rounding_shift(output, 8), 8) + 128
    return [stored.astype(np.uint8), cell.astype(np.int16), joined, sums.astype(np.int16)]
