"""The `.tflite` and `.circle` models in `../shared/models` that run as they are and lower, and inputs for them."""

import numpy as np

from tests.oracles import litert

FROM_PYTORCH = ["tico_attention", "tico_cnn", "tico_dyn_linear"]
SMALL = [
    *(f"{name}.circle" for name in FROM_PYTORCH),
    "micro_speech_i8.tflite",
    "resnet8_f32.tflite",
    "resnet8_i8.tflite",
    "while_f32.tflite",
]
LARGE = [
    "blazeface_full_f16.tflite",
    "conformer_f32.tflite",
    "conv_pool_f32.circle",
    "deeplabv3_u8.tflite",
    "hand_recrop_f32.tflite",
    "movenet_i8.tflite",
    "toy_llm_f32.tflite",
    "yolo_fastest_i8.tflite",
]


def inputs_for(path, seed=0):
    rng = np.random.default_rng(seed)
    return [litert.random_array(rng, details) for details in litert.interpreter(path).get_input_details()]
