"""Building IR from Python: a function emits ops with the builder, and returns the values that its region ends with."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnknownLoc
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.context import in_force
from tosa_ext.dialects.verifier import verify
from tosa_ext.errors import require
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.driver import FunctionPattern, Rewrite, apply_patterns

Body: TypeAlias = Callable[..., SSAValue | Sequence[SSAValue] | None]
"""`body(build, *arguments)`."""


def build_region(body: Body, *argument_types: Attribute, terminator: type[Operation] = tosa.YieldOp) -> Region:
    """Build a region with these argument types, which ends with the values that `body(build, *arguments)` returns."""
    require(all(isinstance(each, Attribute) for each in argument_types), "give each type as `tensor_type` makes it")
    block = Block(arg_types=argument_types)
    returned = body(Builder.at_end(block, UnknownLoc()), *block.args)
    values: list[Any] = list(returned) if isinstance(returned, list | tuple) else [] if returned is None else [returned]
    require(all(isinstance(value, SSAValue) for value in values), "the body must return what the builder emits")
    block.add_op(terminator.create(operands=values))
    return Region(block)


def build_module(body: Body, *input_types: Attribute, name: str = "main") -> ModuleOp:
    """A verified module of one function."""
    function = FuncOp(name, (input_types, ()), build_region(body, *input_types, terminator=ReturnOp))
    function.update_function_type()
    module = ModuleOp([function])
    verify(module)
    return module


def apply_rewrites(ctx: Context, module: ModuleOp, rewrites: Mapping[tuple[type[Operation], ...], Rewrite]) -> None:
    """Apply each `rewrite(op, builder)` to its ops until none applies, but to no op that a proposal has changed."""
    given = in_force(ctx)

    def unless_changed(rewrite: Rewrite) -> Rewrite:
        return lambda op, build: None if given.changes(op) else rewrite(op, build)

    patterns = [FunctionPattern(ops, unless_changed(each), evaluate=given.evaluate) for ops, each in rewrites.items()]
    apply_patterns(module, patterns, repeat=True)
