"""Landmarks: the input values at which a program changes its behaviour.

Each op has such values for its operands: a constant that it compares with, a clamp's bounds, or the points where a cast
or a rescale rounds the other way or saturates. They are carried back through the earlier ops to the function's inputs.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects.base import ConstantOp, dtype_of
from tosa_ext.dialects.base.elements import range_if_integer
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.kernels import Array
from tosa_ext.kernels.floats import float_info
from tosa_ext.lab.check import op_kinds
from tosa_ext.lab.check.sides import Side, has_dtype
from tosa_ext.lab.queries import element_type

_MOST_GROUPS = 48
_GROUP_ELEMENTS = 2**14
_SAMPLED = 64
_HALVES = np.array([-0.5, 0, 0.5])
_RESULTS = np.array([0.0, 1.0, -1.0])

_Inverse = Callable[[Array, Array], Array]
"""Gives the values of an operand from those of the result and of the other operand."""

_BY_SHORT_NAMES: Mapping[str, Sequence[_Inverse]] = {
    "add": [np.subtract] * 2,
    "sub": [np.add, lambda y, a: a - y],
    "mul": [np.divide] * 2,
    "div intdiv floor_div": [np.multiply, lambda y, a: a / y],
    "arithmetic_right_shift logical_right_shift": [lambda y, n: y * 2**n],
    "logical_left_shift": [lambda y, n: y / 2**n],
    "bitwise_xor": [lambda y, c: (y.astype(np.int64) ^ c.astype(np.int64)).astype(np.float64)] * 2,
    "bitwise_not": [lambda y, _: -1 - y],
    "negate neg": [lambda y, _: -y],
    "abs": [lambda y, _: np.concatenate([y, -y])],
    "exp": [lambda y, _: np.log(y)],
    "log": [lambda y, _: np.exp(y)],
    "reciprocal": [lambda y, _: 1 / y],
    "rsqrt": [lambda y, _: y**-2.0],
    "sqrt": [lambda y, _: y * y],
    "square": [lambda y, _: np.sqrt(y)],
    "pow": [lambda y, c: y ** (1 / c)],
    "tanh": [lambda y, _: np.arctanh(y)],
    "sigmoid logistic": [lambda y, _: np.log(y / (1 - y))],
    "clz": [lambda y, _: 2 ** (32 - y)],
}
_INVERSES = {
    name: found for names, found in _BY_SHORT_NAMES.items() for name in op_kinds.named(tosa=names, circle=names)
}
"""For any other op, an operand's landmarks are its result's."""


def landmarks(side: Side, generator: np.random.Generator) -> list[list[Array]]:
    """For each argument, groups of values. A group of more than one axis has values for each position."""
    with np.errstate(all="ignore"):
        found = _BackwardWalk(side, generator).found
    inner = [group for value, groups in found.items() if _is_inner_argument(value, side) for group in groups]
    small = [array.ravel() for op in side.ops if (array := _constant_of(op)) is not None and array.size <= _SAMPLED]
    everywhere = [*(group.ravel() for group in inner), *([np.unique(np.concatenate(small))] if small else [])]
    return [[*found[argument], *everywhere] for argument in side.function.args]


def _is_inner_argument(value: SSAValue, side: Side) -> bool:
    """Whether it is a variable's value, or an argument of a region or a callee. Any input may end up there."""
    if isinstance(value.owner, Operation):
        return hasattr(value.owner, "variable")
    return value.owner is not side.function.body.block


