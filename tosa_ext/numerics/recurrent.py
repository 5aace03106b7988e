"""The multipliers, bounds and tables of the integer recurrent ops. Their kernels and their lowerings share them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle
from tosa_ext.dialects.circle.recurrent_layers import LSTM_GATES, present
from tosa_ext.dialects.quantized_values import affine_of
from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized import gate_curves
from tosa_ext.kernels.quantized.affine import Affine
from tosa_ext.kernels.quantized.multiplier import Multiplier

_GATE_SCALE = np.float32(2.0**-12)


class LayerNormScaling(NamedTuple):
    multiplier: Multiplier
    least_variance: int
    """It replaces a variance below 1."""


class IntegerLstm:
    """With 8-bit activations it follows LiteRT. Only TensorFlow Lite Micro has 16-bit ones, and rounds otherwise."""

    def __init__(self, op: circle.AnyLstmOp) -> None:
        (layer,) = op.layers(op.present_operands())
        self.input, self.state, cell = affine_of(layer.input), *map(affine_of, layer.states)
        self.is_wide = self.input.dtype.itemsize == 2
        self.cell_bits = circle.cell_integer_bits(layer.states[1])
        self.cell_limit, self.output_limit = _limit(op.cell_clip, cell), _limit(op.proj_clip, affine_of(op.results[0]))
        self.hidden = self.state if self.is_wide else op.intermediate(4)
        to_hidden = 2.0**-30 / float(self.hidden.scale)
        self.to_hidden = Multiplier.of(to_hidden if self.is_wide else np.float32(to_hidden))
        self._layer = layer
        self._gate_scales = {
            name: op.intermediate(LSTM_GATES.index(name)).scale if layer.has_layer_norm else _GATE_SCALE
            for name in layer.gates
        }

    def from_input(self, cells: int) -> Multiplier:
        """For the sums of all gates, side by side."""
        return self._to_gates((gate.weights for gate in self._layer.gates.values()), self.input, cells)

    def from_state(self, cells: int) -> Multiplier:
        return self._to_gates((gate.recurrent_weights for gate in self._layer.gates.values()), self.state, cells)

    def _to_gates(self, weights: Iterable[SSAValue], source: Affine, cells: int) -> Multiplier:
        # Both runtimes multiply the scales in float32, and then a division by 2^-12 rounds nothing.
        products = np.array([affine_of(each).scale for each in weights]) * source.scale
        mantissa, exponent = Multiplier.of(products / np.array(list(self._gate_scales.values())))
        return Multiplier(mantissa.repeat(cells), exponent.repeat(cells))

    def from_peephole(self, gate: str) -> Multiplier:
        weights = affine_of(present(self._layer.gates[gate].peephole, "the peephole weights"))
        return Multiplier.of(weights.scale * np.float32(2.0 ** (self.cell_bits - 15)) / self._gate_scales[gate])

    def layer_norm(self, gate: str) -> LayerNormScaling:
        scale = affine_of(present(self._layer.gates[gate].norm_weights, "the layer norm coefficients")).scale
        return LayerNormScaling(Multiplier.of(scale).shifted(12), max(1, int(10000 * scale)))

    def from_projection(self) -> Multiplier:
        weights = affine_of(present(self._layer.projection, "the projection weights"))
        return Multiplier.of(weights.scale * self.hidden.scale / self.state.scale)

    @property
    def hidden_zero(self) -> int:
        """What is added to the hidden values. Before a projection, the runtime negates the zero point."""
        return self.hidden.zero if self._layer.projection is None else -self.hidden.zero

    def sigmoid(self) -> Array:
        return gate_curves.micro_sigmoid_table() if self.is_wide else gate_curves.sigmoid_table()

    def tanh(self, integer_bits: int = gate_curves.GATE_INTEGER_BITS) -> Array:
        return (gate_curves.micro_tanh_table if self.is_wide else gate_curves.tanh_table)(integer_bits)


def peephole_weights(weights: Array, rows: int, outputs: int) -> Array:
    """The weights that the runtime applies to a cell state of `rows` rows, which it takes to be `outputs` long."""
    require(outputs <= weights.size, "an integer LSTM with peepholes must not have more outputs than cells")
    used = np.tile(weights[:outputs], rows)
    return np.pad(used, (0, rows * weights.size - used.size)).reshape(rows, weights.size)


def _limit(clip: float, affine: Affine) -> int:
    """A clip in stored integers; 0 stands for none."""
    return int(min(float(np.float32(clip) / affine.scale), affine.range[1]))


def basic_lstm_scaling(bias: SSAValue) -> tuple[Multiplier, int]:
    """From the BASIC kernel's sums to its gates: a multiplier, and then a shift in which a half goes up."""
    multiplier = Multiplier.of(affine_of(bias).scale / _GATE_SCALE)
    shift = max(-int(multiplier.exponent), 0)
    return multiplier.shifted(shift), shift


class IntegerSvdf(NamedTuple):
    to_state: Multiplier
    state_zero: int
    """Only TensorFlow Lite Micro has an 8-bit state. LiteRT ignores the zero point of a 16-bit one."""
    to_output: Multiplier

    @staticmethod
    def of(operands: Sequence[SSAValue], output: SSAValue) -> "IntegerSvdf":
        x, feature, time, state = (affine_of(operands[position]) for position in (0, 1, 2, 4))
        to_state = Multiplier.of(x.scale * feature.scale / state.scale)
        to_output = Multiplier.of(state.scale * time.scale / affine_of(output).scale)
        return IntegerSvdf(to_state, state.zero if state.dtype.itemsize == 1 else 0, to_output)
