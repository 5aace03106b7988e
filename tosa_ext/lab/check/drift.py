"""How far apart the results end up, when each program runs on its own and every op is within its bound."""

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.kernels.compare import same_bits
from tosa_ext.kernels.floats import widened


class Drift:
    def __init__(self) -> None:
        self._worst: dict[bool, tuple[tuple[bool, float], str]] = {}
        """The rank and the wording of the worst pair of elements so far, keyed by whether they are floats."""

    def add(self, expected: Array, actual: Array, special: bool) -> None:
        """Note a pair of results. Drift on ordinary inputs is reported in preference to drift on `special` ones."""
        if same_bits(expected, actual):
            return
        is_float = expected.dtype.kind not in "biu"
        ours, theirs = widened(expected).ravel(), widened(actual).ravel()
        gaps = np.where((ours == theirs) | (np.isnan(ours) & np.isnan(theirs)), 0, np.abs(ours - theirs))
        sizes = np.nan_to_num(np.abs(ours), posinf=0)
        scores = np.nan_to_num(gaps / (sizes + sizes.mean() + 1e-300) if is_float else gaps, nan=np.inf)
        at = int(scores.argmax())
        rank = not special and bool(scores[at]), float(scores[at])
        if is_float not in self._worst or rank > self._worst[is_float][0]:
            pair = f"{gaps[at]:.2g} ({actual.flat[at]!s} for {expected.flat[at]!s})"
            self._worst[is_float] = rank, pair if gaps[at] else "the sign of a zero"

    def merge(self, other: "Drift") -> None:
        for is_float, worst in other._worst.items():
            self._worst[is_float] = max(worst, self._worst.get(is_float, worst))

    def __bool__(self) -> bool:
        return bool(self._worst)

    def __str__(self) -> str:
        return "the results drift by " + " and by ".join(text for _, (_, text) in sorted(self._worst.items()))
