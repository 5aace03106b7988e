"""Running a small function on thousands of inputs at once.

Each value that depends on the inputs gets a new first axis with one row for each input, and each op's kernel runs once
for all rows. A difference found in this way is reported only if it shows again in a plain run of that row.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import IntegerAttr, TensorType, UnrankedTensorType
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.traits import Pure

from tosa_ext.dialects.base import ConstantOp, TensorOp, dtype_of
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.errors import Error, require
from tosa_ext.interpreter import Listener
from tosa_ext.kernels import Array
from tosa_ext.lab.check import op_kinds
from tosa_ext.lab.check.report import Case
from tosa_ext.lab.check.sides import OP_WORK, Side, VisibleValue, as_lowered
from tosa_ext.lab.queries import element_type

ROW_WORK = 4 * OP_WORK
"""The cost of running an op for one row, which is high since its kernel is prepared again each time."""

_BATCHED_OPERANDS = {
    **dict.fromkeys(op_kinds.named(tosa="conv2d conv3d depthwise_conv2d transpose_conv2d rfft2d"), 1),
    **dict.fromkeys(op_kinds.named(tosa="avg_pool2d max_pool2d resize", tosa_ext="resize"), 1),
    **dict.fromkeys(op_kinds.named(tosa="matmul gather fft2d"), 2),
    "tosa.scatter": 3,
}
"""The ops whose first axis is a batch already, and how many of their operands have it."""
_ALONG_AN_AXIS = op_kinds.named(
    tosa="argmax concat reverse reduce_all reduce_any reduce_max reduce_min reduce_product reduce_sum"
)
_REARRANGING = op_kinds.named(
    tosa="pad reshape slice tile transpose",
    circle="broadcast_to expand_dims pad padv2 reshape slice squeeze strided_slice tile transpose",
    tensor="cast",
)


def can_batch(side: Side) -> bool:
    *ops, _ = side.function.body.block.ops
    # An ONNX op cannot run alone, since its meaning depends on the opset of its function.
    plain = (isinstance(op, TensorOp) and op.dialect_name() != "onnx" and not op.regions for op in ops)
    return all(plain) and all(op.has_trait(Pure) for op in ops)


class BatchedSide(Side):
    """Runs a function on cases with rows."""

    def __init__(self, side: Side) -> None:
        super().__init__(side.workbench, side.module, side.name)
        *self._body, self._end = self.function.body.block.ops
        self._varying: set[SSAValue] = set(self.function.args)
        for op in self._body:
            if self._varying.intersection(op.operands):
                self._varying.update(op.results)
        self._varying_ops = [op for op in self._body if self._varying.intersection(op.results)]
        self._fixed: dict[Operation, Sequence[Any]] = {}
        self._unranked_copies: dict[Operation, Operation] = {}
        self._maps: dict[object, tuple[Array, Array, Array]] = {}

    @property
    def row_by_row(self) -> int:
        """How many ops must run once for each row."""
        return sum(self._method(op) is BatchedSide._each_row for op in self._varying_ops)

    @property
    def is_elementwise(self) -> bool:
        return all(self._method(op) is BatchedSide._elementwise for op in self._varying_ops)

    @property
    def treats_positions_alike(self) -> bool:
        """For an elementwise function, whether all constants are splats, so that no position is special."""
        fixed = (x for op in self._varying_ops for x in op.operands if x not in self._varying and _is_data(op, x))
        return all(isinstance(x.owner, ConstantOp) and not any(x.owner.array().strides) for x in fixed)

    def run(self, case: Case, listener: Listener | None, most: int | None, calls: int = 1) -> list[VisibleValue]:
        arguments, self.steps = self.function.args, 0
        require(len(arguments) == len(case.inputs), "takes another number of inputs")
        dtypes = [dtype_of(element_type(argument)) for argument in arguments]
        values: dict[SSAValue, Any] = dict(zip(arguments, map(as_lowered, case.inputs, dtypes), strict=True))
        for op in self._body:
            operands = [values[operand] for operand in op.operands]
            results = self._fixed.get(op) or self._results(op, operands)
            if isinstance(op, ConstantOp):
                self._fixed[op] = results
            self.count_work(op, results)
            values.update(zip(op.results, (listener and listener(op, operands, results)) or results, strict=True))
        rows = len(case.inputs[0])
        returned = [values[x] if x in self._varying else _repeated(values[x], rows) for x in self._end.operands]
        return [VisibleValue(f"the function's result {index}", array) for index, array in enumerate(returned)]

    def evaluate(self, op: Operation, operands: Sequence[Any]) -> Sequence[Array] | None:
        try:
            return self._results(op, operands)
        except Error:
            return None

    def _results(self, op: Operation, operands: Sequence[Any]) -> Sequence[Array]:
        if self._varying.isdisjoint(op.operands):
            return self._kernel(op, operands)
        rows = next(len(x) for x, value in zip(operands, op.operands, strict=True) if value in self._varying)
        results: Sequence[Array] = self._method(op)(self, op, operands, rows)
        return results

    def _method(self, op: Operation) -> Any:
        assert isinstance(op, TensorOp)
        last = max(index for index, operand in enumerate(op.operands) if operand in self._varying)
        quantized = (quantization_of(element_type(x)) for x in (*op.operands, *op.results))
        if op.added_attributes() or any(each and each.axis is not None for each in quantized):
            return BatchedSide._each_row
        if op.name in op_kinds.ELEMENTWISE and last < op_kinds.data_operands(op):
            return BatchedSide._elementwise
        if last < _BATCHED_OPERANDS.get(op.name, 0):
            return BatchedSide._in_batch_axis
        if op.name in _ALONG_AN_AXIS:
            return BatchedSide._along_an_axis
        return BatchedSide._rearranged if op.name in _REARRANGING and last == 0 else BatchedSide._each_row

    def _kernel(self, op: Operation, operands: Sequence[Any]) -> Sequence[Array]:
        results = self.workbench.in_force.evaluate(op, operands)
        if results is None:
            raise Error(f"'{op.name}' op cannot be run alone")
        return results

    def _unranked_copy(self, op: Operation, **changed: Attribute) -> Operation:
        """A copy of the op that takes tensors of any shape."""
        if op not in self._unranked_copies:
            self._unranked_copies[op] = op.create(
                operands=Block(arg_types=list(map(_unranked, op.operand_types))).args,
                result_types=list(map(_unranked, op.result_types)),
                properties=op.properties | changed,
                attributes=op.attributes,
            )
        return self._unranked_copies[op]

    def _with_rows(self, op: Operation, operands: Sequence[Any], rows: int) -> list[Array]:
        return [x if at in self._varying else _repeated(x, rows) for x, at in zip(operands, op.operands, strict=False)]

    def _elementwise(self, op: Operation, operands: Sequence[Any], rows: int) -> Sequence[Array]:
        count = op_kinds.data_operands(op)
        data = self._with_rows(op, operands[:count], 1)
        rank = max(x.ndim for x in data)
        data = [x.reshape(len(x), *[1] * (rank - x.ndim), *x.shape[1:]) for x in data]
        return self._kernel(self._unranked_copy(op), [*data, *operands[count:]])

    def _in_batch_axis(self, op: Operation, operands: Sequence[Any], rows: int) -> Sequence[Array]:
        count = _BATCHED_OPERANDS[op.name]
        data = [x.reshape(-1, *x.shape[2:]) for x in self._with_rows(op, operands[:count], rows)]
        return [
            x.reshape(rows, -1, *x.shape[1:]) for x in self._kernel(self._unranked_copy(op), [*data, *operands[count:]])
        ]

    def _along_an_axis(self, op: Operation, operands: Sequence[Any], rows: int) -> Sequence[Array]:
        axis = op.properties["axis"]
        assert isinstance(axis, IntegerAttr)
        twin = self._unranked_copy(op, axis=IntegerAttr(axis.value.data + 1, axis.type))
        return self._kernel(twin, self._with_rows(op, operands, rows))

    def _rearranged(self, op: Operation, operands: Sequence[Any], rows: int) -> Sequence[Array]:
        """Run an op that only moves data, by a map from each result position to the input position that it copies.

        The map is learnt from the op's own kernel, which runs once for each bit of the input positions' numbers.
        """
        x, *others = operands
        if (key := (op, x.shape[1:])) not in self._maps:
            numbers = np.arange(x[0].size).reshape(x.shape[1:])
            planes = [numbers < 0, numbers >= 0, *(numbers >> bit & 1 for bit in range(numbers.size.bit_length()))]
            zeros, ones, *bits = (self._kernel(op, [np.asarray(each).astype(x.dtype), *others])[0] for each in planes)
            copied = (zeros == 0) & (ones != 0)
            source = sum((plane != 0) * (1 << bit) for bit, plane in enumerate(bits)) * copied
            self._maps[key] = np.asarray(source), copied, zeros
        source, copied, padding = self._maps[key]
        return [np.where(copied, x.reshape(rows, -1)[:, source], padding)]

    def _each_row(self, op: Operation, operands: Sequence[Any], rows: int) -> Sequence[Array]:
        varies = [operand in self._varying for operand in op.operands]
        each = [
            self._kernel(op, [x[row, ...] if varying else x for x, varying in zip(operands, varies, strict=True)])
            for row in range(rows)
        ]
        self.ops_run += rows * ROW_WORK // OP_WORK
        require(len({tuple(x.shape for x in results) for results in each}) == 1, "the sizes depend on the data")
        return [np.stack(arrays) for arrays in zip(*each, strict=True)]


def _is_data(op: Operation, operand: SSAValue) -> bool:
    return op.name != "tosa.table" or operand is op.operands[0]


def _repeated(array: Array, rows: int) -> Array:
    return np.broadcast_to(array, (rows, *array.shape))


def _unranked(type: Attribute) -> Attribute:
    return UnrankedTensorType(type.element_type) if isinstance(type, TensorType) else type
