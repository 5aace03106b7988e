"""ONNX's own tools: ONNX Runtime, the reference evaluator and the Resize test suite."""

from functools import cache

import onnx
import onnxruntime
from onnx.reference import ReferenceEvaluator


def runtime(model, feeds, names=None):
    """ONNX Runtime's values of the named tensors, by default of the model's outputs."""
    if names:
        model = onnx.ModelProto.FromString(model.SerializeToString())
        del model.graph.output[:]
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    return session.run(None, feeds)


def reference(model, feeds):
    return ReferenceEvaluator(model).run(None, feeds)


@cache
def resize_suite():
    """ONNX's Resize tests. They register on import, and `collect_testcases` would import those of every operator."""
    from onnx.backend.test.case import node
    from onnx.backend.test.case.node import resize  # noqa: F401

    return [case for case in node._NodeTestCases if case.name.startswith("test_resize")]
