"""Run a function on given or seeded random inputs, and print its results; or run a file's self-checking tests."""

import argparse
import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute

from tosa_ext import limits
from tosa_ext.cli.arrays import format_array, writing_arrays
from tosa_ext.cli.calls import FunctionCall, first_called, read_calls, repeated_calls
from tosa_ext.cli.inputs import add_input
from tosa_ext.cli.job import parse_job
from tosa_ext.cli.usage import CommandParser
from tosa_ext.dialects.base import tensor_type
from tosa_ext.dialects.functions import entry_function
from tosa_ext.errors import Error, quoted
from tosa_ext.formats import format_named
from tosa_ext.interpreter import Executor
from tosa_ext.interpreter.inputs import random_inputs
from tosa_ext.interpreter.shape_checks import array_info
from tosa_ext.lab.self_check import run_tests, tests_of
from tosa_ext.lab.trace import run_traced

_EXAMPLES = """
tosa-ext run model.tflite --random 0
tosa-ext run model.tflite --input photo.jpg --to conv_3 --trace values.npz
tosa-ext run wake_word.tflite --input frame_1.npy frame_2.npy frame_3.npy
tosa-ext run model.onnx --entry resize_0 --input x.npy -p lower-resize-modes
tosa-ext run model.circle --input-shape 0=1x3x320x320 --random 7 --output results.npz
"""


def main(arguments: Sequence[str]) -> int:
    parser = CommandParser("run", __doc__, _EXAMPLES)
    parser.add_argument("--entry", metavar="NAME", help="the function to run: main, or the only public one, by default")
    add_input(parser)
    parser.add_argument("--random", type=seed, metavar="SEED", help="make the inputs from this seed")
    parser.add_argument(
        "--calls", type=_call_count, metavar="N", help="call the function N times, with its variables kept in between"
    )
    parser.add_argument("-o", "--output", metavar="OUT.npz", help="also save the results, as result_0, result_1, ...")
    parser.add_argument("--trace", metavar="OUT.npz", help="save every value, under its name")
    job, options = parse_job(parser, arguments)
    if options.random is not None and (options.input or options.image_range):
        parser.error(f"argument --random: not allowed with argument {'--input' if options.input else '--image-range'}")
    if job.file == "-" and any(path.suffix == ".mlir" or format_named(path) for path in options.input):
        parser.error("give FILE before --input, which takes all the names after it")
    if options.trace and options.output and os.path.realpath(options.trace) == os.path.realpath(options.output):
        parser.error("--trace and --output need a file each")

    module = job.load()
    source_types: Sequence[Attribute] = ()
    with suppress(Error):  # A pass may be what makes the function.
        source_types = entry_function(module, options.entry).function_type.inputs.data
    job.workbench.apply(module, job.passes)
    for_one_function = options.entry, options.calls, options.input, options.output, options.trace
    if not any(for_one_function) and options.random is None and (tests := tests_of(module)):
        return run_tests(job.workbench, module, tests)

    function = entry_function(module, options.entry or first_called(options.input))
    executor, is_piped = job.workbench.executor(module), "-" in (options.output, options.trace)
    executor.output = sys.stderr if is_piped else sys.stdout
    executor.require_runnable(function)
    calls: Iterable[FunctionCall]
    if options.random is None:
        given = read_calls(module, function, options.input, options.image_range, source_types, options.calls)
        count = options.calls or len(given)
        calls = repeated_calls(given, count)
    else:
        count = options.calls or 1
        calls = (FunctionCall(function, random_inputs(function, options.random + each)) for each in range(count))
    shown: list[str] = []
    with ExitStack() as files:
        # Both are opened first, so that a bad name for either harms neither.
        save_value = options.trace and partial(_save, files.enter_context(writing_arrays(options.trace)))
        save_result = options.output and partial(_save, files.enter_context(writing_arrays(options.output)))
        for number, call in enumerate(calls, 1):
            prefix, label = (f"call{number}/", f"call {number}, ") if count > 1 else ("", "")
            results = _run_call(executor, call, label, save_value and partial(save_value, prefix))
            for index, result in enumerate(results if save_result else ()):
                save_result(prefix, f"result_{index}", result)
            shown += () if is_piped else _described(call.function, results, label)
    for text in shown:
        print(text)
    return 0


def _run_call(
    executor: Executor, call: FunctionCall, label: str, record: Callable[[str, Any], None] | None
) -> Sequence[Any]:
    try:
        return run_traced(executor, *call, record) if record else executor.run(*call)
    except Error as error:
        if not label:
            raise
        raise Error(f"in {label}{error.message}", error.place) from None


def _call_count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= limits.CALLS.value:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 to {limits.CALLS.value}, got '{text}'")
    return int(text)


def seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, got '{text}'")
    return int(text)


def _save(add: Callable[[str, Any], None], prefix: str, key: str, value: Any) -> None:
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        add(prefix + key, value)
    else:
        logging.getLogger("tosa_ext").warning(f"{quoted(key)} is no array of numbers, and is not saved")


def _described(function: FuncOp, results: Sequence[Any], label: str) -> Iterator[str]:
    for index, (result, type) in enumerate(zip(results, function.function_type.outputs, strict=True)):
        if (info := array_info(type)) is None:
            yield f"{label}result {index}: {type}\n  {result!r}"
        else:
            heading = f"{label}result {index}: {tensor_type(result.shape, info.element)}"
            yield "\n  ".join([heading, *format_array(result)])
