"""Small ONNX graphs from text, and comparing them after lowering with ONNX Runtime."""

from collections import Counter

import numpy as np
from onnx import helper, numpy_helper

import tosa_ext
from tests.formats.onnx.models import from_text, load
from tests.onnx_nodes.lowered import PIPELINE, run_lowered
from tests.oracles import onnx_tools


def graph(inputs, body, outputs="float y", opset=19, **constants):
    """A constant is an array, a list of i64, or a tuple that is the shape of random floats."""
    model, rng = from_text(f"main ({inputs}) => ({outputs}) {{ {body} }}", opset), np.random.default_rng(1)
    for value in model.graph.output:
        value.type.tensor_type.ClearField("shape")
    for name, given in constants.items():
        array = rng.uniform(-1, 1, given).astype(np.float32) if isinstance(given, tuple) else np.asarray(given)
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    return model


def random_feeds(model, dynamic=3, seed=0):
    rng, feeds = np.random.default_rng(seed), {}
    for value in model.graph.input:
        tensor = value.type.tensor_type
        dtype, shape = (
            helper.tensor_dtype_to_np_dtype(tensor.elem_type),
            [d.dim_value or dynamic for d in tensor.shape.dim],
        )
        array = (
            rng.uniform(-2, 2, shape)
            if dtype.kind == "f"
            else rng.integers(0, 256 if dtype.itemsize == 1 else 3, shape)
        )
        feeds[value.name] = np.asarray(array % 2 if dtype.kind == "b" else array).astype(dtype)
    return feeds


def lowered(model, pipeline=PIPELINE):
    """Validated, unless a size is dynamic, which TOSA 1.0 does not allow."""
    is_static = all(dim.dim_value for value in model.graph.input for dim in value.type.tensor_type.shape.dim)
    return tosa_ext.transform(load(model, whole_graph=True), pipeline + ",tosa-validate" * is_static)


def op_counts(module):
    return Counter(op.name for op in module.walk())


def assert_like_runtime(model, module=None, feeds=None, run=tosa_ext.run):
    module, feeds = module or lowered(model), feeds or random_feeds(model)
    expected = onnx_tools.runtime(model, feeds)
    for ours, theirs in zip(run_lowered(module, feeds.values(), expected, run), expected, strict=True):
        tolerance = {"float32": 2e-5, "float16": 4e-3}.get(theirs.dtype.name, 0)
        np.testing.assert_allclose(ours * 1, theirs * 1, tolerance, tolerance, strict=True)
