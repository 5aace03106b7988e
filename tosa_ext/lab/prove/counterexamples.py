"""Making a counterexample small, and putting it into words."""

from collections.abc import Callable, Sequence

import numpy as np

from tosa_ext.dialects.functions import input_names
from tosa_ext.errors import quoted
from tosa_ext.kernels import Array
from tosa_ext.lab.prove.budget import Budget
from tosa_ext.lab.prove.replay import Call

_MOST_TRIALS = 400
_MOST_SHOWN = 8
_SHRINKING_SECONDS = 2


def _same_bits(values: Array, plain: Array) -> Array:
    bits = f"u{values.itemsize}"
    return np.asarray(values.view(bits) == plain.view(bits))


class _Shrinker:
    def __init__(self, arrays: Sequence[Array], diverges: Callable[[Sequence[Array]], bool]) -> None:
        self.arrays = list(arrays)
        self._diverges, self._budget, self._trials = diverges, Budget(_SHRINKING_SECONDS), 0

    def _is_spent(self) -> bool:
        return self._trials >= _MOST_TRIALS or self._budget.left() <= 0

    def _replace(self, index: int, positions: Array, value: object) -> bool:
        """Keeps the change if the programs still diverge."""
        if self._is_spent():
            return False
        self._trials += 1
        changed = self.arrays[index].copy()
        changed.flat[positions] = value
        trial = [*self.arrays[:index], changed, *self.arrays[index + 1 :]]
        if kept := self._diverges(trial):
            self.arrays = trial
        return kept

    def flatten(self, index: int) -> None:
        """Set as many elements as possible to 0, or else to 1, which a divisor needs."""
        for plain in np.array([0, 1]).astype(self.arrays[index].dtype)[:, None]:
            pending, misses = [self._unusual(index, plain)], 0
            while pending and misses < _MOST_TRIALS // 4:
                if (positions := pending.pop()).size and not self._replace(index, positions, plain):
                    pending += np.array_split(positions, 2) if positions.size > 1 else []
                    misses += 1
            if self._unusual(index, plain).size <= self.arrays[index].size // 2:
                return

    def _unusual(self, index: int, plain: Array) -> Array:
        values = self.arrays[index].ravel()
        return np.flatnonzero(~_same_bits(values, plain) & ~_same_bits(values, np.zeros_like(plain)))

    def simplify(self, index: int) -> None:
        """Replace the first few remaining elements with smaller or rounder numbers."""
        for position in self._unusual(index, np.ones(1, self.arrays[index].dtype))[:_MOST_SHOWN, None]:
            value = self.arrays[index].flat[position].item()
            if self._replace(index, position, 1) or (value < 0 and self._replace(index, position, -1)):
                continue
            if isinstance(value, float) and np.isfinite(value):
                any(self._replace(index, position, float(f"{value:.{digits}g}")) for digits in (1, 2, 4))
            while isinstance(value, int) and self._replace(index, position, int(value / 2)) and abs(value) > 1:
                value = int(value / 2)


def shrunk(arrays: Sequence[Array], diverges: Callable[[Sequence[Array]], bool]) -> list[Array]:
    shrinker = _Shrinker(arrays, diverges)
    for step in shrinker.flatten, shrinker.simplify:
        for index in range(len(arrays)):
            step(index)
    return shrinker.arrays


def described(calls: Sequence[Call], arrays: Sequence[Array]) -> list[str]:
    """A line for each input."""
    labels = [
        (f"call {number} ({quoted(call.first.sym_name.data)}), " if len(calls) > 1 else "")
        + f"input {index}{f' ({quoted(name)})' if name else ''}"
        for number, call in enumerate(calls, 1)
        for index, name in enumerate(input_names(call.first))
    ]
    return [f"{label}: {_contents(array)}" for label, array in zip(labels, arrays, strict=True)]


def archive_keys(calls: Sequence[Call]) -> list[str]:
    """The key of each input in an `.npz` file, as `run --input` reads them."""
    if len(calls) == 1:
        return [f"arr_{index}" for index in range(len(calls[0].inputs))]
    names = [call.first.sym_name.data for call in calls]
    prefixes = [f"call{number}" + f"@{name}" * (len(set(names)) > 1) for number, name in enumerate(names, 1)]
    return [f"{prefix}/arr_{i}" for prefix, call in zip(prefixes, calls, strict=True) for i in range(len(call.inputs))]


def _contents(array: Array) -> str:
    if array.size <= _MOST_SHOWN:
        return " ".join(np.array2string(array, separator=", ", formatter={"all": str}).split())
    flat = array.ravel()
    _, firsts, counts = np.unique(flat.view(f"u{array.itemsize}"), return_index=True, return_counts=True)
    usual = flat[firsts[counts.argmax()], None]
    others = np.argwhere(~_same_bits(array, usual))
    listed = [f"{array[tuple(position)]!s} at {position.tolist()}" for position in others[:_MOST_SHOWN]]
    more = [f"and {len(others) - _MOST_SHOWN} more"] if len(others) > _MOST_SHOWN else []
    return f"all {usual[0]!s}" + (f", but {', '.join(listed + more)}" if listed else "")
