"""tosa-ext: transform and run TOSA, Circle and their extensions. Every result is exact, or a clear `Error`.

The public surface is the names in `__all__` here and in `tosa_ext.proposal`. `proposals` is always a list of `Proposal`
objects or of the paths of their files; they are in force for that one call.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tosa_ext.errors import Error

if TYPE_CHECKING:
    from xdsl.context import Context
    from xdsl.dialects.builtin import ModuleOp

    from tosa_ext.kernels import Array
    from tosa_ext.lab.check import Report, SweepReport
    from tosa_ext.lab.prove.report import ProofReport
    from tosa_ext.lab.tool import ToolPass
    from tosa_ext.program import Program
    from tosa_ext.workbench import InputShapes, Pipeline, Proposals, Workbench

__all__ = [
    "Error",
    "ToolPass",
    "check",
    "compile",
    "context",
    "load",
    "parse",
    "prove",
    "run",
    "save",
    "sweep",
    "to_text",
    "trace",
    "transform",
]


def __getattr__(name: str) -> Any:
    if name != "ToolPass":
        raise AttributeError(f"module 'tosa_ext' has no attribute {name!r}")
    from tosa_ext.lab.tool import ToolPass

    return ToolPass


def _workbench(proposals: Proposals) -> Workbench:
    # Imported on use, so that `--help` and `prove` do not wait for xDSL and numpy.
    from tosa_ext.workbench import Workbench

    return Workbench(proposals)


def _workbench_for_new_module(proposals: Proposals) -> Workbench:
    from tosa_ext.dialects.base.garbage import collect_if_due

    collect_if_due()
    return _workbench(proposals)


def load(
    path: str | os.PathLike[str],
    input_shapes: InputShapes | None = None,
    whole_graph: bool = False,
    *,
    from_: str | Sequence[str] = (),
    to: str | Sequence[str] = (),
    proposals: Proposals = (),
) -> ModuleOp:
    """Read and verify MLIR text, or a `.circle`, `.tflite`, `.onnx` or `.tosa` model.

    `input_shapes` fixes dynamic inputs; a key is an input's name or its index. `from_` and `to` cut the graph at
    the tensors of these names, which become its inputs and its outputs. An ONNX model gives a function for each
    of its resizes, unless it is cut or `whole_graph` asks for all of it, as `main`.
    """
    from tosa_ext.transforms.cut import Cut

    return _workbench_for_new_module(proposals).load(path, input_shapes, Cut.of(from_, to), whole_graph)


def parse(text: str, *, proposals: Proposals = ()) -> ModuleOp:
    """Parse and verify MLIR text."""
    return _workbench_for_new_module(proposals).parse(text)


def transform(module: ModuleOp, pipeline: Pipeline, *, proposals: Proposals = ()) -> ModuleOp:
    """A new, verified module: `module` after the passes. Name them with commas between, or list names and objects."""
    workbench = _workbench_for_new_module(proposals)
    return workbench.transformed(workbench.adopted(module), workbench.passes(pipeline))


def context(*, proposals: Proposals = ()) -> Context:
    """An xDSL context with our dialects beside xDSL's, for its own parser and passes."""
    return _workbench(proposals).context()


def save(module: ModuleOp, path: str | os.PathLike[str], *, proposals: Proposals = ()) -> None:
    """Write the module in the format that the path ends with, or else as MLIR text. A failure harms no file."""
    workbench = _workbench(proposals)
    workbench.save(workbench.adopted(module), os.fspath(path))


def to_text(module: ModuleOp, generic: bool = False) -> str:
    """The module as MLIR text: in LLVM 22's custom form, or in the generic form that every version reads."""
    from tosa_ext.formats.mlir import print_module

    return print_module(module, generic=generic)


def run(module: ModuleOp, *inputs: Any, entry: str | None = None, proposals: Proposals = ()) -> tuple[Array, ...]:
    """Run a function on numpy arrays, from the initial state. `entry` defaults to `main`, else the only public one."""
    workbench = _workbench(proposals)
    return workbench.run(workbench.adopted(module), inputs, entry)


def trace(module: ModuleOp, *inputs: Any, entry: str | None = None, proposals: Proposals = ()) -> dict[str, Array]:
    """`run`, but it returns every value: by the model's name for the tensor, or else by the value's name."""
    from tosa_ext.lab.trace import trace

    workbench = _workbench(proposals)
    return trace(workbench, workbench.adopted(module), inputs, entry)


def compile(module: ModuleOp, entry: str | None = None, *, proposals: Proposals = ()) -> Program:
    """A callable for many runs: it keeps what it has prepared, and the values of variables, from call to call."""
    from tosa_ext.program import Program

    return Program(module, entry, proposals)


def check(
    module: ModuleOp,
    pipeline: Pipeline | ModuleOp,
    *,
    proposals: Proposals = (),
    seed: int = 0,
    rtol: float | None = None,
    atol: float = 0.0,
    non_finite: bool = True,
    inputs: Sequence[Any] | None = None,
    entry: str | None = None,
) -> Report:
    """Compare each function with what a pipeline makes of it, or with a second module, as `tosa-ext check` does.

    The report is true if all agree. With `inputs`, an array for each argument, those are the only ones tried.
    """
    from tosa_ext.lab.check import Settings, check_module
    from tosa_ext.lab.progress import Progress

    workbench, settings = _workbench(proposals), Settings(seed, rtol, atol, non_finite, inputs=inputs, entry=entry)
    with Progress() as progress:
        return check_module(workbench, *workbench.pair(module, pipeline), settings, progress)


def prove(
    module: ModuleOp, other: Pipeline | ModuleOp, *, reals: bool = False, proposals: Proposals = (), **settings: Any
) -> ProofReport:
    """Prove that a pipeline's result, or a second module, gives the same bits wherever `module` is defined.

    The report is true only if proved; its `verdict` is "proved", "refuted" or "undecided". The settings are `sizes`
    (a range), `timeout`, `iterations` and `calls`, as in `tosa-ext prove`.
    """
    from tosa_ext.lab.prove import ProofSettings, prove_module

    workbench = _workbench(proposals)
    return prove_module(workbench, *workbench.pair(module, other), ProofSettings(reals, **settings))


def sweep(
    build: Callable[..., str | ModuleOp],
    pipeline: Pipeline,
    space: Mapping[str, Iterable[Any]],
    *,
    proposals: Proposals = (),
    **settings: Any,
) -> SweepReport:
    """`check`, with its settings, on `build(**parameters)` for every combination in `space`, the smallest first.

    `build` returns MLIR text or a module. Combinations that give no valid program are skipped and counted.
    """
    from tosa_ext.lab.check import Settings, sweep

    workbench = _workbench(proposals)
    return sweep(workbench, build, space, workbench.passes(pipeline), Settings(**settings))
