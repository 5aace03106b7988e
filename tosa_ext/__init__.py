"""tosa-ext: transform and run TOSA, Circle and their extensions. Every result is exact, or a clear `Error`.

The names in `__all__` are the public surface; the modules below this one are not.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tosa_ext.errors import Error

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

    from tosa_ext.kernels import Array
    from tosa_ext.workbench import Workbench

__all__ = ["Error", "load", "parse", "run", "to_text", "transform"]


def _workbench() -> Workbench:
    # Imported on use, so that `--help` and `prove` do not wait for xDSL and numpy.
    from tosa_ext.workbench import Workbench

    return Workbench()


def load(path: str | os.PathLike[str], input_shapes: Mapping[Any, Sequence[int]] | None = None) -> ModuleOp:
    """Read and verify MLIR text, or a `.circle`, `.tflite` or `.onnx` model.

    `input_shapes` fixes dynamic inputs; a key is an input's name or its index.
    """
    return _workbench().load(path, input_shapes)


def parse(text: str) -> ModuleOp:
    """Parse and verify MLIR text."""
    return _workbench().parse(text)


def transform(module: ModuleOp, pipeline: str) -> ModuleOp:
    """A new, verified module: `module` after the passes, which are named with commas between."""
    workbench = _workbench()
    passes = workbench.passes(pipeline)
    result = module.clone()
    workbench.apply(result, passes)
    return result


def to_text(module: ModuleOp, generic: bool = False) -> str:
    """The module as MLIR text: in LLVM 22's custom form, or in the generic form that every version reads."""
    from tosa_ext.text import print_module

    return print_module(module, generic=generic)


def run(module: ModuleOp, *inputs: Any, entry: str | None = None) -> tuple[Array, ...]:
    """Run a function on numpy arrays. `entry` defaults to `main`, else to the only public function."""
    return _workbench().run(module, inputs, entry)
