"""Models that multiply floats by quantized weights."""

from dataclasses import dataclass, replace

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tests.one_ops import FAMILIES
from tests.one_ops.draw import Draw
from tests.oracles.litert import OneOp, Tensor

HYBRID_OPS = ["conv_2d", "depthwise_conv_2d", "transpose_conv", "fully_connected", "batch_matmul", "embedding_lookup"]
_WITH_4_BITS = ("conv_2d", "fully_connected", "embedding_lookup")


@dataclass(frozen=True)
class Packed(Tensor):
    """Weights of 4 or 2 bits, whose array holds several in a byte."""

    shape: tuple = ()
    bits: int = 4

    @staticmethod
    def of(tensor, bits=4):
        digits = np.unpackbits(tensor.array.reshape(-1, 1).view(np.uint8), axis=1, count=bits, bitorder="little")
        packed = np.packbits(digits, bitorder="little").view(np.int8)
        return Packed(packed, tensor.scale, 0, tensor.axis, constant=True, shape=tensor.array.shape, bits=bits)

    def to_schema(self, *arguments):
        tensor = super().to_schema(*arguments)
        tensor.shape, tensor.type = list(self.shape), getattr(schema.TensorType, f"INT{self.bits}")
        return tensor


def _float_model(draw):
    if draw.op == "embedding_lookup":
        table = draw.tensor([*draw.shape(1, 2), 2 * draw.integer(1, 4)])
        indices = draw.rng.integers(0, len(table.array), draw.integer(1, 5), np.int32)
        return OneOp("EMBEDDING_LOOKUP", [Tensor(indices), replace(table, constant=True)], [table])
    while True:
        model = FAMILIES[draw.op](draw)
        # With more batch axes than one, the runtime's batch_matmul takes the scales of other rows.
        if draw.op != "batch_matmul" or max(each.array.ndim for each in model.operands) <= 3:
            return model


def _channel_axis(op, model):
    if op == "batch_matmul":
        return model.operands[1].array.ndim - 1 - model.options["adjY"]
    return 3 if op == "depthwise_conv_2d" else 0


def hybrid_model(op, seed):
    draw = Draw(np.random.default_rng(seed), op, "f32")
    model = _float_model(draw)
    operands, axis = list(model.operands), _channel_axis(op, model)
    shape, main = operands[1].array.shape, 2 if op == "transpose_conv" else 0
    is_grouped = op == "conv_2d" and shape[3] != operands[0].array.shape[3]
    # Where the runtime always reads a scale for each channel, the model must have them.
    per_channel = draw.flag() or is_grouped or op in ("depthwise_conv_2d", "transpose_conv")
    scales = np.float32(draw.rng.uniform(0.005, 0.03, shape[axis] if per_channel else 1))
    if op == "conv_2d" and draw.integer(0, 3) == 0:
        scales[:] = scales[0]
    weights = Tensor(draw.values(shape, np.int8).clip(-127), scales, 0, axis, constant=operands[1].constant)
    operands[1] = Packed.of(weights.holding(weights.array >> 4)) if op in _WITH_4_BITS and draw.flag() else weights
    if op != "embedding_lookup":
        x = operands[main].array.copy()
        x[draw.integer(0, len(x) - 1)] *= draw.choice(0, 1, 1, 100)
        operands[main] = operands[main].holding(draw.choice(x, x, np.abs(x), x.clip(-1, 1)))
    options = {"asymmetricQuantizeInputs": draw.flag()} if op in ("fully_connected", "batch_matmul") else {}
    return replace(model, operands=operands, options=model.options | options)
