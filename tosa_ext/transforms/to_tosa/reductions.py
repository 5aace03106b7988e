"""Reductions that TOSA has no op for, and the normalizations that are made of reductions."""

from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import TensorOp
from tosa_ext.transforms.builder import Builder, dims_of
from tosa_ext.transforms.conversion.values import known_size


def along_rows(build: Builder, op_type: type[TensorOp], x: SSAValue, axis: int = -1) -> SSAValue:
    return build.emit(op_type, x, axis=axis % len(dims_of(x)))


def below_largest(build: Builder, x: SSAValue, axis: int = -1) -> SSAValue:
    return build.elementwise(tosa.SubOp, x, along_rows(build, tosa.ReduceMaxOp, x, axis))


def integer_product(build: Builder, value: SSAValue, axis: int) -> SSAValue:
    """TOSA reduces only floats by a product, so multiply one half by the other until one element is left."""
    while (size := known_size(dims_of(value), axis)) > 1:
        half = (size + 1) // 2
        padded = build.pad(value, [(0, size % 2 * (other == axis)) for other in range(len(dims_of(value)))], 1)
        value = build.elementwise(tosa.MulOp, *(build.slice_axis(padded, axis, start, half) for start in (0, half)))
    return value


def softmax(build: Builder, x: SSAValue, beta: float = 1, axis: int = -1) -> SSAValue:
    """Of floats."""
    shifted = below_largest(build, x, axis)
    exponentials = build.emit(tosa.ExpOp, shifted if beta == 1 else build.elementwise(tosa.MulOp, shifted, beta))
    inverse = build.emit(tosa.ReciprocalOp, along_rows(build, tosa.ReduceSumOp, exponentials, axis))
    return build.elementwise(tosa.MulOp, exponentials, inverse)


def log_softmax(build: Builder, x: SSAValue) -> SSAValue:
    shifted = below_largest(build, x)
    total = along_rows(build, tosa.ReduceSumOp, build.emit(tosa.ExpOp, shifted))
    return build.elementwise(tosa.SubOp, shifted, build.emit(tosa.LogOp, total))
