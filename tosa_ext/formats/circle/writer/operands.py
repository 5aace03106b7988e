"""The ops whose operands the runtimes want otherwise than the dialect allows them."""

from typing import Any

import numpy as np
from xdsl.dialects.builtin import f32, i32, i64
from xdsl.ir import Attribute

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import TensorInfo, dtype_of
from tosa_ext.dialects.quant import Quantization, UniformType, quantization_of
from tosa_ext.errors import Error
from tosa_ext.formats.circle.graph import ABSENT
from tosa_ext.formats.circle.kinds import TFLITE_FILE
from tosa_ext.formats.circle.writer.subgraph import Subgraph
from tosa_ext.shapes import Dims, format_shape

_LONGEST_NEW_SHAPE = 8
"""LiteRT reads no more sizes from a reshape's options."""


def runtime_operands(
    op: circle.CircleOp, inputs: list[int], infos: list[TensorInfo | None], graph: Subgraph
) -> tuple[list[int], dict[str, Any]]:
    """The operator's inputs, and the fields of its options that go with them."""
    if isinstance(op, circle.ReshapeOp):
        return _reshape(op, inputs, infos, graph)
    if isinstance(op, circle.Conv2DOp | circle.DepthwiseConv2DOp) and op.bias_value() is None:
        return [*inputs[:2], _zero_bias(op, graph.name_of(inputs[1]), graph)], {}
    if isinstance(op, circle.FullyConnectedOp) and len(inputs) == 2 and graph.kind is not TFLITE_FILE:
        return [*inputs, ABSENT], {}
    return inputs, {}


def _reshape(
    op: circle.ReshapeOp, inputs: list[int], infos: list[TensorInfo | None], graph: Subgraph
) -> tuple[list[int], dict[str, Any]]:
    operand, name = infos[1] if len(infos) > 1 else None, f"{graph.name_of(inputs[0])}/shape"
    stated = op.new_shape if operand is None else operand.partial_ints()
    sizes = stated
    if stated and 0 in stated and op.literal_zero != (graph.kind is TFLITE_FILE):
        sizes = _same_sizes_in_other_terms(op, infos, stated, graph)
    known = None if sizes is None or None in sizes else [size for size in sizes if size is not None]
    if known is not None and max(known, default=0) >= 2**31:
        raise Error(f"the shape {format_shape(sizes)} has a size that does not fit in 32 bits")
    # In the options of a .tflite file, [0] is the shape of a scalar.
    if operand is None and known is not None and len(known) <= _LONGEST_NEW_SHAPE and known != [0]:
        return inputs[:1], {"new_shape": known}
    if operand is not None and sizes == stated and operand.element == i32:
        shape = inputs[1]
    elif known is not None:
        shape = graph.tensors.constant(name, np.array(known, np.int32))
    else:
        assert operand is not None
        shape = graph.computed("CAST", inputs[1:], name, TensorInfo(operand.shape, i32).type())
    return [inputs[0], shape], {"new_shape": None}


def _same_sizes_in_other_terms(op: circle.ReshapeOp, infos: list[Any], stated: Dims, graph: Subgraph) -> Dims:
    """A 0 copies the input's size in a .circle file, and is a size of 0 in a .tflite file."""
    before = infos[0].shape or ()
    copied = [before[axis] if axis < len(before) else None for axis, size in enumerate(stated) if size == 0]
    if all(size == 0 for size in copied) and -1 not in stated:
        return stated
    shape = op.infer(*infos).shape or ()
    if 0 not in shape and shape.count(None) <= 1:
        return tuple(-1 if size is None else size for size in shape)
    if not op.literal_zero and None not in (*stated, *copied) and -1 not in stated:
        return shape
    here, there = "is a size of 0", "copies the input's size"
    here, there = (here, there) if op.literal_zero else (there, here)
    raise Error(f"the 0 in its shape {format_shape(stated)} {here}, but in a {graph.kind.suffix} file it {there}")


def _zero_bias(op: circle.WeightedOp, weights_name: str, graph: Subgraph) -> int:
    """LiteRT's and luci's convolutions need a bias."""
    x, weights = (TensorInfo.of_type(type) for type in op.operand_types[:2])
    if (channels := weights.dims(4)[op.CHANNEL_AXIS]) is None:
        raise Error("the runtime needs a bias, whose length the weights' shape does not tell")
    element: Attribute = f32
    of_input, of_weights = quantization_of(x.element), quantization_of(weights.element)
    if of_input and of_weights:
        sums = i64 if of_input.bits == 16 and getattr(op, "quantized_bias_type", "") != "INT32" else i32
        scales = tuple(of_input.scales[0] * scale for scale in of_weights.scales)
        axis = None if of_weights.axis is None else 0
        element = UniformType(Quantization(sums.bitwidth, True, scales, (0,) * len(scales), axis))
    return graph.tensors.constant(f"{weights_name}/bias", np.zeros(channels, dtype_of(element)), element)
