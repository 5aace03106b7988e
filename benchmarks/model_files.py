"""Model files of any size: `count` additions in a row, each of its own constant of `elements` floats."""

import flatbuffers
import numpy as np
from onnx import TensorProto, helper, numpy_helper

from tests.formats.circle.models import Model
from tosa_ext.kernels import Array


def _weights(count: int, elements: int) -> Array:
    return np.random.default_rng(0).random((count, elements), np.float32)


def tflite(count: int, elements: int) -> bytes:
    model = Model()
    value = model.input("x", [elements])
    for index, weights in enumerate(_weights(count, elements), 1):
        result = (model.output if index == count else model.tensor)(f"v{index}", [elements])
        value = model.op("ADD", [value, model.constant(weights, np.float32)], [result], "Add")
    builder = flatbuffers.Builder()
    builder.Finish(model.tables.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def onnx(count: int, elements: int) -> bytes:
    """Each sum is also doubled by a resize, since by default only the resizes are read."""
    nodes, shape = [], [1, 1, 1, elements]
    for index in range(count):
        nodes.append(helper.make_node("Add", [f"v{index}", f"w{index}"], [f"v{index + 1}"]))
        nodes.append(helper.make_node("Resize", [f"v{index + 1}", "", "scales"], [f"y{index}"]))
    weights = [numpy_helper.from_array(own, f"w{index}") for index, own in enumerate(_weights(count, elements))]
    graph = helper.make_graph(
        nodes,
        "additions",
        [helper.make_tensor_value_info("v0", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(f"y{count - 1}", TensorProto.FLOAT, [1, 1, 2, elements])],
        [*weights, numpy_helper.from_array(np.array([1, 1, 2, 1], np.float32), "scales")],
    )
    return bytes(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)]).SerializeToString())
