"""How a source's tensors are held in TOSA, inside a function and at its edges.

TOSA has signless integers only. A quantized tensor becomes its stored integers. Inside a function a uint8 value `q` is
the i8 `q - 128`, so that it orders and saturates as an int8 does, with a zero point 128 lower. An i64 becomes an i32.
"""

from collections.abc import Container, Mapping

import numpy as np
from xdsl.dialects.builtin import IntegerType, Signedness, bf16, f16, f32, i1, i8, i16, i32, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, OpResult, Region, SSAValue
from xdsl.rewriter import Rewriter

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of, storage_of
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.conversion import EdgeRules, SourceTensor, TypeConverter
from tosa_ext.transforms.to_tosa.scaling import ONE, rescale

_UINT8 = IntegerType(8, Signedness.UNSIGNED)
_UINT8_OFFSET = 128

_HELD_AS: Mapping[Attribute, Attribute] = {
    **{element: element for element in (f16, bf16, f32, i1, i8, i16, i32)},
    IntegerType(2): i8,
    IntegerType(4): i8,
    _UINT8: i8,
    i64: i32,
}


class SignlessTypes(TypeConverter):
    def element(self, element: Attribute) -> Attribute:
        if (held := _HELD_AS.get(storage_of(element))) is None:
            raise Error(f"TOSA has no type for {storage_of(element)}")
        return held

    def offset(self, element: Attribute) -> int:
        return _UINT8_OFFSET if storage_of(element) == _UINT8 else 0

    def values(self, array: Array, element: Attribute) -> Array:
        if self.offset(element):
            return np.asarray(np.asarray(array, np.uint8) ^ np.uint8(_UINT8_OFFSET)).view(np.int8)
        narrowed = array.astype(dtype_of(self.element(element)), copy=False)
        require(narrowed is array or np.array_equal(narrowed, array), "an i64 constant does not fit in TOSA's i32")
        return narrowed


def with_offset(build: Builder, tensor: SourceTensor, value: SSAValue) -> SSAValue:
    """From a uint8's own bits to the i8 that is 128 less. NPUs take this rescale, where they lack an xor."""
    return rescale(build, value, ONE, i8, (-_UINT8_OFFSET, 0), unsigned=(True, False)) if tensor.offset else value


def without_offset(build: Builder, tensor: SourceTensor, value: SSAValue) -> SSAValue:
    return rescale(build, value, ONE, i8, (0, -_UINT8_OFFSET), unsigned=(False, True)) if tensor.offset else value


class TosaEdges(EdgeRules):
    """At a function's edge a uint8 has its own bits."""

    def check_argument(self, argument: SSAValue, tensor: SourceTensor) -> None:
        tensor.types.element(tensor.info.element)
        require(
            tensor.info.element != i64 or self.fits_in_32_bits(argument),
            "TOSA has no i64, and an i32 can stand in only for indices and for what is cast to i32",
        )

    def fits_in_32_bits(self, argument: SSAValue) -> bool:
        """Whether the source reads no more than the low half of an i64 argument."""
        return argument.first_use is None

    def inward(self, build: Builder, tensor: SourceTensor, value: SSAValue) -> SSAValue:
        return with_offset(build, tensor, value)

    def outward(self, build: Builder, tensor: SourceTensor, value: SSAValue) -> SSAValue:
        return without_offset(build, tensor, value)

    def result(self, build: Builder, value: SSAValue, earlier: Container[SSAValue]) -> SSAValue:
        """Arm's serializer names a tensor once, so each result must be made by an op of its own."""
        is_local = isinstance(value, OpResult) and value.op.parent is build.builder.insertion_point.block
        return value if is_local and value not in earlier else build.emit(tosa.IdentityOp, value)

    def finish(self, function: FuncOp) -> None:
        for op in list(function.body.walk(region_first=True)):
            if isinstance(op, tosa.IfOp | tosa.WhileOp):
                _isolate(op)


def _isolate(op: tosa.IfOp | tosa.WhileOp) -> None:
    """TOSA's regions see only their arguments, so the outer values that they use become further inputs."""
    outer = dict.fromkeys(value for region in op.regions for value in _outer_values(region))
    op.operands = [*op.operands, *outer]
    for region in op.regions:
        arguments = {value: region.block.insert_arg(value.type, len(region.block.args)) for value in outer}
        for inner in region.ops:
            inner.operands = [arguments.get(value, value) for value in inner.operands]
    if isinstance(op, tosa.WhileOp) and outer:
        _carry(op, len(outer))


def _carry(op: tosa.WhileOp, count: int) -> None:
    """A loop must yield its last `count` inputs too, and have a result for each."""
    body = op.body_graph.block
    end = list(body.ops)[-1]
    build = Builder.before(end)
    end.operands = [*end.operands, *(build.emit(tosa.IdentityOp, value) for value in body.args[-count:])]
    regions = [op.detach_region(region) for region in op.regions]
    types = [*op.result_types, *op.operand_types[-count:]]
    loop = tosa.WhileOp.create(operands=op.operands, result_types=types, regions=regions)
    loop.location = op.location
    Rewriter.replace_op(op, loop, loop.results[:-count])


def _outer_values(region: Region) -> list[SSAValue]:
    """Nested regions are isolated by now."""
    return [value for op in region.ops for value in op.operands if not region.is_ancestor(value.owner)]
