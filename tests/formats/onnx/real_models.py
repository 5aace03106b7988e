"""The ONNX models in `../shared/models`, the light ones in the onnx package, a transformer, and inputs for them."""

from pathlib import Path

import numpy as np
import onnx

from tests.oracles import onnx_tools
from tests.shared import shared_file

SHARED = ["dtln_1", "silero_vad", "ultraface_rfb", "yunet_n_320", "yunet_s_dynamic"]
LIGHT = [
    "bvlc_alexnet",
    "densenet121",
    "inception_v1",
    "inception_v2",
    "resnet50",
    "shufflenet",
    "squeezenet",
    "vgg19",
    "zfnet512",
]
TRANSFORMER = "Xenova/all-MiniLM-L6-v2"

_SHAPES = {
    "silero_vad": {"input": (2, 576), "state": (2, 2, 128)},
    "yunet_s_dynamic": {"input": (1, 3, 320, 320)},
    TRANSFORMER: dict.fromkeys(["input_ids", "attention_mask", "token_type_ids"], (2, 12)),
}
_INTEGERS = {"sr": [16000], "input_ids": range(1000, 9000), "attention_mask": [0, 1, 1, 1], "token_type_ids": [0, 1]}


def model_path(name):
    if name == TRANSFORMER:
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(name, "onnx/model.onnx"))
    if name in LIGHT:
        return Path(onnx.__file__).parent / f"backend/test/data/light/light_{name}.onnx"
    return shared_file(f"models/{name}.onnx")


def feeds_for(name, model):
    """A seeded array for each input, by its name."""
    rng, weights, feeds = np.random.default_rng(0), {tensor.name for tensor in model.graph.initializer}, {}
    for value in (value for value in model.graph.input if value.name not in weights):
        shape = _SHAPES.get(name, {}).get(value.name) or [dim.dim_value for dim in value.type.tensor_type.shape.dim]
        if value.name in _INTEGERS:
            feeds[value.name] = np.asarray(rng.choice(_INTEGERS[value.name], shape))
        else:
            feeds[value.name] = rng.uniform(*((0, 255) if "yunet" in name else (-1, 1)), shape).astype(np.float32)
    return feeds


def assert_close(results, expected):
    """ONNX Runtime's Sigmoid is off by up to 2e-7, however small the result is."""
    for ours, theirs in zip(results, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=2e-7 + 1e-5 * np.abs(theirs).max(), strict=True)


def case_of(name):
    """The model's path, inputs for it by name, and ONNX Runtime's results."""
    model = onnx.load(path := model_path(name))
    feeds = feeds_for(name, model)
    return path, feeds, onnx_tools.runtime(model, feeds)
