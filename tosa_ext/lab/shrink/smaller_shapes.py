"""Cropping inputs and constants. The ops' own shape rules tell which axes must be cropped together."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, combinations, islice
from typing import TypeAlias

from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.equivalence import same_program
from tosa_ext.dialects.quant import UniformType, quantization_of
from tosa_ext.errors import Error, require
from tosa_ext.lab.queries import element_type
from tosa_ext.lab.shrink.editing import inputs_and_constants, refit, with_tensor
from tosa_ext.lab.shrink.reduction import Reduction
from tosa_ext.lab.shrink.specimen import Specimen, is_tensor
from tosa_ext.shapes import static

Axes: TypeAlias = Sequence[tuple[int, int]]
"""Pairs of an index into `inputs_and_constants` and an axis of that tensor."""

_MOST_GROUPS = 130
_LENGTHS: Sequence[Callable[[int], int]] = (
    lambda size: 1,
    lambda size: (size + 1) // 2,
    # Halves that overlap, for a window that lies across the middle or a stride that wants an odd size.
    lambda size: (size + 1) // 2 + 1,
    lambda size: (size + 1) // 2 + 2,
    lambda size: size - size // 4,
    lambda size: size - 2,
    lambda size: size - 1,
)


def smaller_shapes(reduction: Reduction) -> None:
    if any(static(TensorInfo.of_type(value.type).shape) is None for value in reduction.values if is_tensor(value)):
        reduction.attempt(lambda: _with_static_types(reduction.best))
    # An axis that cannot be cropped now is left for the next round.
    tried: set[object] = set()
    while any(_crop(reduction, axes) for axes in _groups(reduction.best, tried)):
        pass
    rank = max((array.ndim for _, array in inputs_and_constants(reduction.best)), default=0)
    for axis in reversed(range(rank)):
        reduction.attempt(partial(_without_axis, reduction.best, axis))


def _with_static_types(specimen: Specimen) -> Specimen:
    result = refit(specimen.copy(), keep_unknown=False)
    require(not same_program(result.module, specimen.module), "no size became known")
    return result


def _groups(specimen: Specimen, tried: set[object]) -> Iterator[Axes]:
    """Sets of axes that may belong together: those of one size, or those at one position in the inputs."""
    sizes = {
        (index, axis): size
        for index, (value, array) in enumerate(inputs_and_constants(specimen))
        for axis, size in enumerate(array.shape)
        if size > 1 and is_tensor(value)
    }
    classes = [[axis for axis in sizes if sizes[axis] == size] for size in sorted(set(sizes.values()), reverse=True)]
    of_inputs = [axis for axis in sizes if axis[0] < len(specimen.inputs)]
    columns = [[axis for axis in of_inputs if axis[1] == position] for position in sorted({a for _, a in of_inputs})]
    for axes in chain(classes, columns, *map(_subsets, classes)):
        if (key := tuple((axis, sizes[axis]) for axis in axes)) not in tried:
            tried.add(key)
            yield axes


def _subsets(axes: Axes) -> Iterator[Axes]:
    counts = sorted(range(1, len(axes)), key=lambda count: min(count, len(axes) - count))
    return islice((subset for count in counts for subset in combinations(axes, count)), _MOST_GROUPS)


def _crop(reduction: Reduction, axes: Axes) -> bool:
    """Crop the axes for as long as the program fails, and tell whether that happened at all."""
    reduction.check_the_clock()
    before = reduction.best
    while any(reduction.attempt(candidate.copy) for candidate in _crops(reduction.best, axes)):
        pass
    return reduction.best is not before


def _crops(specimen: Specimen, axes: Axes) -> Iterator[Specimen]:
    arrays = [array for _, array in inputs_and_constants(specimen)]
    sizes = [arrays[index].shape[axis] for index, axis in axes]
    for lengths in dict.fromkeys(tuple(map(rule, sizes)) for rule in _LENGTHS):
        if all(0 < length < size for length, size in zip(lengths, sizes, strict=True)):
            tails = [slice(size - length, size) for size, length in zip(sizes, lengths, strict=True)]
            with suppress(Error):
                yield _cropped(specimen, axes, [slice(0, length) for length in lengths])
                yield _cropped(specimen, axes, tails)


def _cropped(specimen: Specimen, axes: Axes, parts: Sequence[slice]) -> Specimen:
    copy, resized = specimen.copy(), {}
    for (index, axis), part in zip(axes, parts, strict=True):
        value, array = inputs_and_constants(copy)[index]
        resized[array.shape[axis]] = part.stop - part.start
        copy = with_tensor(copy, index, array[(slice(None),) * axis + (part,)], _cropped_element(value, axis, part))
    return refit(copy, list(resized.items()))


def _cropped_element(value: SSAValue, axis: int, part: slice) -> Attribute | None:
    """A type may have a scale for each index along the axis."""
    quantization = quantization_of(element_type(value))
    if quantization is None or quantization.blocks or quantization.axis != axis:
        return None
    return UniformType(
        replace(quantization, scales=quantization.scales[part], zero_points=quantization.zero_points[part])
    )


def _without_axis(specimen: Specimen, axis: int) -> Specimen:
    """Drop an axis of size 1 from the inputs and constants of the highest rank."""
    copy = specimen.copy()
    rank = max(array.ndim for _, array in inputs_and_constants(copy))
    require(axis < rank > 1, "there is no axis to spare")
    for index, (value, array) in enumerate(inputs_and_constants(copy)):
        if array.ndim == rank:
            require(array.shape[axis] == 1, "the axis holds values")
            require(static(TensorInfo.of_type(value.type).shape), "the rank is not stated")
            copy = with_tensor(copy, index, array.squeeze(axis))
    return refit(copy)