class _BackwardWalk:
    def __init__(self, side: Side, generator: np.random.Generator) -> None:
        self._generator = generator
        self.found: dict[SSAValue, list[Array]] = defaultdict(list)
        # No input can be chosen so as to give a convolution's sum a certain value.
        steerable: set[SSAValue] = set()

        def can_steer(value: SSAValue) -> bool:
            return value in steerable or not isinstance(value.owner, Operation)

        for op in side.ops:
            if hasattr(op, "variable") or (op.name not in op_kinds.WEIGHTED and any(map(can_steer, op.operands))):
                steerable.update(op.results)
        for op in reversed(side.ops):
            if op.results and op.results[0] in steerable:
                for index, operand in enumerate(op.operands):
                    if can_steer(operand) and _is_numeric(operand) and _is_numeric(op.results[0]):
                        self._keep(operand, list(self._of_operand(op, index)))

    def _keep(self, value: SSAValue, groups: list[Array]) -> None:
        known = {group.tobytes(): group for group in (*self.found[value], *groups) if np.isfinite(group).any()}
        kept = list(known.values())
        if len(kept) > _MOST_GROUPS:
            kept = [kept[index] for index in self._generator.choice(len(kept), _MOST_GROUPS, replace=False)]
        self.found[value] = kept

    def _of_operand(self, op: Operation, index: int) -> Iterator[Array]:
        operand, result = op.operands[index], op.results[0]
        groups = [group for each in op.results for group in self.found[each]]
        if op.name not in op_kinds.ELEMENTWISE:
            yield from (group.ravel() for group in groups)
            return
        if dtype_of(element_type(result)).kind == "b":
            groups = []
        elif not op_kinds.moves_data(op):
            groups += [_RESULTS, *self._rounding_points(op)]
        constants = [_constant_of(each.owner) for each in op.operands]
        data = [each for each in constants[: op_kinds.data_operands(op)] if each is not None]
        yield from (_quantized(_real(each[None], op.operands[1 - min(index, 1)]), operand) for each in data)
        if bounds := [float(bound) for key in ("min_val", "max_val") if (bound := getattr(op, key, None)) is not None]:
            yield np.array(bounds)
        for group in groups:
            if self._rounds_to_steps(op):
                group = np.concatenate([group + half for half in _HALVES])
            yield _quantized(self._inverse(op, index, _real(group, result), constants, data), operand)

    def _inverse(
        self, op: Operation, index: int, group: Array, constants: Sequence[Array | None], data: Sequence[Array]
    ) -> Array:
        if op.name == "tosa.rescale" and all(each is not None for each in constants[1:]):
            multiplier, shift, input_zp, output_zp = (np.asarray(each) for each in constants[1:])
            multiplier, shift = np.broadcast_arrays(multiplier, shift)  # A splat is given as one number.
            scaled = (self._broadcastable_with(group, multiplier) - output_zp.item()) * 2**shift
            # Double rounding moves each boundary by 2^30.
            return np.concatenate([(scaled + move) / multiplier + input_zp.item() for move in (0, -(2**30), 2**30)])
        inverses = _INVERSES.get(op.name, ())
        if index >= len(inverses) or (op_kinds.data_operands(op) > 1 and not data):
            return group
        if op.name == "tosa.mul" and constants[2] is not None:
            group = group * 2 ** constants[2].item()
        other = _real(data[0], op.operands[1 - index]) if data else np.zeros(())
        return inverses[index](self._broadcastable_with(group, other), other)

    def _broadcastable_with(self, group: Array, constant: Array) -> Array:
        """The group, thinned out and reshaped so that it broadcasts against the constant."""
        most = max(1, _GROUP_ELEMENTS // max(constant.size, group[0].size))
        if len(group) > min(most, 8 * _SAMPLED):
            group = group[self._generator.choice(len(group), min(most, 8 * _SAMPLED), replace=False)]
        return group.reshape(len(group), *[1] * (constant.ndim + 1 - group.ndim), *group.shape[1:])

    def _rounds_to_steps(self, op: Operation) -> bool:
        scales = op.name in ("tosa.rescale", "tosa.mul", "tosa.intdiv", "tosa.arithmetic_right_shift")
        converts = op.name in op_kinds.CASTS or op.name == "circle.quantize"
        if range_if_integer(element_type(op.results[0])):
            return scales or (converts and not range_if_integer(element_type(op.operands[0])))
        return op.name in op_kinds.STEPPING

    def _rounding_points(self, op: Operation) -> Iterator[Array]:
        """Results next to which the op rounds or saturates."""
        element, generator = element_type(op.results[0]), self._generator
        bounds = range_if_integer(element)
        if bounds:
            yield np.array([bounds[0] - 1, *bounds, bounds[1] + 1], np.float64)
        if self._rounds_to_steps(op):
            yield np.arange(-4.0, 5.0)
            low, high = bounds or (-(2**24), 2**24)
            yield np.rint(generator.uniform(low, high, _SAMPLED) / 2 ** generator.choice([0, 0, 4, 8, 16], _SAMPLED))
        elif op.name in op_kinds.CASTS and not bounds:
            info = float_info(dtype_of(element))
            digits = 2 ** int(info.nmant)
            ties = (generator.integers(digits, 2 * digits, _SAMPLED) + 0.5) * generator.choice([-1, 1], _SAMPLED)
            from_integers = range_if_integer(element_type(op.operands[0]))
            yield ties * 2.0 ** generator.integers(*((1, 8) if from_integers else (-28, 4)), _SAMPLED)
            largest, least = float(info.max) * (1 + float(info.eps) / 4), float(info.smallest_subnormal)
            yield np.outer([-1, 1], [float(info.max), largest, 2 * largest, least, least / 2]).ravel()


def _is_numeric(value: SSAValue) -> bool:
    return value.type.name in ("tensor", "unranked_tensor") and has_dtype(element_type(value))


def _constant_of(op: object) -> Array | None:
    """A small constant's values as floats, or a scalar for a splat; None for any other op."""
    if not isinstance(op, ConstantOp) or not _is_numeric(op.results[0]) or op.dense().is_elided:
        return None
    array = op.array()
    if array.size and not any(array.strides):
        return np.asarray(array.flat[0]).astype(np.float64)
    return array.astype(np.float64) if 0 < array.size <= _GROUP_ELEMENTS else None


def _real(group: Array, value: SSAValue) -> Array:
    quantization = quantization_of(element_type(value))
    return (group - quantization.zero_points[0]) * quantization.scales[0] if quantization else group


def _quantized(group: Array, value: SSAValue) -> Array:
    quantization = quantization_of(element_type(value))
    return group / quantization.scales[0] + quantization.zero_points[0] if quantization else group
