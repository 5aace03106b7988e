"""The dialects, kernels and passes in force, and the steps that use them.

What only some steps need is imported by those, since every command pays for this file's imports.
"""

from __future__ import annotations

import operator
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from tosa_ext import formats, transforms
from tosa_ext.adoption import adopted, apply_amendments, is_plainly_in_line
from tosa_ext.dialects import new_context
from tosa_ext.dialects.context import Evaluate, InForce, WorkbenchContext
from tosa_ext.dialects.draft import loaded_draft
from tosa_ext.dialects.functions import entry_function
from tosa_ext.dialects.verified_forms import VerifiedForms
from tosa_ext.dialects.verifier import verify
from tosa_ext.errors import Error, require, suggestion
from tosa_ext.formats import ModelBytes, Source
from tosa_ext.formats.mlir import excerpts
from tosa_ext.formats.mlir.origins import keeping_locations
from tosa_ext.kernels import Array
from tosa_ext.pickling import picklable
from tosa_ext.transforms.cut import WHOLE, Cut
from tosa_ext.transforms.nesting import scopes
from tosa_ext.transforms.pipeline import parse_pipeline

if TYPE_CHECKING:
    from tosa_ext.interpreter import Executor, KernelSet, Listener
    from tosa_ext.proposal import Proposal

InputShapes: TypeAlias = Mapping[Any, Sequence[int | None]]
"""From an input's name or index to its shape, in which None is a size that stays open."""

Proposals: TypeAlias = Sequence["Proposal | str | os.PathLike[str]"]
"""Proposals, or the paths of their files."""

Pipeline: TypeAlias = str | ModulePass | Sequence[str | ModulePass]

PassWatcher: TypeAlias = Callable[[ModulePass, ModuleOp], AbstractContextManager[object]]
"""Encloses each pass and the verification after it."""


