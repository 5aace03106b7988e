"""Real models equal LiteRT's reference kernels, and those from PyTorch equal what PyTorch computed."""

import numpy as np
import pytest

import tosa_ext
from tests.oracles import litert
from tests.real_models import FROM_PYTORCH, LARGE, SMALL, inputs_for
from tests.shared import shared_file


@pytest.mark.parametrize("name", [*SMALL, *LARGE, "dynamic_shapes_f32.tflite"])
def test_model_equals_litert(name):
    path = shared_file(f"models/{name}")
    inputs = inputs_for(path)
    litert.assert_agrees(tosa_ext.run(tosa_ext.load(path), *inputs), litert.run(path, *inputs))


@pytest.mark.parametrize("name", FROM_PYTORCH)
def test_model_equals_pytorch(name):
    arrays = np.load(shared_file(f"models/{name}.npz"))
    inputs, outputs = ([arrays[key] for key in sorted(arrays) if key.startswith(side)] for side in ("in", "out"))
    litert.assert_agrees(tosa_ext.run(tosa_ext.load(shared_file(f"models/{name}.circle")), *inputs), outputs)
