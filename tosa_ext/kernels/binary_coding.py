"""Matrices in binary coding, whose rows are sums of scaled rows of signs."""

import numpy as np

from tosa_ext import limits
from tosa_ext.kernels import Array


def decoded_matrix(scales: Array, signs: Array, clusters: Array, columns: int) -> Array:
    """A row's terms lie next to each other. A set bit is +1, and a word's lowest bit comes first."""
    limits.TENSOR_BYTES.check(len(scales) * columns * scales.itemsize)
    bits = np.unpackbits(np.ascontiguousarray(signs, "<i4").view(np.uint8), 1, columns, "little")
    terms = np.where(bits, scales[:, None], -scales[:, None])
    counts = np.repeat(clusters[:, 0], clusters[:, 1])
    return np.add.reduceat(terms, np.cumsum(counts) - counts)
