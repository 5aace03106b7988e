"""`--input` for several calls in a row, between which a function's variables keep their values."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute

from tosa_ext import limits
from tosa_ext.cli.arrays import archive_keys
from tosa_ext.cli.inputs import is_archive, is_image, read_archive, read_inputs
from tosa_ext.dialects.functions import entry_function
from tosa_ext.errors import Error, Place, require
from tosa_ext.interpreter.inputs import argument_info
from tosa_ext.kernels import Array
from tosa_ext.lab.queries import reached_functions

_CALL_KEY = re.compile(r"(?P<prefix>call(?P<number>[0-9]{1,9})(?:@(?P<function>[^/]+))?/)(?P<key>.+)", re.DOTALL)
"""`call2/x`, or `call2@FUNCTION/x` for a call of another function."""


class FunctionCall(NamedTuple):
    function: FuncOp
    inputs: Sequence[Array]


def read_calls(
    module: ModuleOp,
    function: FuncOp,
    paths: Sequence[Path],
    image_range: Sequence[float] | None = None,
    source_types: Sequence[Attribute] = (),
    count: int | None = None,
) -> list[FunctionCall]:
    """One call or more. `count` is the number that the user asked for, if any.

    Too many files, or too many axes, are a mistake unless the function has variables or `count` is given.
    """
    if image_range and not any(map(is_image, paths)):
        raise Error("--image-range has no effect, since no input is a .png or .jpg file")
    if len(paths) == 1 and is_archive(paths[0]) and (calls := _numbered_calls(module, function, paths[0])):
        return calls
    if count is None and not _has_variables(module, function):
        return [FunctionCall(function, read_inputs(function, paths, image_range, source_types))]
    given = (read_inputs(function, group, image_range, source_types) for group in _grouped(function, paths))
    return [FunctionCall(function, inputs) for arrays in given for inputs in _unstacked(function, arrays)]


def first_called(paths: Sequence[Path]) -> str | None:
    """The name of the function that an archive's first call is for, if its keys give one."""
    matches = map(_CALL_KEY.fullmatch, archive_keys(paths[0]) if len(paths) == 1 and is_archive(paths[0]) else ())
    return next((match["function"] for match in matches if match and int(match["number"]) == 1), None)


def repeated_calls(calls: Sequence[FunctionCall], count: int) -> Iterable[FunctionCall]:
    require(len(calls) in (1, count), f"--calls asks for {count} calls, but the inputs are for {len(calls)}")
    return calls if len(calls) == count else repeat(calls[0], count)


def _has_variables(module: ModuleOp, function: FuncOp) -> bool:
    return any(hasattr(op, "variable") for each in reached_functions(module, function) for op in each.walk())


def _grouped(function: FuncOp, paths: Sequence[Path]) -> list[Sequence[Path]]:
    """The files of each call: an archive with all of its inputs, or a file for each."""
    size = len(function.args)
    if size > 1 and paths and all(is_archive(path) and len(archive_keys(path)) > 1 for path in paths):
        size = 1
    if not size or not paths or len(paths) % size:
        return [paths]
    return [paths[start : start + size] for start in range(0, len(paths), size)]


def _unstacked(function: FuncOp, arrays: Sequence[Array]) -> list[Sequence[Array]]:
    """Arrays that all have one axis too many hold a call for each index of their first."""
    ranks = [argument_info(argument.type).rank for argument in function.args]
    if not arrays or any(array.ndim - 1 != rank for array, rank in zip(arrays, ranks, strict=True)):
        return [arrays]
    lengths = sorted({len(array) for array in arrays})
    require(len(lengths) == 1, f"the inputs are for different numbers of calls: {', '.join(map(str, lengths))}")
    require(lengths[0] > 0, "the inputs are for no call at all, since their first axis is empty")
    limits.CALLS.check(lengths[0])
    return [[array[index, ...] for array in arrays] for index in range(lengths[0])]


def _numbered_calls(module: ModuleOp, function: FuncOp, path: Path) -> list[FunctionCall]:
    """The calls in an archive whose keys all name one, as a counterexample or a trace of several calls does."""
    matches = list(map(_CALL_KEY.fullmatch, archive_keys(path)))
    keys: dict[tuple[int, str, str], list[str]] = defaultdict(list)
    for match in matches:
        if match is None:
            return []
        keys[int(match["number"]), match["function"] or "", match["prefix"]].append(match["key"])
    calls: list[FunctionCall] = []
    for (number, name, prefix), own in sorted(keys.items()):
        if number != len(calls) + 1:
            raise Error(
                f"the calls must be numbered from 1 on, but call {number} follows {len(calls)}", Place(str(path))
            )
        callee = entry_function(module, name) if name else function
        calls.append(FunctionCall(callee, read_archive(callee, path, own, prefix)))
    return calls
