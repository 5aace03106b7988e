"""A lit test that fails until a mismatch is fixed."""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from xdsl.dialects.builtin import ArrayAttr, ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from tosa_ext.dialects.base import DenseAttr, TensorInfo, storage_of
from tosa_ext.errors import Error
from tosa_ext.formats.mlir import print_module
from tosa_ext.kernels import Array
from tosa_ext.lab.check.checker import INPUTS_KEY, check_module
from tosa_ext.lab.check.report import Outcome, Settings
from tosa_ext.lab.check.sides import Side
from tosa_ext.lab.check.surgery import alone, function_of
from tosa_ext.lab.progress import Progress


def reproducer(
    source: Side, outcome: Outcome, passes: Sequence[ModulePass], settings: Settings, loads: Sequence[Path], at: Path
) -> str:
    """The text of a test that will be saved `at` a path, and needs the proposal files `loads`."""
    passes = passes[: outcome.mismatch.pass_number] if outcome.mismatch else passes
    words = ["-p", ",".join(str(each.spec()) for each in passes)]
    words += [] if settings.rtol is None else ["--rtol", repr(settings.rtol)]
    words += ["--atol", repr(settings.atol)] if settings.atol else []
    command = " ".join(map(_escaped, words))
    for path in loads:
        command += f" --load %S/{_escaped(os.path.relpath(path.resolve(), at.resolve().parent))}"
    # lit reads no directive after END, so no name in the report or in the module can become a command.
    comments = [f"RUN: tosa-ext check %s {command}", "END.", *str(outcome).splitlines()]
    return "".join(f"// {line}\n" for line in comments) + print_module(_smallest(source, outcome, passes, settings))


def _escaped(word: str) -> str:
    return shlex.quote(" ".join(word.splitlines())).replace("%", "%%")


def _smallest(source: Side, outcome: Outcome, passes: Sequence[ModulePass], settings: Settings) -> ModuleOp:
    """The op that differs, if it does so on its own too; else the whole function."""
    assert outcome.mismatch is not None
    fault = outcome.mismatch.fault
    if fault.op and fault.operands is not None:
        with suppress(Error):
            function, arguments = function_of(fault.op, source.name)
            module = _pinned(source, function, [fault.operands[index] for index in arguments])
            # Reading it back shows whether the op can stand alone: its regions may use values from outside.
            reread = source.workbench.parse(print_module(module))
            if check_module(source.workbench, reread, passes, settings, Progress(shown=False)).mismatch:
                return module
    return _pinned(source, source.function.clone(), outcome.mismatch.case.inputs)


def _pinned(source: Side, function: FuncOp, inputs: Sequence[Array]) -> ModuleOp:
    elements = [storage_of(TensorInfo.of_type(argument.type).element) for argument in function.args]
    function.attributes[INPUTS_KEY] = ArrayAttr(list(map(DenseAttr.of, inputs, elements)))
    return alone(source.module, source.function, function)
