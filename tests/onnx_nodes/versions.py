"""The node tests, which are of the newest versions, relabelled as each older one, beside ONNX Runtime."""

import numpy as np
import onnx

import tosa_ext
from tests.formats.onnx.models import load
from tests.oracles import onnx_tools


def older_versions(case):
    """The case's model at each opset from 7 on that changed its operator, and at its own."""
    (own,) = (entry.version for entry in case.model.opset_import)
    opsets = [opset for opset in range(7, own + 1) if onnx.defs.has(case.operator, opset)]
    for opset in {onnx.defs.get_schema(case.operator, opset).since_version: opset for opset in opsets[::-1]}.values():
        model = onnx.ModelProto.FromString(case.model.SerializeToString())
        model.opset_import[0].version, model.ir_version = opset, 10
        for value in model.graph.output:
            value.type.tensor_type.ClearField("shape")
        yield opset, model


def difference(case, model):
    """None if ONNX Runtime refuses the model; else how our results differ from its, which is empty if they agree."""
    try:
        expected = onnx_tools.runtime(model, {x.name: a for x, a in zip(model.graph.input, case.inputs, strict=True)})
    except Exception:
        return None
    try:
        for ours, theirs in zip(tosa_ext.run(load(model, whole_graph=True), *case.inputs), expected, strict=True):
            tolerance = {"float32": 1e-3, "float16": 1e-2}.get(theirs.dtype.name, 0)
            np.testing.assert_allclose(ours, theirs, tolerance, tolerance / 10, strict=True)
    except tosa_ext.Error as error:
        return f"refused: {error.message}"
    except AssertionError as error:
        return " ".join(str(error).split())[:200]
    return ""
