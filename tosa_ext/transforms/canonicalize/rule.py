"""A rule of `canonicalize`, its examples, and what every rule is held to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from xdsl import builder
from xdsl.dialects.builtin import ModuleOp, TensorType, UnknownLoc
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import DenseAttr, TensorInfo, TensorOp, dtype_of, storage_of, tensor_type
from tosa_ext.dialects.base.simplify import is_defined
from tosa_ext.dialects.context import InForce
from tosa_ext.dialects.tosa.spec import LEVELS
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.shapes import static
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.driver import Replacement, producer

OpT = TypeVar("OpT", bound=TensorOp)


def is_built_in(op: TensorOp, in_force: InForce) -> bool:
    """Whether the op is one of ours, and means what it does without proposals."""
    return op.name == op.ORIGINAL.name and op.ORIGINAL.__module__.startswith("tosa_ext.") and in_force.keeps_meaning(op)


class TrialBuilder(Builder):
    """Gathers the ops that would replace one. It raises `Error` for any that is less legal than the replaced op."""

    def __init__(self, replaced: TensorOp, in_force: InForce) -> None:
        self.block, self.replaced, self.in_force = Block(), replaced, in_force
        super().__init__(builder.Builder(InsertPoint.at_end(self.block)), replaced.location)

    def producer(self, value: SSAValue, op_type: type[OpT]) -> OpT | None:
        """The op that makes the value, if a rule may look through it."""
        op = producer(value, op_type)
        return op if op and is_built_in(op, self.in_force) and is_defined(op) else None

    def verify(self, op: Operation) -> None:
        old = self.replaced
        require(isinstance(op, TensorOp) and is_defined(op), "it is undefined")
        if isinstance(op, tosa.ConstOp | tosa.ConstShapeOp):
            return
        require(all(each.name != op.name for each in self.in_force.redefined), "a proposal has changed its meaning")
        if isinstance(op, tosa.TosaOp) and isinstance(old, tosa.TosaOp):
            op.verify_types()
            require(op.matching_rows() or not old.matching_rows(), "the spec lacks its types")
            require(_levels_met(op) >= _levels_met(old), "it exceeds a level")

    def rebuilt(self, *operands: SSAValue, **changes: Any) -> SSAValue:
        """The replaced op with other operands, and with these attributes changed."""
        old = self.replaced
        properties = old.properties | {key: old.PROPS[key].wrap(value) for key, value in changes.items()}
        new = old.create(operands=operands, result_types=old.result_types, properties=properties)
        return self.insert(new).results[0]

    def constant_of(self, type: Attribute, elements: Array) -> SSAValue:
        """A constant of this type, from all of its elements or from the one element of a splat."""
        info = TensorInfo.of_type(type)
        if isinstance(type, tosa.ShapeType):
            return self.const_shape(np.broadcast_to(elements, static(info.shape) or ()).tolist())
        stored = tensor_type(info.shape, storage_of(info.element))
        if static(info.shape) is None or not isinstance(stored, TensorType):
            raise Error("a constant must have a static shape")
        return self.emit(tosa.ConstOp, values=DenseAttr.of_elements(stored, elements), result_types=[type])

    def splat(self, element: ArrayLike) -> SSAValue:
        """A constant with the replaced op's result type, filled with this element."""
        type = self.replaced.results[0].type
        return self.constant_of(type, np.asarray(element, dtype_of(TensorInfo.of_type(type).element)))


def _levels_met(op: tosa.TosaOp) -> set[str]:
    checks = list(op.level_checks())
    return {name for name, most in LEVELS.items() if all((check.value or 0) <= most[check.bound] for check in checks)}


@dataclass(frozen=True)
class Example:
    """A function whose arguments all have one type, and whose result `body(build, *arguments)` builds."""

    shape: tuple[int, ...]
    element: Attribute
    body: Callable[..., SSAValue]

    def module(self) -> ModuleOp:
        block = Block(arg_types=[tensor_type(self.shape, self.element)] * (self.body.__code__.co_argcount - 1))
        for argument, name in zip(block.args, self.body.__code__.co_varnames[1:], strict=False):
            argument.name_hint = name
        result = self.body(Builder.at_end(block, UnknownLoc()), *block.args)
        block.add_op(ReturnOp(result))
        return ModuleOp([FuncOp("main", (block.arg_types, [result.type]), Region(block))])


Simplification: TypeAlias = Callable[[Any, TrialBuilder], Replacement]


@dataclass(frozen=True)
class Rule:
    """`simplify` gets only valid, defined ops, and must be exact to the bit. Its docstring is shown in the manual."""

    op_types: tuple[type[TensorOp], ...]
    simplify: Simplification
    examples: Sequence[Example]
    by_kernel: bool = False
    """Whether the rule runs the kernel in force, and so stays right for an op that a proposal has changed."""

    @property
    def name(self) -> str:
        return self.simplify.__name__.replace("_", "-")


class RuleSet(list[Rule]):
    def rule(
        self, *op_types: type[TensorOp], examples: Sequence[Example], by_kernel: bool = False
    ) -> Callable[[Simplification], Simplification]:
        def register(simplify: Simplification) -> Simplification:
            self.append(Rule(op_types, simplify, examples, by_kernel))
            return simplify

        return register
