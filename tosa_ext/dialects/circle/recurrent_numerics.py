"""The multipliers, bounds and tables of the integer recurrent ops. Their kernels and their lowerings share them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.circle.recurrent_layers import RecurrentLayer, present
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.dialects.quantized_values import affine_of, element_affine
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized import gate_curves
from tosa_ext.kernels.quantized.affine import Affine
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.kernels.quantized.tables import exponent_of

BASIC_CELL_BITS = 4
"""The integer bits of the cell state in the BASIC kernel."""

_GATE_SCALE = np.float32(2.0**-12)


class LayerNormScaling(NamedTuple):
    multiplier: Multiplier
    least_variance: int
    """It replaces a variance below 1."""


class IntegerLstm:
    """With 8-bit activations it follows LiteRT. Only TensorFlow Lite Micro has 16-bit ones, and rounds otherwise."""

    def __init__(
        self,
        layer: RecurrentLayer[SSAValue],
        intermediates: Sequence[Attribute],
        output: SSAValue,
        clips: Sequence[float],
    ) -> None:
        """`clips` are the op's `cell_clip` and `proj_clip`. It raises `Error` for what the runtime cannot compute."""
        self.input, self.state, cell = affine_of(layer.input), *map(affine_of, layer.states)
        self.is_wide = self.input.dtype.itemsize == 2
        self.cell_bits = _integer_bits(cell)
        self.cell_limit, self.output_limit = _limit(clips[0], cell), _limit(clips[1], affine_of(output))
        self._layer = layer
        self._gate_scales = dict.fromkeys(layer.gates, _GATE_SCALE)
        if self.is_wide:
            _require_plain(layer)
            require(self.input.zero == self.state.zero == 0, "16-bit activations must have a zero point of 0")
            self.hidden = self.state
            self.to_hidden = Multiplier.of(2.0**-30 / float(self.hidden.scale))
            return
        count = len(intermediates)
        require(
            count == 5, f"an 8-bit LSTM must have 5 intermediates, got {count}; the kernel with 12 is not supported"
        )
        self.hidden = _intermediate(intermediates, 4)
        self.to_hidden = Multiplier.of(np.float32(2.0**-30 / float(self.hidden.scale)))
        if layer.has_layer_norm:
            first = 4 - len(layer.gates)
            self._gate_scales = {
                name: _intermediate(intermediates, at).scale for at, name in enumerate(layer.gates, first)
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


def _integer_bits(cell: Affine) -> int:
    exponent = exponent_of(cell)
    if exponent is None or not -15 <= exponent <= -9:
        raise Error(f"the cell state's scale must be a power of two from 2^-15 to 2^-9, got {cell.scale:g}")
    return 15 + exponent


def _limit(clip: float, affine: Affine) -> int:
    """A clip in stored integers; 0 stands for none."""
    return int(min(float(np.float32(clip) / affine.scale), affine.range[1]))


def _intermediate(types: Sequence[Attribute], index: int) -> Affine:
    element = TensorInfo.of_type(types[index]).element
    require(quantization_of(element), f"intermediate {index} must be quantized")
    return element_affine(element)


def _require_plain(layer: RecurrentLayer[SSAValue]) -> None:
    output = layer.gates["output"]
    is_plain = "input" in layer.gates and layer.projection is output.peephole is output.norm_weights is None
    require(is_plain, "no runtime has a 16-bit LSTM with coupled gates, peepholes, a projection or layer norm")


def basic_lstm_scaling(bias: SSAValue, new_cell: SSAValue) -> tuple[Multiplier, int]:
    """From the BASIC kernel's sums to its gates: a multiplier, and then a shift in which a half goes up."""
    require(exponent_of(affine_of(new_cell)) == BASIC_CELL_BITS - 15, "the cell state's scale must be 2^-11")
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
