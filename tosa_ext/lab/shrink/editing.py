"""Changing a program's inputs, constants and attributes, and making its types follow."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from xdsl.dialects.builtin import DenseArrayBase, IndexType, IntegerType, i32, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tosa_ext.dialects.base import BranchOp, ConstantOp, DenseAttr, LoopOp, TensorInfo, TensorOp, tensor_type
from tosa_ext.dialects.base.op import operand_info
from tosa_ext.errors import Error
from tosa_ext.kernels import Array
from tosa_ext.lab.shrink.specimen import Specimen, is_tensor
from tosa_ext.shapes import Shape

_LONGEST_LIST = 12
"""An integer constant of at most this length may be a list of sizes or paddings, and is resized to fit."""


def inputs_and_constants(specimen: Specimen) -> list[tuple[SSAValue, Array]]:
    """The function's arguments and then its constants, each with its contents."""
    constants = [op for op in specimen.function.walk() if isinstance(op, ConstantOp) and not op.dense().is_elided]
    arguments = zip(specimen.function.args, specimen.inputs, strict=True)
    return [*arguments, *((op.results[0], op.dense().array()) for op in constants)]


def with_tensor(specimen: Specimen, index: int, array: Array, element: Attribute | None = None) -> Specimen:
    """Change one of `inputs_and_constants` in place. `refit` must be called afterwards."""
    value, _ = inputs_and_constants(specimen)[index]
    if isinstance(value.owner, ConstantOp):
        _set_contents(value.owner, array)
    else:
        specimen = replace(specimen, inputs=[*specimen.inputs[:index], array, *specimen.inputs[index + 1 :]])
    _retype(value, array.shape, element)
    return specimen


def _set_contents(op: ConstantOp, array: Array) -> None:
    old = op.dense()
    key = next(key for key, attribute in op.properties.items() if attribute is old)
    op.properties[key] = DenseAttr.of(array, old.type.element_type)


def _retype(value: SSAValue, shape: Shape, element: Attribute | None = None, keep_unknown: bool = True) -> None:
    old = TensorInfo.of_type(value.type)
    if shape is None or not is_tensor(value) or (keep_unknown and old.shape is None):
        return
    if keep_unknown and old.shape is not None and len(old.shape) == len(shape):
        shape = tuple(None if was is None else size for was, size in zip(old.shape, shape, strict=True))
    if (shape, element or old.element) != (old.shape, old.element):
        Rewriter.replace_value_with_new_type(value, tensor_type(shape, element or old.element))


def refit(specimen: Specimen, resized: Sequence[tuple[int, int]] = (), keep_unknown: bool = True) -> Specimen:
    """Give each op, in place, the result types that its operands now imply.

    `resized` holds old and new sizes. An op that states such a size, as a reshape does, is changed to fit.
    """
    function = specimen.function
    for argument, array in zip(function.args, specimen.inputs, strict=True):
        _retype(argument, array.shape, keep_unknown=keep_unknown)
    _refit_block(function.body.block, resized, keep_unknown)
    function.update_function_type()
    return specimen


def _refit_block(block: Block, resized: Sequence[tuple[int, int]], keep_unknown: bool) -> None:
    def follow(values: Sequence[SSAValue], shapes: Sequence[Shape]) -> None:
        for value, shape in zip(values, shapes, strict=False):
            _retype(value, shape, keep_unknown=keep_unknown)

    for op in list(block.ops):
        if isinstance(op, BranchOp | LoopOp):
            inputs = op.operands[isinstance(op, BranchOp) :]
            for region in op.regions:
                follow(region.block.args, [TensorInfo.of_type(value.type).shape for value in inputs])
                _refit_block(region.block, resized, keep_unknown)
        if isinstance(op, TensorOp) and not isinstance(op, ConstantOp) and op.results:
            follow(op.results, _fitted_shapes(op, resized))


def _result_shapes(op: TensorOp) -> list[Shape]:
    results = op.infer(*map(operand_info, op.operands))
    return [info.shape for info in ([results] if isinstance(results, TensorInfo) else results)]


def _fitted_shapes(op: TensorOp, resized: Sequence[tuple[int, int]]) -> list[Shape]:
    with suppress(Error):
        return _result_shapes(op)
    for sizes, store in _integer_lists(op) if resized else ():
        for variant in _resized_lists(sizes, resized):
            store(variant)
            with suppress(Error):
                return _result_shapes(op)
        store(sizes)
    return _result_shapes(op)


def integer_attributes(op: Operation) -> Iterator[tuple[list[int], Callable[[Sequence[int]], None]]]:
    """Each attribute that is a list of integers, with the function that changes it."""

    def store(key: str, type: IntegerType, numbers: Sequence[int]) -> None:
        op.properties[key] = DenseArrayBase.from_list(type, list(numbers))

    for key, attribute in list(op.properties.items()):
        if isinstance(attribute, DenseArrayBase) and isinstance(attribute.elt_type, IntegerType):
            yield list(map(int, attribute.get_values())), partial(store, key, attribute.elt_type)


def _integer_lists(op: TensorOp) -> Iterator[tuple[list[int], Callable[[Sequence[int]], None]]]:
    def store(constant: ConstantOp, numbers: Sequence[int]) -> None:
        _set_contents(constant, np.array(numbers).reshape(constant.dense().type.get_shape()))

    # From the last, since a slice states its start before its size.
    for index in reversed(range(len(op.operands))):
        constant = op.operands[index].owner
        is_list = isinstance(constant, ConstantOp) and constant.result_element() in (IndexType(), i32, i64)
        if is_list and isinstance(constant, ConstantOp) and constant.dense().type.element_count() <= _LONGEST_LIST:
            if not constant.results[0].has_one_use():
                constant = constant.clone()
                Rewriter.insert_op(constant, InsertPoint.before(op))
                op.operands[index] = constant.results[0]
            yield constant.array().ravel().tolist(), partial(store, constant)
    yield from integer_attributes(op)


def _resized_lists(sizes: list[int], resized: Sequence[tuple[int, int]]) -> Iterator[list[int]]:
    for old, new in resized:
        yield [new if size == old else size for size in sizes]
        for index, size in enumerate(sizes):
            for other in dict.fromkeys((size * new // old, size + new - old, new, 0)):
                if 0 <= other < size:
                    yield [*sizes[:index], other, *sizes[index + 1 :]]
