"""Inputs to try before a proof.

They refute most mistakes, and show that the first program is defined for some input.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.lab.prove.type_changes import InputSpec

_PLAIN_KINDS = ("moderate", "moderate", "small", "small", "zeros", "ones", "positions")
_KINDS = (*_PLAIN_KINDS, *("edges", "any size", "bits") * 4, "odd NaNs")
_FLOAT_EDGES = (0.0, -0.0, 1.0, -1.0, 0.5, 1.5, 2.5, -2.5, np.inf, -np.inf, np.nan)


def samples(inputs: Sequence[InputSpec], finite_only: bool) -> Iterator[list[Array]]:
    """Sets of inputs, the likeliest to be defined first. `finite_only` keeps floats finite and far from overflow."""
    generator = np.random.default_rng(0)
    for kind in _KINDS if inputs else ["none"]:
        yield [
            np.asarray(_values(generator, kind, each, finite_only)).astype(each.type_change.source) for each in inputs
        ]


def _values(generator: np.random.Generator, kind: str, input: InputSpec, finite_only: bool) -> Array:
    shape, dtype = input.shape, input.type_change.source
    if kind in ("zeros", "ones"):
        return np.full(shape, kind == "ones")
    if input.bounds is not None:
        return _integers(generator, kind, shape, input.bounds[0], min(input.bounds[1], 2**63 - 1))
    moderate = generator.standard_normal(shape, np.float32) * 2
    if kind in ("small", "positions"):
        return np.abs(moderate)
    if kind == "moderate" or finite_only:
        return moderate
    if kind == "edges":
        return generator.choice(_FLOAT_EDGES, shape)
    if kind == "odd NaNs":  # Negative and signalling. Only an op that reads a float's bits tells them from others.
        return np.full(shape, np.array(-np.inf).astype(dtype).view(f"u{dtype.itemsize}") | 1).view(dtype)
    if kind == "bits":
        return generator.integers(256**dtype.itemsize, size=shape, dtype=f"u{dtype.itemsize}").view(dtype)
    return moderate * 2.0 ** generator.integers(-20, 20, shape)


def _integers(generator: np.random.Generator, kind: str, shape: tuple[int, ...], low: int, high: int) -> Array:
    if kind == "positions":
        return np.broadcast_to(np.arange(shape[-1]).clip(0, high) if shape else 0, shape)
    if kind == "edges":
        return generator.choice(np.clip([low, low + 1, -1, 0, 1, high - 1, high], low, high), shape)
    if kind == "small" and high > 1:
        low, high = 1, 7
    elif kind == "moderate" and high >= 2**16:
        low, high = max(low, -1000), 1000
    values = generator.integers(low, high, shape, endpoint=True)
    return values >> generator.integers(high.bit_length(), size=shape) if kind == "any size" else values
