"""A pass made of functions that each replace one kind of op."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from tosa_ext.dialects.base import ConstantOp, TensorInfo, TensorOp, attach, info_of
from tosa_ext.dialects.base.builder import OpT
from tosa_ext.dialects.tosa import IdentityOp, TosaBuilder
from tosa_ext.errors import Error, ErrorList, require
from tosa_ext.mistakes import Mistake, Origin
from tosa_ext.sampling.plan import plan_table
from tosa_ext.shapes import compatible
from tosa_ext.transforms.emit_resize import emit_plans, max_numerator


class InvalidOp(Exception):
    """A rewrite built an invalid op. It is no `Error`, which would be the rewrite's way to refuse its input."""


class Builder(TosaBuilder):
    """Emits ops before the one that is replaced, with its location, and verifies each at once."""

    def insert(self, op: OpT) -> OpT:
        super().insert(op).verify_()
        return op

    def emit(self, op_type: type[TensorOp], *operands: SSAValue, **arguments: Any) -> SSAValue:
        for key in arguments.keys() - op_type.PROPS - {"element", "result_types", "regions"}:
            raise InvalidOp(f"'{op_type.name}' has no attribute '{key}'")
        for key, prop in op_type.PROPS.items():
            if prop.required and key not in arguments:
                raise InvalidOp(f"'{op_type.name}' needs the attribute '{key}', {prop.expected}")
        try:
            return super().emit(op_type, *operands, **arguments)
        except Error as error:
            raise InvalidOp(f"'{op_type.name}' op {error.message}") from error

    def pick_pixels(self, image: SSAValue, rows: ArrayLike, columns: ArrayLike) -> SSAValue:
        """Legal TOSA for `image[:, rows][:, :, columns]`, as one resize if any can do it. Indices must never fall."""
        info, plans = info_of(image), []
        for table, size in zip(map(np.asarray, (rows, columns)), info.dims(4)[1:3], strict=True):
            if size is None:
                raise Error("needs a static height and width; fix them with --input-shape")
            if table.dtype.kind not in "iu" or (np.diff(table, prepend=0, append=size - 1) < 0).any():
                raise ValueError(f"indices must be integers in [0, {size}) that never fall, got {table}")
            plans.append(plan_table(table, size, max_numerator(info.element)))
        return emit_plans(self, image, *plans)


Rewrite: TypeAlias = Callable[[Any, Builder], SSAValue | Sequence[SSAValue] | None]


@dataclass(frozen=True)
class RewritePass(ModulePass):
    REWRITES: ClassVar[Mapping[type[Operation], tuple[Rewrite, Origin]]]

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        errors = []
        for inner in list(op.walk(region_first=True)):
            if type(inner) in self.REWRITES and inner.parent:
                try:
                    _rewrite(inner, *self.REWRITES[type(inner)])
                except Mistake:
                    raise
                except Error as error:
                    errors.append(attach(error, inner))
        if errors:
            raise ErrorList(errors)


def _rewrite(op: Operation, rewrite: Rewrite, origin: Origin) -> None:
    what, last_old = f"in the rewrite of '{op.name}'", op.prev_op
    with origin.guard(what, Error):
        returned = rewrite(op, Builder.before(op))
    with origin.guard(what):
        if returned is None:
            require(op.prev_op is last_old, "it emitted ops, but returned no value to replace the result with")
            return
        values = list(returned) if isinstance(returned, list | tuple) else [returned]
        require(len(values) == len(op.results), f"it returned {len(values)} values for {len(op.results)} results")
        _replace(op, [_as_declared(value, old) for value, old in zip(values, op.results, strict=True)])


def _as_declared(value: object, old: OpResult) -> SSAValue:
    if not isinstance(value, SSAValue):
        raise Error(f"it must return what the builder emits, got {type(value).__name__}")
    given, declared = TensorInfo.of_type(value.type), TensorInfo.of_type(old.type)
    fits = given.element == declared.element and compatible(given.shape, declared.shape)
    require(fits, f"it returned {value.type} for a result of type {old.type}")
    if value.type == old.type:
        return value
    # Users of the result, such as a return, may need its very type.
    if value.first_use is None and isinstance(value.owner, TensorOp) and not isinstance(value.owner, ConstantOp):
        return Rewriter.replace_value_with_new_type(value, old.type)
    return Builder.before(old.op).emit(IdentityOp, value, result_types=[old.type])


def _replace(op: Operation, values: Sequence[SSAValue]) -> None:
    constants = {operand.owner for operand in op.operands if isinstance(operand.owner, ConstantOp)}
    Rewriter.replace_op(op, [], values)
    for constant in constants:
        if constant.results[0].first_use is None:
            Rewriter.erase_op(constant)
