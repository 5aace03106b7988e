"""Real models, ONNX's own suite, and faults that were reported against other converters."""

import numpy as np
import onnx
import pytest

import tosa_ext
from tests.formats.onnx.models import assert_like_runtime, load, lowered, one_node, ramp, refusal, signatures
from tests.oracles import arm, onnx_tools
from tests.shared import shared_cases, shared_file


def image(shape):
    return {"input": np.random.default_rng(0).uniform(0, 255, shape).astype(np.float32)}


@pytest.mark.parametrize("run", [tosa_ext.run, arm.run], ids=["ours", "arm"])
@pytest.mark.parametrize(("name", "shape"), [("yunet_n_320", (1, 3, 320, 320)), ("yunet_s_dynamic", (2, 3, 96, 160))])
def test_yunet(name, shape, run):
    path = shared_file(f"models/{name}.onnx")
    assert_like_runtime(onnx.load(path), lowered(tosa_ext.load(path, {"input": shape})), image(shape), run)


def test_dynamic_yunet_stays_dynamic():
    path = shared_file("models/yunet_s_dynamic.onnx")
    module = lowered(tosa_ext.load(path))
    assert signatures(module) == ["?x64x?x?xf32 -> ?x64x?x?xf32"] * 2
    for shape in (1, 3, 32, 32), (3, 3, 64, 224):
        assert_like_runtime(onnx.load(path), module, image(shape))


def with_constants(case):
    """The test's model, with every input but the data as an initializer."""
    model = onnx.ModelProto.FromString(case.model.SerializeToString())
    ((inputs, (expected,)),) = case.data_sets
    for value, array in zip(model.graph.input[1:], inputs[1:], strict=True):
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, value.name))
    del model.graph.input[1:]
    return model, inputs[0], expected


REFUSED = {"cubic": 'mode = "cubic"', "antialias": "antialias = 1", "crop": 'mode = "tf_crop_and_resize"'}


def test_the_suite_is_found():
    assert len(onnx_tools.resize_suite()) >= 39


@pytest.mark.parametrize("case", onnx_tools.resize_suite(), ids=lambda case: case.name)
def test_onnx_suite(case):
    model, data, expected = with_constants(case)
    if causes := [cause for word, cause in REFUSED.items() if word in case.name]:
        message = str(refusal(model))
        assert all(cause in message for cause in causes)
        assert '(at "Y")' in message
        return
    module = lowered(load(model))
    for run in tosa_ext.run, arm.run:
        (result,) = run(module, data)
        np.testing.assert_allclose(result, expected, rtol=0 if "nearest" in case.name else 1e-6, strict=True)


@pytest.mark.parametrize("case", shared_cases("reported_faults.json", lambda case: case["kind"] == "onnx_resize"))
def test_reported_faults(case):
    attributes = dict(case["params"])
    size = attributes.pop("input_len")
    target = {f"{key}s": [1, 1, 1, attributes.pop(key)] for key in ("scale", "size") if key in attributes}
    module = lowered(load(one_node([1, 1, 1, size], **target, **attributes)))
    assert tosa_ext.run(module, ramp(1, 1, 1, size))[0].ravel().tolist() == case["right"]
