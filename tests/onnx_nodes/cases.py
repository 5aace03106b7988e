"""ONNX's plain node tests: those of standard operators on bool, f16, f32, uint8 and signed integer tensors."""

import importlib
import warnings
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case import node

_PLAIN = [
    getattr(TensorProto, name) for name in ["BOOL", "FLOAT16", "FLOAT", "UINT8", "INT8", "INT16", "INT32", "INT64"]
]


@dataclass(frozen=True)
class NodeCase:
    name: str
    model: onnx.ModelProto
    inputs: list
    expected: list
    rtol: float
    atol: float

    @property
    def operator(self):
        return self.model.graph.node[-1].op_type

    def with_constants(self, is_constant):
        """The case with the inputs for which `is_constant(position, array)` holds as initializers."""
        model, inputs = onnx.ModelProto.FromString(self.model.SerializeToString()), []
        del model.graph.input[:]
        for position, (value, array) in enumerate(zip(self.model.graph.input, self.inputs, strict=True)):
            if is_constant(position, array):
                model.graph.initializer.append(numpy_helper.from_array(array, value.name))
            else:
                model.graph.input.append(value)
                inputs.append(array)
        return NodeCase(self.name, model, inputs, self.expected, self.rtol, self.atol)

    def assert_gives(self, results):
        """Within the test's own tolerance; integers and booleans exactly."""
        assert len(results) == len(self.expected)
        for result, expected in zip(results, self.expected, strict=True):
            if expected.dtype.kind == "f":
                np.testing.assert_allclose(result, expected, self.rtol, self.atol, strict=True)
            else:
                np.testing.assert_array_equal(result, expected, strict=True)


def node_cases(modules=None):
    """Those of some of the suite's modules, such as "conv"; by default all, which takes seconds."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        if modules is None:
            found = node.collect_testcases(None)
        else:
            for name in modules:
                importlib.import_module(f"{node.__name__}.{name}")
            found = [case for case in node._NodeTestCases if case.model.graph.node[-1].op_type.lower() in modules]
    return [_case(each) for each in found if _is_plain(each)]


def _is_plain(case):
    values = (*case.model.graph.input, *case.model.graph.output)
    is_standard = not any(each.domain for each in case.model.graph.node) and "_expanded" not in case.name
    return is_standard and all(value.type.tensor_type.elem_type in _PLAIN for value in values)


def _case(case):
    inputs, expected = (
        [numpy_helper.to_array(x) if isinstance(x, TensorProto) else np.asarray(x) for x in arrays]
        for arrays in case.data_sets[0]
    )
    return NodeCase(case.name, case.model, inputs, expected, case.rtol, case.atol)
