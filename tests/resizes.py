"""Resizes for tests, and their right pixels, worked out in fractions from ONNX's definition of the modes."""

import math
from fractions import Fraction

import numpy as np

import tosa_ext
from tosa_ext.sampling.axis import Axis

ROUND = {
    "ROUND_PREFER_CEIL": lambda x: math.floor(x + Fraction(1, 2)),
    "ROUND_PREFER_FLOOR": lambda x: math.ceil(x - Fraction(1, 2)),
    "FLOOR": math.floor,
    "CEIL": math.ceil,
}
SAMPLINGS = ("asymmetric", "half_pixel", "align_corners")


def sampled(size, length, sampling):
    """The axis that takes `size` pixels to `length`."""
    if sampling == "asymmetric":
        return Axis.between(size, length, length, size, 0)
    if sampling == "half_pixel":
        return Axis.between(size, length, 2 * length, 2 * size, size - length)
    if size == 1 or length == 1:
        return Axis.between(size, length, length, 1, 0)
    return Axis.between(size, length, length - 1, size - 1, 0)


def right_pixels(axis, size, mode):
    length = ((size - 1) * axis.n - axis.offset + axis.border) // axis.d + 1
    return [min(max(ROUND[mode](Fraction(o * axis.d + axis.offset, axis.n)), 0), size - 1) for o in range(length)]


def resize_text(shape, y, x, attributes, element="f32", result=None, op="tosa_ext.resize"):
    """A function of one resize; None in `shape` is a dynamic size."""
    source = "tensor<" + "".join(f"{'?' if dim is None else dim}x" for dim in shape) + f"{element}>"
    target = f"tensor<?x?x?x?x{result or element}>"
    return f"""
    func.func @main(%image: {source}) -> {target} {{
      %scale = tosa.const_shape {{values = dense<{[y.n, y.d, x.n, x.d]}> : tensor<4xindex>}} : () -> !tosa.shape<4>
      %offset = tosa.const_shape {{values = dense<{[y.offset, x.offset]}> : tensor<2xindex>}} : () -> !tosa.shape<2>
      %border = tosa.const_shape {{values = dense<{[y.border, x.border]}> : tensor<2xindex>}} : () -> !tosa.shape<2>
      %result = {op} %image, %scale, %offset, %border {{{attributes}}}
          : ({source}, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> {target}
      return %result : {target}
    }}"""


def nearest(shape, y, x, mode, element="f32"):
    text = resize_text(shape, y, x, f"mode = NEAREST_NEIGHBOR, nearest_mode = {mode}", element)
    return tosa_ext.transform(tosa_ext.parse(text), "infer-shapes")


def numbered(shape):
    return np.arange(math.prod(shape), dtype=np.float32).reshape(shape)


def op_names(module):
    """The TOSA ops that compute something, in order."""
    return [op.name[5:] for op in module.walk() if op.name.startswith("tosa.") and "const" not in op.name]
