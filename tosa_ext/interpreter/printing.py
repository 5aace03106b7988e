"""Numbers as MLIR's runner libraries print them."""

import math

import numpy as np

from tosa_ext.kernels import Array


def number_texts(array: Array) -> list[str]:
    """C's `%g` for floats, and decimal for integers."""
    if array.dtype.kind in "biu":
        return [str(int(value)) for value in array.ravel().tolist()]
    values = array.astype(np.float64).ravel().tolist()
    return ["-nan" if math.isnan(value) and math.copysign(1, value) < 0 else f"{value:g}" for value in values]


def memref_text(array: Array) -> str:
    """All but the address, which is given as 0x0."""
    strides = [math.prod(array.shape[axis + 1 :]) for axis in range(array.ndim)]
    texts = number_texts(array)
    for depth, size in reversed(list(enumerate(array.shape)) if array.size else []):
        between = ", " + "\n" * (depth < array.ndim - 1) + " " * (depth + 1)
        texts = [f"[{between.join(texts[start : start + size])}]" for start in range(0, len(texts), size)]
    data = texts[0] if array.size and array.ndim else f"[{''.join(texts)}]"
    layout = f"rank = {array.ndim} offset = 0 sizes = {list(array.shape)} strides = {strides}"
    return f"Unranked Memref base@ = 0x0 {layout} data = \n{data}\n"


def vector_text(array: Array) -> str:
    texts = number_texts(array)
    for size in reversed(array.shape):
        texts = [f"( {', '.join(texts[start : start + size])} )" for start in range(0, len(texts), size)]
    return texts[0]