class Workbench:
    def __init__(self, proposals: Proposals = (), *, allow_unregistered: bool = False) -> None:
        self.allow_unregistered = allow_unregistered
        self._passes: Mapping[str, type[ModulePass]] = {}
        self._kernel_sets: Sequence[KernelSet] = ()
        self.in_force = InForce(evaluate=lambda op, operands: self._evaluator(op, operands))
        if proposals:
            # It imports the whole TOSA dialect, which most commands can do without.
            from tosa_ext.proposal.loading import combined

            self.in_force, self._passes, self._kernel_sets = combined(proposals, self.in_force.evaluate)

    @cached_property
    def _evaluator(self) -> Evaluate:
        from tosa_ext.interpreter import evaluator

        return evaluator(self.kernel_sets)

    def context(self) -> WorkbenchContext:
        return new_context(self.in_force, self.allow_unregistered)

    def pass_names(self) -> list[str]:
        """Ours and the proposals'. xDSL's are found by `pass_type` too."""
        return list(dict.fromkeys([*transforms.PASSES, *self._passes]))

    def has_pass(self, name: str) -> bool:
        return name in self._passes or transforms.builtin_pass(name) is not None

    def pass_type(self, name: str) -> type[ModulePass]:
        found = self._passes.get(name) or transforms.builtin_pass(name)
        if found is None:
            raise Error(f"unknown pass '{name}'{suggestion(name, self.pass_names())}")
        return found

    def kernel_sets(self, dialect: str) -> Sequence[KernelSet]:
        from tosa_ext.interpreter import builtin_kernels

        draft = loaded_draft()
        return [*self._kernel_sets, *([draft.kernels] if draft else []), builtin_kernels(dialect)]

    def proposed_kernels(self) -> dict[type[Operation], Callable[..., Any]]:
        return {op: runner.kernel for kernels in self._kernel_sets for op, runner in kernels.runners.items()}

    def parse(self, text: str | Source, input_shapes: InputShapes | None = None) -> ModuleOp:
        return self.read(text if isinstance(text, Source) else Source("<string>", text), input_shapes)

    def load(
        self,
        path: str | os.PathLike[str],
        input_shapes: InputShapes | None = None,
        cut: Cut = WHOLE,
        whole_graph: bool = False,
    ) -> ModuleOp:
        return self.read(formats.open_file(path), input_shapes, cut, whole_graph)

    @excerpts()
    def read(
        self,
        file: Source | ModelBytes,
        input_shapes: InputShapes | None = None,
        cut: Cut = WHOLE,
        whole_graph: bool = False,
    ) -> ModuleOp:
        """The file's module: verified, with its input shapes fixed, and then cut."""
        context, shapes = self.context(), _checked_shapes(input_shapes)
        shapes_at_cut = {key: shapes.pop(key) for key in list(shapes) if cut.makes_input(key)}
        if isinstance(file, ModelBytes) and (whole_graph or cut):
            file = replace(file, whole_graph=True)
        module = picklable(_resizes_or_all(file, formats.read(file, context, shapes)))
        apply_amendments(module, self.in_force)
        verify(module)
        if shapes and not (isinstance(file, ModelBytes) and file.format.applies_input_shapes):
            with keeping_locations(module):
                self._fix_input_shapes(module, shapes)
            verify(module)
        if cut:
            with keeping_locations(module):
                cut.apply(module)
                if shapes_at_cut:
                    self._fix_input_shapes(module, shapes_at_cut)
            verify(module)
        return module

    def _fix_input_shapes(self, module: ModuleOp, shapes: InputShapes) -> None:
        from tosa_ext.transforms.input_shapes import fix_input_shapes

        fix_input_shapes(module, shapes, self.in_force)

    @excerpts()
    def adopted(self, module: ModuleOp) -> ModuleOp:
        """A caller's module, or a copy of it, made of the ops and attributes that are in force."""
        require(isinstance(module, ModuleOp), f"expected a module, as `load` gives, got {type(module).__name__}")
        return module if is_plainly_in_line(module, self.in_force) else adopted(module, self.context())

    def pair(self, module: ModuleOp, other: Pipeline | ModuleOp) -> tuple[ModuleOp, ModuleOp | list[ModulePass]]:
        """A caller's module, and what it is to be compared with."""
        return self.adopted(module), self.adopted(other) if isinstance(other, ModuleOp) else self.passes(other)

    @excerpts()
    def save(self, module: ModuleOp, name: str) -> None:
        formats.write(module, name, self._tosa_version)

    def encoded(self, module: ModuleOp, name: str) -> bytes:
        return formats.encoded(module, name, self._tosa_version)

    def _tosa_version(self, module: ModuleOp) -> str:
        """The first version of TOSA that has all that the module uses."""
        apply_amendments(module, self.in_force)
        try:
            self.apply(module, self.passes("tosa-validate{level=none}"))
        except Error:
            self.apply(module, self.passes("tosa-validate{level=none version=1.1.draft}"))
            return "1.1.draft"
        return "1.0"

    def passes(self, pipeline: Pipeline) -> list[ModulePass]:
        passes = []
        for entry in pipeline if isinstance(pipeline, list | tuple) else [pipeline]:
            if isinstance(entry, str):
                passes += parse_pipeline(entry, self.pass_type)
            elif isinstance(entry, ModulePass):
                passes.append(entry)
            else:
                raise Error(f"a pipeline holds names and pass objects, such as MyPass(), got {entry!r}")
        return passes

    @excerpts()
    def apply(self, module: ModuleOp, passes: Sequence[ModulePass], watcher: PassWatcher | None = None) -> None:
        """Run the passes in place, and verify after each."""
        context, passed = self.context(), VerifiedForms()
        for module_pass in passes:
            with watcher(module_pass, module) if watcher else nullcontext():
                with keeping_locations(module):
                    self._apply_added_patterns(module, module_pass)
                    transforms.apply_pass(module_pass, context, module)
                apply_amendments(module, self.in_force)
                verify(module, passed)

    def _apply_added_patterns(self, module: ModuleOp, module_pass: ModulePass) -> None:
        """A pass that repeats its patterns until none applies takes the added ones in among them."""
        patterns = self.in_force.patterns.get(getattr(module_pass, "name", ""))
        if patterns and not getattr(module_pass, "TAKES_ADDED_PATTERNS", False):
            from tosa_ext.transforms.driver import apply_patterns

            with scopes(module_pass, module) as modules:
                for each in modules:
                    apply_patterns(each, patterns)
            apply_amendments(module, self.in_force)
            verify(module)

    def transformed(self, module: ModuleOp, passes: Sequence[ModulePass]) -> ModuleOp:
        """A new module: this one after the passes."""
        result = picklable(module.clone())
        self.apply(result, passes)
        return result

    def executor(self, module: ModuleOp, listener: Listener | None = None) -> Executor:
        from tosa_ext.interpreter import Executor

        return Executor(module, self.kernel_sets, listener)

    @excerpts()
    def run(self, module: ModuleOp, inputs: Sequence[Any], entry: str | None = None) -> tuple[Array, ...]:
        executor = self.executor(module)
        executor.output = sys.stdout
        return executor.run(entry_function(module, entry), inputs)


def _resizes_or_all(file: Source | ModelBytes, module: ModuleOp) -> ModuleOp:
    """An ONNX model stands for its resizes, unless its whole graph is asked for."""
    if not isinstance(file, ModelBytes) or file.format.suffix != ".onnx" or file.whole_graph:
        return module
    from tosa_ext.transforms.extract_resizes import extracted_resizes

    return extracted_resizes(module, file.name)


def _checked_shapes(input_shapes: InputShapes | None) -> dict[str | int, tuple[int | None, ...]]:
    shapes = {}
    for key, shape in (input_shapes or {}).items():
        try:
            shapes[key] = sizes = tuple(None if size is None else operator.index(size) for size in shape)
        except TypeError:
            raise Error(f"the shape of input {key!r} must be a sequence of integers, got {shape!r}") from None
        in_range = all(size is None or 0 <= size < 2**63 for size in sizes)
        require(in_range, f"the shape of input {key!r} has a bad size: {list(sizes)}")
    return shapes
