"""The values that attributes may have. Schemas state them only in prose, and kernels may ignore a wrong one."""

from collections.abc import Mapping

from tosa_ext.sampling.modes import NearestMode
from tosa_ext.sampling.onnx import FORMULAS

_SCATTERS = {"none": 16, "add": 16, "mul": 16, "max": 18, "min": 18, "mean": 29}


def _always(*values: str) -> dict[str, int]:
    return dict.fromkeys(values, 0)


CHOICES: Mapping[str, Mapping[str, Mapping[str, int]]] = {
    "BitShift": {"direction": _always("LEFT", "RIGHT")},
    "DepthToSpace": {"mode": _always("DCR", "CRD")},
    "Gelu": {"approximate": _always("none", "tanh")},
    "GridSample": {
        "mode": _always("nearest", "bilinear", "bicubic") | {"linear": 20, "cubic": 20},
        "padding_mode": _always("zeros", "border", "reflection"),
    },
    "NegativeLogLikelihoodLoss": {"reduction": _always("none", "sum", "mean")},
    "Pad": {"mode": _always("constant", "reflect", "edge", "wrap")},
    "Resize": {
        "mode": _always("nearest", "linear") | {"cubic": 11},
        "coordinate_transformation_mode": _always(*FORMULAS, "tf_crop_and_resize"),
        "nearest_mode": _always(*(mode.lower() for mode in NearestMode)),
        "keep_aspect_ratio_policy": _always("stretch", "not_larger", "not_smaller"),
    },
    "RoiAlign": {
        "mode": _always("avg", "max"),
        "coordinate_transformation_mode": _always("half_pixel", "output_half_pixel"),
    },
    "ScatterElements": {"reduction": _SCATTERS},
    "ScatterND": {"reduction": _SCATTERS},
    "SoftmaxCrossEntropyLoss": {"reduction": _always("none", "sum", "mean")},
    "Upsample": {"mode": _always("nearest", "linear")},
}
"""By operator and attribute, each value with the first version that has it."""

FLAGS = frozenset(
    """align_corners allowzero batch_axis ceil_mode center_point_box count_include_pad exclusive fmod input_forget
    interleaved inverse is_causal keepdims largest layout new_axis noop_with_empty_axes onesided periodic reverse
    select_last_index sorted storage_order time_axis training_mode""".split()  # noqa: SIM905
)
"""The attributes that are 0 or 1. Runtimes disagree on which of the two any other number means."""
