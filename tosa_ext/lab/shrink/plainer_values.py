"""Replacing inputs, constants and attributes with plainer ones."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from xdsl.dialects.builtin import UnknownLoc

from tosa_ext.kernels import Array
from tosa_ext.lab.shrink.editing import inputs_and_constants, integer_attributes, refit, with_tensor
from tosa_ext.lab.shrink.reduction import Reduction
from tosa_ext.lab.shrink.specimen import Specimen, counts_toward_size, is_tensor

_FEW_NUMBERS = 8
"""A tensor with more distinct numbers than this is not worth a try for each."""
_MOST_RUNS = 16


def without_metadata(specimen: Specimen) -> Specimen:
    """Without the attributes of the module and the function, and the names of constants."""
    copy = specimen.copy()
    copy.module.attributes, copy.function.attributes = {}, {}
    for op in copy.function.body.walk():
        if not counts_toward_size(op):
            op.location = UnknownLoc()
    return copy


def plainer_attributes(reduction: Reduction) -> None:
    """Smaller strides, paddings and kernels, which let the shapes shrink further."""

    def lists(specimen: Specimen) -> list[list[int]]:
        return [numbers for op in specimen.function.walk() for numbers, _ in integer_attributes(op)]

    def changed(index: int, numbers: list[int]) -> Specimen:
        copy = reduction.best.copy()
        [store for op in copy.function.walk() for _, store in integer_attributes(op)][index](numbers)
        return refit(copy)

    for index, numbers in enumerate(lists(reduction.best)):
        for position, number in enumerate(numbers):
            now = lists(reduction.best)[index]
            variants = ([*now[:position], each, *now[position + 1 :]] for each in (0, 1, 2) if each < abs(number))
            any(reduction.attempt(partial(changed, index, variant)) for variant in variants)


def plainer_values(reduction: Reduction) -> None:
    for index in range(len(inputs_and_constants(reduction.best))):
        _TensorReduction(reduction, index).run()


class _TensorReduction:
    """Simplifies one tensor. Each change leaves fewer or plainer numbers, so the process ends."""

    def __init__(self, reduction: Reduction, index: int) -> None:
        self._reduction, self._index = reduction, index

    @property
    def _array(self) -> Array:
        return inputs_and_constants(self._reduction.best)[self._index][1]

    def _attempt(self, array: Array) -> bool:
        return self._reduction.attempt(lambda: refit(with_tensor(self._reduction.best.copy(), self._index, array)))

    def run(self) -> None:
        if len(self._distinct()) > 1:
            splats = [*np.array([0, 1]).astype(self._array.dtype), *self._distinct()[:_FEW_NUMBERS]]
            if not any(self._attempt(np.full_like(self._array, number)) for number in splats):
                self._zero_runs()
        # A list of sizes gains nothing from negative ones, which mean "the rest".
        signed = is_tensor(inputs_and_constants(self._reduction.best)[self._index][0])
        for number in self._distinct() if len(self._distinct()) <= _FEW_NUMBERS else ():
            places = _bits(self._array) == _bits(number)
            for plainer in _plainer_numbers(number):
                if (signed or plainer.item() >= 0) and self._attempt(np.where(places, plainer, self._array)):
                    break

    def _distinct(self) -> Array:
        flat = self._array.ravel()
        return flat[np.sort(np.unique(_bits(flat), return_index=True)[1])]

    def _zero_runs(self) -> None:
        """Zero ever shorter runs of the elements that are not zero yet."""
        length = len(live := np.flatnonzero(_bits(self._array)))
        while length > 1 and len(live) <= _MOST_RUNS * (length := (length + 1) // 2):
            for start in range(0, len(live), length):
                array = self._array.copy()
                array.flat[live[start : start + length]] = 0
                self._attempt(array)
            live = np.flatnonzero(_bits(self._array))


def _bits(numbers: Array | np.generic) -> Array:
    return np.asarray(numbers).view(f"u{numbers.itemsize}")


def _plainer_numbers(number: np.generic) -> Iterator[np.generic]:
    """The plainest first."""
    value = float(number.item())
    options: list[float] = [0, 1, -1, 2]
    if math.isfinite(value) and value:
        size, sign = abs(value), math.copysign(1, value)
        options += [sign * each for each in (0.5, 1.5, 10, 100, 2.0 ** math.floor(math.log2(size)), size // 2)]
        options += [*(float(f"{value:.{digits}g}") for digits in (1, 2, 3)), size]
    if number.dtype.kind in "biu":
        options = [each for each in options if each == int(each) and abs(each) <= abs(value)]
        options = [each for each in options if each >= 0 or number.dtype.kind == "i"]
    with np.errstate(all="ignore"):
        candidates = np.array(sorted(set(options), key=_complexity), np.float64).astype(number.dtype)
    return (each for each in candidates if _complexity(float(each.item())) < _complexity(value))


def _complexity(number: float) -> tuple[float, ...]:
    """Fewer digits, then a lower magnitude, then a plus sign. A power of two counts as three digits at most."""
    if not math.isfinite(number):
        return (math.inf,)
    digits = len(f"{abs(number):.9e}".partition("e")[0].rstrip("0").replace(".", ""))
    digits = min(digits, 3) if abs(math.frexp(number)[0]) == 0.5 else digits
    return digits, abs(math.log2(abs(number))) if number else -1, math.copysign(1, number) < 0
