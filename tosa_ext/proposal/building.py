"""Building IR from Python: a function emits ops with the builder, and returns the values that its region ends with."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from xdsl.dialects.builtin import ModuleOp, UnknownLoc
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.verifier import verify
from tosa_ext.errors import require
from tosa_ext.transforms.builder import Builder

Body: TypeAlias = Callable[..., SSAValue | Sequence[SSAValue] | None]
"""`body(build, *arguments)`."""


def build_region(body: Body, *argument_types: Attribute, terminator: type[Operation] = tosa.YieldOp) -> Region:
    require(all(isinstance(each, Attribute) for each in argument_types), "give each type as `tensor_type` makes it")
    block = Block(arg_types=argument_types)
    returned = body(Builder.at_end(block, UnknownLoc()), *block.args)
    values = list(returned) if isinstance(returned, list | tuple) else [] if returned is None else [returned]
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
