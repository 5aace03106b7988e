"""The dialects, kernels and passes in force, and the steps that use them."""

import gc
import operator
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.utils.arg_spec import parse_pipeline
from xdsl.utils.exceptions import ArgSpecParseError

from tosa_ext import importers, transforms
from tosa_ext.dialects import new_context
from tosa_ext.dialects.functions import entry_function
from tosa_ext.dialects.verifier import verify
from tosa_ext.errors import Error, quoted, require, suggestion
from tosa_ext.interpreter import Executor, KernelSet, Listener, builtin_kernels
from tosa_ext.kernels import Array
from tosa_ext.text import Source, excerpts, parse_module
from tosa_ext.text.origins import keeping_locations
from tosa_ext.text.source import read_source, reading
from tosa_ext.transforms.input_shapes import fix_input_shapes

if TYPE_CHECKING:
    from tosa_ext.proposal import Proposal

InputShapes: TypeAlias = Mapping[Any, Sequence[int]]
"""From an input's name or index to its shape."""

Proposals: TypeAlias = Sequence["Proposal | str | os.PathLike[str]"]
"""Proposals, or the paths of their files."""


@contextmanager
def _building() -> Iterator[None]:
    """Pause the garbage collector, which would cross a growing module again and again and find nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Workbench:
    def __init__(self, proposals: Proposals = ()) -> None:
        self._proposals: list[Proposal] = []
        self._kernel_sets: list[KernelSet] = []
        if proposals:
            # It imports the whole TOSA dialect, which most commands can do without.
            from tosa_ext.proposal.loading import combined

            self._proposals, self._kernel_sets = combined(proposals)
        self._passes = {name: each for proposal in self._proposals for name, each in proposal.passes.items()}

    def context(self) -> Context:
        context = new_context()
        for proposal in self._proposals:
            for op in proposal.definitions.ops:
                context.load_op(op)
            for attribute in proposal.definitions.attributes:
                context.load_attr_or_type(attribute)
        return context

    def pass_names(self) -> list[str]:
        return [*transforms.PASSES, *self._passes]

    def pass_type(self, name: str) -> type[ModulePass]:
        require(name in self.pass_names(), f"unknown pass '{name}'{suggestion(name, self.pass_names())}")
        return self._passes.get(name) or transforms.builtin_pass(name)

    def kernel_sets(self, dialect: str) -> Sequence[KernelSet]:
        return [*self._kernel_sets, builtin_kernels(dialect)]

    @excerpts()
    @_building()
    def parse(self, text: str | Source, input_shapes: InputShapes | None = None) -> ModuleOp:
        source = text if isinstance(text, Source) else Source("<string>", text)
        return _finished(parse_module(self.context(), source), _checked_shapes(input_shapes))

    @_building()
    def load(self, path: str | os.PathLike[str], input_shapes: InputShapes | None = None) -> ModuleOp:
        path = Path(path)
        if not importers.is_model(path):
            return self.parse(read_source(path), input_shapes)
        shapes = _checked_shapes(input_shapes)
        with reading(path):
            module, shapes_applied = importers.import_model(path, shapes)
        return _finished(module, {} if shapes_applied else shapes)

    def passes(self, pipeline: str) -> list[ModulePass]:
        try:
            return [self.pass_type(spec.name).from_spec(spec) for spec in parse_pipeline(pipeline)]
        except ArgSpecParseError:
            raise Error(
                f"bad pipeline {quoted(pipeline)}: write pass names with commas between, and no spaces or nesting, "
                "as in 'cse,tosa-validate{level=none}'"
            ) from None
        except ValueError as error:
            raise Error(f"bad pipeline: {error}") from None

    @excerpts()
    def apply(self, module: ModuleOp, passes: Sequence[ModulePass]) -> None:
        """Run the passes in place, and verify after each."""
        context = self.context()
        for module_pass in passes:
            with keeping_locations(module):
                module_pass.apply(context, module)
            verify(module)

    @_building()
    def transformed(self, module: ModuleOp, passes: Sequence[ModulePass]) -> ModuleOp:
        """A new module: this one after the passes."""
        result = module.clone()
        self.apply(result, passes)
        return result

    def executor(self, module: ModuleOp, listener: Listener | None = None) -> Executor:
        return Executor(module, self.kernel_sets, listener)

    @excerpts()
    def run(self, module: ModuleOp, inputs: Sequence[Any], entry: str | None = None) -> tuple[Array, ...]:
        return self.executor(module).run(entry_function(module, entry), inputs)


def _checked_shapes(input_shapes: InputShapes | None) -> dict[str | int, tuple[int, ...]]:
    shapes = {}
    for key, shape in (input_shapes or {}).items():
        try:
            shapes[key] = sizes = tuple(map(operator.index, shape))
        except TypeError:
            raise Error(f"the shape of input {key!r} must be a sequence of integers, got {shape!r}") from None
        require(all(0 <= size < 2**63 for size in sizes), f"the shape of input {key!r} has a bad size: {list(sizes)}")
    return shapes


def _finished(module: ModuleOp, input_shapes: InputShapes) -> ModuleOp:
    verify(module)
    if input_shapes:
        with keeping_locations(module):
            fix_input_shapes(module, input_shapes)
        verify(module)
    return module
