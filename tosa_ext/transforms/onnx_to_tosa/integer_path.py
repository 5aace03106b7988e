"""Following float values of an ONNX graph back to the bytes that they were dequantized from."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from xdsl.dialects.builtin import f32, i8, i32
from xdsl.ir import OpResult, SSAValue

from tosa_ext.dialects import onnx, tosa
from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.onnx.op import is_present
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.transforms.conversion import Lowering, Operand, SourceTensor
from tosa_ext.transforms.onnx_to_tosa.common import NEWEST_KNOWN
from tosa_ext.transforms.to_tosa.scaling import ONE, int32, rescale

MOST_DEPTH = 16
BYTES = np.arange(-128, 128)
NOT_POSSIBLE = "it cannot be done in integers"

IntegerRule: TypeAlias = Callable[["IntegerPath", onnx.OnnxOp, OpResult], SSAValue]
"""Gives one result of an op as bytes in the path's target quantization."""


class ByteQuantization(NamedTuple):
    """The scale and zero point of a tensor of bytes. The zero point is that of the i8 which holds them in TOSA."""

    scale: Array
    zero: int

    def quantized(self, values: ArrayLike) -> Array:
        with np.errstate(all="ignore"):
            steps = np.rint(np.asarray(values, np.float32) / self.scale)
        return np.asarray(np.clip(np.nan_to_num(steps, nan=-np.inf) + self.zero, -128, 127), np.int8)

    def floats(self) -> Array:
        """The real value of each byte from -128 to 127."""
        return np.asarray((BYTES - self.zero).astype(np.float32) * self.scale)


def requantized(build: Lowering, sums: SSAValue, factor: ArrayLike, zero: int) -> SSAValue:
    """From i32 to saturated bytes, by one factor or by one for each index of the last axis."""
    require((np.asarray(factor) > 0).all(), "the scales must be positive")
    multiplier = Multiplier.of(factor)
    if multiplier.exponent.max() >= 0:
        # With a large factor, TOSA's rescale forbids large inputs. They would saturate anyway, so clamp them first.
        reach = (1 << np.minimum(30 - multiplier.exponent, 31)) - 1
        reach = reach if reach.size > 1 else reach.reshape(())
        sums = build.elementwise(tosa.MinimumOp, sums, int32(build, reach))
        sums = build.elementwise(tosa.MaximumOp, sums, int32(build, -reach))
    return rescale(build, sums, multiplier, i8, (0, zero), round_twice=False)


def quantization_in(
    op: onnx.OnnxOp, build: Lowering, stored: SourceTensor, axis: int | None = None
) -> ByteQuantization:
    """The scale and zero point of a QuantizeLinear or DequantizeLinear.

    There may be a scale for each index of `axis`.
    """
    scale, *zero = (build.source.operand(value) for value in op.operands[1:] if is_present(value))
    scales, zeros = scale.known("the scale").ravel(), set(zero[0].ints("the zero point") if zero else [0])
    along_axis = axis is not None and op.axis in (axis, axis - len(stored.dims)) and scale.dims == (stored.dims[axis],)
    is_plain = stored.element == i8 and scale.element == f32 and len(zeros) == 1 and not op.block_size
    require(is_plain and (scales.size == 1 or along_axis), NOT_POSSIBLE)
    require(((scales > 0) & np.isfinite(scales)).all(), NOT_POSSIBLE)
    return ByteQuantization(scales if scales.size > 1 else scales.reshape(()), zeros.pop() - stored.offset)


class IntegerPath:
    """Computes a float value of the source as bytes in the `target` quantization, or raises `Error` if it cannot."""

    def __init__(self, build: Lowering, target: ByteQuantization, rules: Mapping[str, IntegerRule]) -> None:
        self.build, self.target, self._rules = build, target, rules
        self._done: dict[SSAValue, SSAValue] = {}
        self._depth = 0

    def operands(self, op: onnx.OnnxOp) -> list[Operand]:
        """The op's operands, with an empty one in the place of each that is absent."""
        return list(map(self.build.source.operand, op.operands))

    def maker(self, value: SSAValue) -> onnx.OnnxOp:
        op = value.owner
        if not isinstance(op, onnx.OnnxOp) or op.version > NEWEST_KNOWN or not self.build.source.is_built_in(op):
            raise Error(NOT_POSSIBLE)
        require(TensorInfo.of_type(value.type).element == f32, NOT_POSSIBLE)
        return op

    def stored(self, value: SSAValue, axis: int | None = None) -> tuple[SSAValue, ByteQuantization]:
        """The bytes that a DequantizeLinear made the value from. Exporters put a Transpose after that of weights."""
        op, perms = self.maker(value), list(range(len(self.build.source.operand(value).dims)))
        if op.OP_TYPE == "Transpose":
            op, perms = self.maker(op.operands[0]), list(op.perm or perms[::-1])
        require(op.OP_TYPE == "DequantizeLinear", NOT_POSSIBLE)
        x = self.build.source.operand(op.operands[0])
        steps = quantization_in(op, self.build, x, None if axis is None else perms[axis])
        return x.value if perms == sorted(perms) else self.build.transpose(x.value, perms), steps

    def centered(self, value: SSAValue) -> tuple[SSAValue, float]:
        """The stored bytes less their zero point, as i32, and their scale."""
        stored, steps = self.stored(value)
        return rescale(self.build, stored, ONE, i32, (steps.zero, 0)), float(steps.scale)

    def finished(self, sums: SSAValue, unit: ArrayLike) -> SSAValue:
        """Requantize sums to the target. `unit` is the real value that 1 stands for in the sums."""
        return requantized(self.build, sums, np.asarray(unit, np.float64) / self.target.scale, self.target.zero)

    def quantized(self, value: SSAValue) -> SSAValue:
        if (constant := self.build.source.operand(value).constant) is not None:
            return self.build.const(self.target.quantized(constant))
        if value not in self._done:
            op = self.maker(value)
            assert isinstance(value, OpResult)
            require(op.OP_TYPE in self._rules and self._depth < MOST_DEPTH, NOT_POSSIBLE)
            self._depth += 1
            self._done[value] = self._rules[op.OP_TYPE](self, op, value)
            self._depth -= 1
        return self._done[value]
