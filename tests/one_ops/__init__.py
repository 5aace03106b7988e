"""Random TFLite models of one op, for every Circle op and each kind of element that it accepts."""

import zlib

import numpy as np
from hypothesis import strategies as st

from tests.one_ops import arithmetic, layout, rare, windows
from tests.one_ops.draw import FAMILIES, KINDS, Draw
from tosa_ext.dialects.circle import CIRCLE

__all__ = ["FAMILIES", "arithmetic", "cases", "layout", "models", "rare", "windows"]

_COPIED_KINDS = ("f32", "i32", "qi8", "qu8")
"""An op that only copies treats all types alike, and LiteRT has these for all such ops."""
_ALWAYS_QUANTIZED = ("i8", "ui8", "i16")
"""LiteRT takes these for quantized types whose scale is 0."""
_NOT_IN_LITERT = {
    ("arg_max", "qi16"),
    ("arg_min", "qi16"),
    ("cast", "complex<f32>"),  # It has this, but no complex values are drawn.
    ("dequantize", "qi2"),  # It has these three too, but no packed values are drawn.
    ("dequantize", "qi4"),
    ("dequantize", "qu4"),
    ("floor_div", "i64"),
    ("relu_0_to_1", "qi16"),
    ("relu_n1_to_1", "qi16"),
}


def cases():
    """Each op's name with each kind of element, as `kind_of` spells it, that both we and LiteRT run."""
    found = []
    for op in CIRCLE.ops:
        name = op.name.removeprefix("circle.")
        if name in FAMILIES:
            copies = FAMILIES[name].__module__ == layout.__name__
            kinds = [kind for kind in op.TYPES if kind in _COPIED_KINDS or not (copies or kind in _ALWAYS_QUANTIZED)]
            found += [(name, kind) for kind in KINDS.get(name, kinds) if (name, kind) not in _NOT_IN_LITERT]
    return found


def models(op, kind):
    """A strategy for `OneOp`s."""
    salt = zlib.crc32(f"{op} {kind}".encode())
    return st.integers(0, 2**32).map(lambda seed: FAMILIES[op](Draw(np.random.default_rng([seed, salt]), op, kind)))
