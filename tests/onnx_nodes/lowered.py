"""A node test through `onnx-to-tosa`."""

from functools import partial

import numpy as np
import onnx

import tosa_ext
from tests.formats.onnx.models import load

PIPELINE = "onnx-to-tosa,lower-resize-modes"
_STATIC = """axes axis block_shape count delta depth dft_length ends frame_length frame_step image_shape K limit M max
    min num_mel_bins output_shape pads ratio repeats roi scales shape size sizes split start starts steps
    training_mode""".split()  # noqa: SIM905


def _is_static(model, position, array):
    """Whether the input is a shape, an axis or a bound."""
    name = model.graph.input[position].name
    for node in model.graph.node:
        formals = onnx.defs.get_schema(node.op_type, model.opset_import[0].version).inputs
        for given, formal in zip(node.input, formals, strict=False):
            if given == name and (formal.name in _STATIC or node.op_type == "ConstantOfShape"):
                return True
    return False


def with_static_inputs(case):
    return case.with_constants(partial(_is_static, case.model))


def run_lowered(module, inputs, like, run=tosa_ext.run):
    """The lowered function has an i32 for each i64, and a uint8's bits in an i8. `like` has the results' types."""
    narrow = {"int64": np.int32, "uint8": np.int8}
    results = run(module, *(x.astype(narrow.get(x.dtype.name, x.dtype)) for x in inputs))
    return [x.astype(y.dtype) if y.dtype.name in narrow else x for x, y in zip(results, like, strict=True)]


def lower(case):
    """With its shapes, axes and bounds as initializers. Only the lowering may refuse it."""
    case = with_static_inputs(case)
    module = tosa_ext.transform(load(case.model, whole_graph=True), PIPELINE)
    try:
        results = run_lowered(tosa_ext.transform(module, "tosa-validate"), case.inputs, case.expected)
    except tosa_ext.Error as error:
        raise AssertionError(str(error)) from error
    case.assert_gives(results)
