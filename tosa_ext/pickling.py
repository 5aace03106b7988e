"""A module that can be pickled and deep-copied at any size.

xDSL links each op to the next, and Python would follow those links by recursion. So a module is pickled as plain lists.
"""

import io
import pickle
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from tosa_ext.dialects.base import op_error
from tosa_ext.dialects.value_names import set_name, written_name


class Module(ModuleOp):
    """A `builtin.module` that can be pickled and deep-copied. xDSL treats it as any other."""

    def __deepcopy__(self, memo: dict[int, object]) -> "Module":
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        stream = io.BytesIO()
        _Pickler(stream, pickle.HIGHEST_PROTOCOL).dump(_flattened(self))
        return _restored, (stream.getvalue(),)


def picklable(module: ModuleOp) -> ModuleOp:
    """The same module, now of our class."""
    if type(module) is ModuleOp:
        module.__class__ = Module
    return module


class _BlockRecord(NamedTuple):
    name: str | None
    arguments: Sequence[tuple[Attribute, Any]]
    """The type and the location of each."""


class _OpRecord(NamedTuple):
    """Values and blocks are given by their numbers, which count them in the order of the records."""

    op_type: type[Operation]
    parent: int | None
    operands: Sequence[int]
    successors: Sequence[int]
    regions: Sequence[Sequence[_BlockRecord]]
    fields: dict[str, Any]
    """The other arguments of `Operation.create`."""


def _blocks_of(op: Operation) -> list[Block]:
    return [block for region in op.regions for block in region.blocks]


def _values_of(op: Operation) -> list[SSAValue]:
    return [*op.results, *(argument for block in _blocks_of(op) for argument in block.args)]


def _flattened(module: ModuleOp) -> tuple[list[_OpRecord], list[str | None]]:
    """A record of each op, and the name of each value."""
    ops = list(module.walk())
    values = {value: number for number, value in enumerate(value for op in ops for value in _values_of(op))}
    blocks = {block: number for number, block in enumerate(block for op in ops for block in _blocks_of(op))}
    records = []
    for op in ops:
        if not all(operand in values for operand in op.operands):
            raise op_error(op, "uses a value that the module does not define, so it cannot be pickled")
        regions = [
            [_BlockRecord(block.name_hint, [(arg.type, arg.location) for arg in block.args]) for block in region.blocks]
            for region in op.regions
        ]
        parent = None if op is module or op.parent is None else blocks[op.parent]
        fields = {key: getattr(op, key) for key in ("result_types", "properties", "attributes", "location")}
        operands, successors = [values[each] for each in op.operands], [blocks[each] for each in op.successors]
        records.append(_OpRecord(type(op), parent, operands, successors, regions, fields))
    return records, list(map(written_name, values))


def _restored(data: bytes) -> Operation:
    records, names = pickle.loads(data)
    ops: list[Operation] = []
    blocks: list[Block] = []
    for record in records:
        regions = [Region(list(map(_empty_block, region))) for region in record.regions]
        ops.append(op := record.op_type.create(regions=regions, **record.fields))
        if record.parent is not None:
            blocks[record.parent].add_op(op)
        blocks += _blocks_of(op)
    # Only now, since some dialects use a value or a block before its definition.
    values = [value for op in ops for value in _values_of(op)]
    for op, record in zip(ops, records, strict=True):
        op.operands = [values[number] for number in record.operands]
        op.successors = [blocks[number] for number in record.successors]
    for value, name in zip(values, names, strict=True):
        if name is not None:
            set_name(value, name)
    return ops[0]


def _empty_block(record: _BlockRecord) -> Block:
    block = Block()
    block.name_hint = record.name
    for index, (type, location) in enumerate(record.arguments):
        block.insert_arg(type, index, location)
    return block


class _Pickler(pickle.Pickler):
    """Knows how to get back a proposal's classes, which cannot be imported."""

    def reducer_override(self, part: Any) -> Any:
        if isinstance(part, type) and part.__module__ not in sys.modules:
            # It imports the whole TOSA dialect, which most commands can do without.
            from tosa_ext.proposal.pickling import reduced_class

            return reduced_class(part)
        return NotImplemented
