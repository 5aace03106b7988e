"""Keeping transposes out of the middle of a network whose source has its channels first."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import TensorOp, info_of
from tosa_ext.errors import require
from tosa_ext.shapes import Dim, element_count
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering

_MAX_RANK = 6
"""Level 8K's limit."""

_ELEMENTWISE = """abs add arithmetic_right_shift bitwise_and bitwise_not bitwise_or bitwise_xor cast ceil clamp clz cos
    equal erf exp floor greater greater_equal intdiv log logical_and logical_left_shift logical_not logical_or
    logical_right_shift logical_xor maximum minimum pow reciprocal rsqrt select sigmoid sin sub tanh"""
_ALONG_AXIS = "concat reverse reduce_all reduce_any reduce_max reduce_min reduce_product reduce_sum"
_DATA_OPERANDS: dict[str, int | None] = {
    **{f"tosa.{name}": None for name in f"{_ELEMENTWISE} {_ALONG_AXIS}".split()},
    **{f"tosa.{name}": 1 for name in ("negate", "pad", "rescale", "slice", "table", "tile")},
    "tosa.mul": 2,
}
"""The ops that work in any order of the axes, and how many of their operands have those axes; None for all."""


def channels_last(build: Lowering, value: SSAValue) -> SSAValue:
    return build.transpose(value, [0, *range(2, len(dims_of(value))), 1])


def channels_first(build: Lowering, value: SSAValue) -> SSAValue:
    last = len(dims_of(value)) - 1
    return build.transpose(value, [0, last, *range(1, last)])


class TransposeSinker(Lowering):
    """Emits an op on transposed operands before the transpose, so that this moves down until it meets its inverse.

    The transposes that it has passed are left unused, and go with all other dead ops.
    """

    def emit(self, op_type: type[TensorOp], *operands: SSAValue, **arguments: Any) -> SSAValue:
        name = getattr(op_type, "name", "")
        if name not in _DATA_OPERANDS or arguments.get("per_channel") or not self.is_trusted:
            return super().emit(op_type, *operands, **arguments)
        data = operands[: _DATA_OPERANDS[name]]
        perms = next((x.owner.perms for x in data if isinstance(x.owner, tosa.TransposeOp)), None)
        inverse = np.argsort(perms or ()).tolist()
        if perms is None or not all(self._needs_no_transpose(value, inverse) for value in data):
            return super().emit(op_type, *operands, **arguments)
        if "axis" in arguments:
            arguments["axis"] = perms[arguments["axis"]]
        moved = [self.transpose(value, inverse) for value in data]
        moved += [self._reordered(value, inverse) for value in operands[len(data) :]]
        return self.transpose(super().emit(op_type, *moved, **arguments), perms)

    def transpose(self, value: SSAValue, perms: Sequence[int]) -> SSAValue:
        if isinstance(first := value.owner, tosa.TransposeOp):
            value, perms = first.operands[0], [first.perms[axis] for axis in perms]
        return self._existing(value, perms) or super().transpose(value, perms)

    def reshape(self, value: SSAValue, shape: Sequence[Dim]) -> SSAValue:
        if list(shape).count(None) == 1 and (count := element_count(dims_of(value))):
            shape = [dim or count // math.prod(filter(None, shape)) for dim in shape]
        if dims_of(value) == tuple(shape):
            return value
        return super().reshape(value.owner.input1 if isinstance(value.owner, tosa.ReshapeOp) else value, shape)

    def verify(self, op: Operation) -> None:
        super().verify(op)
        for result in op.results if isinstance(op, tosa.TosaOp) else ():
            rank = info_of(result).rank or 0
            require(rank <= _MAX_RANK, f"it needs a tensor of rank {rank}, and TOSA's have up to {_MAX_RANK} axes")

    def _existing(self, value: SSAValue, perms: Sequence[int]) -> SSAValue | None:
        block = self.builder.insertion_point.block
        for op in (use.operation for use in value.uses):
            if isinstance(op, tosa.TransposeOp) and op.parent is block and list(op.perms) == list(perms):
                return op.output
        return None

    def _needs_no_transpose(self, value: SSAValue, perms: Sequence[int]) -> bool:
        """Whether the value is available with its axes in that order, without a further transpose."""
        moved = [axis for axis in perms if dims_of(value)[axis] != 1]
        is_made = isinstance(value.owner, tosa.ConstOp | tosa.TransposeOp) or self._existing(value, perms) is not None
        return is_made or moved == sorted(moved)

    def _reordered(self, value: SSAValue, perms: Sequence[int]) -> SSAValue:
        """A shape operand has one or two entries for each axis. Other operands have none."""
        if not isinstance(value.owner, tosa.ConstShapeOp):
            return value
        return self.const_shape(value.owner.array().reshape(len(perms), -1)[list(perms)].ravel().tolist())
