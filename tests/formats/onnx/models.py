"""Making small ONNX models, and importing them."""

import re
import tempfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import tosa_ext
from tests.oracles import onnx_tools
from tosa_ext.dialects.functions import functions_of


def one_node(shape, scales=None, sizes=None, opset=19, op="Resize", dtype=np.float32, **attributes):
    constants = {"scales": scales and np.array(scales, np.float32), "sizes": sizes and np.array(sizes, np.int64)}
    if opset < 9:
        constants, attributes["scales"] = {}, [float(scale) for scale in scales]
    elif opset < 11:
        del constants["sizes"]
    else:
        empty = np.array([], np.float32) if opset < 13 else None
        constants = {"roi": empty, **constants} | ({} if scales else {"scales": empty})
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    inputs = ["x", *("" if value is None else name for name, value in constants.items())]
    graph = helper.make_graph(
        [helper.make_node(op, inputs, ["y"], name="up", **attributes)],
        "graph",
        [helper.make_tensor_value_info("x", element, shape)],
        [helper.make_tensor_value_info("y", element, None)],
        [numpy_helper.from_array(value, name) for name, value in constants.items() if value is not None],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9)


def from_text(text, opset=19):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : {opset}, "local" : 1]> {text}')


def load(model, input_shapes=None, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
        return tosa_ext.load(path, input_shapes, **options)


def lowered(module):
    return tosa_ext.transform(module, "lower-resize-modes")


def refusal(model, input_shapes=None, **options):
    with pytest.raises(tosa_ext.Error) as caught:
        load(model, input_shapes, **options)
    return caught.value


def signatures(module):
    """Each function's types, as in `1x3xf32 -> 1x6xf32`."""
    types = (str(function.function_type) for function in functions_of(module).values())
    return [" -> ".join(re.findall("<(.*?)>", text)) for text in types]


def ramp(*shape, dtype=np.float32):
    return np.arange(np.prod(shape)).reshape(shape).astype(dtype)


def assert_like_runtime(model, module, feeds, run=tosa_ext.run):
    """Each function gives what ONNX Runtime gives on its node, from the tensor that the node gets there."""
    nodes = [node for node in model.graph.node if node.op_type in ("Resize", "Upsample")]
    assert list(functions_of(module)) == [f"resize_{index}" for index in range(len(nodes))]
    for index, node in enumerate(nodes):
        data, expected = onnx_tools.runtime(model, feeds, [node.input[0], node.output[0]])
        (result,) = run(module, data, entry=f"resize_{index}")
        np.testing.assert_array_equal(result, expected, strict=True)
