"""Random shapes, types and contents."""

import numpy as np

from tests.oracles.litert import OneOp, Tensor

FAMILIES = {}
"""From an op's name to a function that makes a model of it from a `Draw`."""
KINDS = {}
"""The kinds of element to draw, for the ops whose family names them."""


def family(names, kinds=""):
    def register(function):
        KINDS.update(dict.fromkeys(names.split() if kinds else (), kinds.split()))
        FAMILIES.update(dict.fromkeys(names.split(), function))
        return function

    return register


def dtype_of_kind(kind):
    letters, bits = kind.rstrip("0123456789"), kind.lstrip("fiqu")
    return np.dtype(
        bool if kind == "i1" else ("float" if letters == "f" else "uint" if "u" in letters else "int") + bits
    )


class Draw:
    def __init__(self, rng, op, kind):
        self.rng, self.op, self.kind = rng, op, kind
        self.dtype, self.quantized = dtype_of_kind(kind), kind.startswith("q")

    def integer(self, low, high):
        return int(self.rng.integers(low, high, endpoint=True))

    def flag(self):
        return bool(self.integer(0, 1))

    def choice(self, *options):
        return options[self.integer(0, len(options) - 1)]

    def shape(self, least_rank=1, most_rank=4, longest=6):
        return [self.integer(1, longest) for _ in range(self.integer(least_rank, most_rank))]

    def broadcasting_to(self, shape):
        return [self.choice(dim, dim, 1) for dim in shape[self.choice(0, self.integer(0, len(shape))) :]]

    def activation(self):
        return {"fusedActivationFunction": self.choice(0, 0, 1, 2, 3)}

    def scale(self, near):
        """Often a power of two, since those make ties."""
        scale = near * 2 ** self.rng.uniform(-2, 2)
        return float(np.float32(self.choice(scale, scale, 2 ** np.round(np.log2(scale)))))

    def values(self, shape, dtype=None):
        dtype = np.dtype(dtype or self.dtype)
        if dtype.kind in "fb":
            return np.asarray(
                self.rng.normal(0, 3, shape) if dtype.kind == "f" else self.rng.random(shape) < 0.5, dtype
            )
        limits = np.iinfo(dtype)
        return self.rng.integers(max(limits.min, -(2**15)), min(limits.max, 2**15 - 1), shape, dtype, endpoint=True)

    def tensor(self, shape=(), spread=8, kind=None):
        """If it is quantized, its values span about `2 * spread`."""
        dtype = dtype_of_kind(kind or self.kind)
        if not (kind or self.kind).startswith("q"):
            return Tensor(self.values(shape, dtype))
        zero_point = int(self.values((), dtype)) if dtype.itemsize == 1 else 0
        return Tensor(
            self.values(shape, dtype), self.scale(spread / 2 ** (min(8 * dtype.itemsize, 16) - 1)), zero_point
        )

    def like(self, tensor, shape):
        return tensor.holding(self.values(shape))

    def fixed(self, steps, above_lowest):
        """A result whose scale and zero point the runtime prescribes."""
        if not self.quantized:
            return self.tensor()
        if self.dtype.itemsize == 2:
            return Tensor(self.values(()), 1 / 32768)
        return Tensor(self.values(()), 1 / steps, np.iinfo(self.dtype).min + above_lowest)

    def model(self, operands, results, table="", **options):
        return OneOp(self.op.upper(), operands, results if isinstance(results, list) else [results], table, options)
