"""Finding out which values of two functions may be equal, and which ops are the same."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation, Region, SSAValue

from tosa_ext.dialects.base import TensorInfo, TensorOp
from tosa_ext.dialects.symbols import find_symbol
from tosa_ext.kernels import Array
from tosa_ext.lab.prove.replay import Call
from tosa_ext.lab.prove.type_changes import TypeChange, element_of_type
from tosa_ext.lab.queries import element_type, outer_operands
from tosa_ext.shapes import static


def _type_changes(dtype: np.dtype[Any]) -> Iterator[TypeChange]:
    """The ways in which a value of this type may stand for another."""
    yield TypeChange(dtype, dtype)
    if dtype.kind == "i":
        yield TypeChange(np.dtype(f"u{dtype.itemsize}"), dtype)
    if dtype == np.int8:
        yield TypeChange(np.dtype(np.uint8), dtype, flips_top_bit=True)
    if dtype == np.int32:
        yield TypeChange(np.dtype(np.int64), dtype)


class SampledValues:
    """Checksums of both functions' values on a few inputs. They only suggest which equalities to prove."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self.shapes: dict[SSAValue, tuple[int, ...]] = {}
        self.constants: set[SSAValue] = set()
        self.shapes_are_fixed = True
        """Whether no shape depends on the inputs' values."""
        self.checksums: dict[SSAValue, dict[TypeChange, int]] = defaultdict(dict)
        for op in (*call.first.body.block.ops, *call.second.body.block.ops):
            if self.constants.issuperset(outer_operands(op)):
                self.constants.update(op.results)

    def see_inputs(self, arrays: Sequence[Array]) -> None:
        for argument, array in zip(self._call.first.args, arrays, strict=True):
            self._see(argument, array)

    def listen(self, op: Operation, operands: Sequence[Any], results: Sequence[Any]) -> None:
        if op.parent_op() not in self._call[:2] or self.constants.issuperset(op.results):
            return
        if any(static(TensorInfo.of_type(each).shape) is None for each in op.result_types):
            self.shapes_are_fixed &= isinstance(op, TensorOp) and not op.regions and self._reads_constants(op, operands)
        for value, array in zip(op.results, results, strict=True):
            self._see(value, array)

    def _reads_constants(self, op: Operation, operands: Sequence[Any]) -> bool:
        """Whether the op's shape rule gives static shapes without knowing the contents of any but constants."""
        assert isinstance(op, TensorOp)
        infos = [
            None
            if array is None
            else TensorInfo(array.shape, element_type(value), array if value in self.constants else None)
            for value, array in zip(op.operands, operands, strict=True)
        ]
        return all(static(info.shape) is not None for info in op.inferred(infos))

    def _see(self, value: SSAValue, array: Array) -> None:
        self.shapes_are_fixed &= self.shapes.setdefault(value, array.shape) == array.shape
        sums = self.checksums[value]
        for type_change in _type_changes(array.dtype):
            sums[type_change] = zlib.crc32(np.asarray(type_change.back(array)).tobytes(), sums.get(type_change, 0))


def structure(op: Operation, module: ModuleOp, name: Callable[[SSAValue], Hashable]) -> Hashable:
    """A key that is equal for two ops that compute the same from operands with equal names and shapes."""
    inner: dict[SSAValue, int] = {}
    callees: dict[FuncOp, int] = {}

    def of_op(op: Operation, type_of: Callable[[Any], Hashable]) -> Hashable:
        regions = list(op.regions)
        properties: dict[str, Hashable] = dict(op.properties)
        if isinstance(op, CallOp) and isinstance(callee := find_symbol(module, op.callee.root_reference.data), FuncOp):
            regions += [] if callee in callees else [callee.body]
            properties["callee"] = callees.setdefault(callee, len(callees))
        operands = tuple((inner[each] if each in inner else name(each), type_of(each.type)) for each in op.operands)
        parts = frozenset(map(_exact_key, properties.items())), frozenset(map(_exact_key, op.attributes.items()))
        key = type(op), operands, parts, tuple(map(type_of, op.result_types)), tuple(map(of_region, regions))
        inner.update({each: len(inner) + index for index, each in enumerate(op.results)})
        return key

    def of_region(region: Region) -> Hashable:
        arguments = [each for block in region.blocks for each in block.args]
        inner.update({each: len(inner) + index for index, each in enumerate(arguments)})
        ops = tuple(tuple(of_op(each, lambda type: type) for each in block.ops) for block in region.blocks)
        return tuple(each.type for each in arguments), ops

    return of_op(op, element_of_type)


def _exact_key(entry: tuple[str, Any]) -> Hashable:
    """An attribute as a key. A small one includes its text, since `==` may not tell 0.0 from -0.0."""
    key, attribute = entry
    return key, attribute, None if getattr(attribute, "name", None) == "dense" else str(attribute)
