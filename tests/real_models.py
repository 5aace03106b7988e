"""The `.tflite` and `.circle` models in `../shared/models`, and inputs for them."""

import numpy as np
import pytest

from tests.oracles import litert

FROM_PYTORCH = ["tico_attention", "tico_cnn", "tico_dyn_linear"]
SMALL = [
    *(f"{name}.circle" for name in FROM_PYTORCH),
    "micro_speech_i8.tflite",
    "resnet8_f32.tflite",
    "resnet8_i8.tflite",
    "sdpa_composite.tflite",
    "while_f32.tflite",
]
"""These and the next run as they are and lower."""
LARGE = [
    "blazeface_full_f16.tflite",
    "blazeface_sparse_f16.tflite",
    "conformer_f32.tflite",
    "conv_pool_f32.circle",
    "deeplabv3_u8.tflite",
    "hand_recrop_f32.tflite",
    "movenet_i8.tflite",
    "toy_llm_f32.tflite",
    "yolo_fastest_i8.tflite",
]
_OTHERS = [
    "dtln_1_hybrid.tflite",
    "dynamic_shapes_f32.tflite",
    "einsum_16x8.tflite",
    "kws_hybrid.tflite",
    "lstm_f32.tflite",
    "lstm_i8.tflite",
    "qwen_fc_blockwise.tflite",
    "selfie_custom_f16.tflite",
    "svdf_i16.tflite",
    "wake_word_i8.tflite",
]
"""They have state, quantize on the fly, or need more to run or lower; the tests of those subjects cover that."""
_QUICK = ("lstm_i8", "tico_dyn_linear", "while_f32")


def every_model():
    """As parameters, of which all but a few are for the long sweeps."""
    names = [*SMALL, *LARGE, *_OTHERS]
    return [pytest.param(name, marks=() if name.startswith(_QUICK) else pytest.mark.exhaustive) for name in names]


def kernels_for(name):
    """LiteRT's reference kernels lack blockwise weights and MediaPipe's custom op."""
    special = {"qwen_fc_blockwise.tflite": litert.OPTIMIZED, "selfie_custom_f16.tflite": litert.WITH_DELEGATES}
    return special.get(name, litert.REFERENCE)


def inputs_for(path, seed=0):
    rng = np.random.default_rng(seed)
    return [litert.random_array(rng, details) for details in litert.interpreter(path).get_input_details()]
