"""Run a function on .npy files or seeded random inputs, and print its results; or run a file's self-checking tests."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from xdsl.dialects.func import FuncOp

from tosa_ext.cli.arrays import format_array, read_array, write_arrays
from tosa_ext.cli.job import parse_job
from tosa_ext.cli.usage import CommandParser
from tosa_ext.dialects.base import TensorInfo, dtype_of, place_of, tensor_type
from tosa_ext.dialects.functions import entry_function
from tosa_ext.errors import Error, quoted
from tosa_ext.formats import format_named
from tosa_ext.interpreter.inputs import random_inputs
from tosa_ext.kernels import Array
from tosa_ext.lab.self_check import run_tests, tests_of

_EXAMPLES = """
tosa-ext run model.tflite --random 0
tosa-ext run model.onnx --entry resize_0 --input x.npy -p lower-resize-modes
tosa-ext run model.circle --input-shape 0=1x3x320x320 --random 7 --output results.npz
"""


def main(arguments: Sequence[str]) -> int:
    parser = CommandParser("run", __doc__, _EXAMPLES)
    parser.add_argument("--entry", metavar="NAME", help="the function to run: main, or the only public one, by default")
    given = parser.add_mutually_exclusive_group()
    given.add_argument(
        "--input", nargs="+", action="extend", default=[], type=Path, metavar="X.npy", help="a file for each input"
    )
    given.add_argument("--random", type=seed, metavar="SEED", help="make the inputs from this seed")
    parser.add_argument("-o", "--output", metavar="OUT.npz", help="also save the results, as result_0, result_1, ...")
    job, options = parse_job(parser, arguments)
    if job.file == "-" and any(path.suffix == ".mlir" or format_named(path) for path in options.input):
        parser.error("give FILE before --input, which takes all the names after it")

    module = job.transformed()
    one_function = options.entry or options.input or options.output or options.random is not None
    if not one_function and (tests := tests_of(module)):
        return run_tests(job.workbench, module, tests)
    function = entry_function(module, options.entry)
    inputs = (
        _read_inputs(function, options.input) if options.random is None else random_inputs(function, options.random)
    )
    results = job.workbench.run(module, inputs, options.entry)
    if options.output:
        write_arrays(options.output, results)
    if options.output != "-":
        for index, (result, type) in enumerate(zip(results, function.function_type.outputs, strict=True)):
            header = f"result {index}: {tensor_type(result.shape, TensorInfo.of_type(type).element)}"
            print(header, *format_array(result), sep="\n  ")
    return 0


def seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, got '{text}'")
    return int(text)


def _read_inputs(function: FuncOp, paths: Sequence[Path]) -> list[Array]:
    types = function.function_type.inputs.data
    if len(paths) != len(types):
        raise Error(
            f"{quoted(function.sym_name.data)} takes {len(types)} inputs ({', '.join(map(str, types))}), "
            f"got {len(paths)}; give a file for each with --input, or use --random SEED",
            place_of(function.location),
        )
    return [read_array(path, dtype_of(TensorInfo.of_type(t).element)) for path, t in zip(paths, types, strict=True)]
