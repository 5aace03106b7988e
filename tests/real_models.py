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
    """Random arrays of the declared shapes. Wide integers are indices, so they are small."""
    rng = np.random.default_rng(seed)

    def array(shape, dtype):
        if dtype.kind == "f":
            return rng.uniform(-1, 1, shape) if np.prod(shape) > 1 else rng.uniform(1, 4, shape)
        return rng.integers(0, 2 if dtype.kind == "b" else 256 if dtype.itemsize == 1 else 8, shape)

    details = litert.interpreter(path).get_input_details()
    return [np.asarray(array(detail["shape"], np.dtype(detail["dtype"]))).astype(detail["dtype"]) for detail in details]
