"""Save a small ONNX model: python examples/make_upsample_onnx.py build/upsample.onnx"""

import sys
from pathlib import Path

import onnx

MODEL = """
<ir_version: 9, opset_import: ["" : 19]>
upsample (float[batch, 3, height, width] image) => (float[batch, 3, ?, ?] doubled)
    <float[4] scales = {1, 1, 2, 2}>
{
    [relu] features = Relu (image)
    [up] doubled = Resize <coordinate_transformation_mode = "asymmetric", nearest_mode = "floor"> (features, , scales)
}
"""

path = Path(sys.argv[1])
path.parent.mkdir(parents=True, exist_ok=True)
onnx.save(onnx.parser.parse_model(MODEL), path)
