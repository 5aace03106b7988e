"""The functions of MLIR's runner libraries, which a program for mlir-runner declares and calls."""

import sys
import time

import numpy as np
from xdsl.dialects.func import CallOp

from tosa_ext.errors import require
from tosa_ext.interpreter.executor import Executor
from tosa_ext.interpreter.kernel_set import KernelSet
from tosa_ext.interpreter.printing import memref_text, number_texts
from tosa_ext.kernels import Array

KERNELS = KernelSet()

_ELEMENTS = {name.upper(): name for name in ("i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64")} | {"Ind": "index"}
_SCALARS = {
    "printI64": "i64",
    "printU64": "i64",
    "printF16": "f16",
    "printBF16": "bf16",
    "printF32": "f32",
    "printF64": "f64",
}
_PUNCTUATION = {"printOpen": "( ", "printClose": " )", "printComma": ", ", "printNewline": "\n"}


def _require_type(call: CallOp, *types: str) -> None:
    """mlir-runner would read the bytes as the type in the function's name, whatever they are."""
    given = f"({', '.join(map(str, call.operand_types))}) -> ({', '.join(map(str, call.result_types))})"
    require(given in types, f"calls @{call.callee.string_value()} as {given}, but its type is {' or '.join(types)}")


@KERNELS.function(*(f"printMemref{suffix}" for suffix in _ELEMENTS))
def print_memref(executor: Executor, call: CallOp, *arrays: Array) -> tuple[()]:
    element = _ELEMENTS[call.callee.string_value().removeprefix("printMemref")]
    _require_type(call, f"(tensor<*x{element}>) -> ()", f"(memref<*x{element}>) -> ()")
    executor.print(memref_text(arrays[0].view(np.uint64) if element == "index" else arrays[0]))
    return ()


@KERNELS.function(*_SCALARS)
def print_scalar(executor: Executor, call: CallOp, *arrays: Array) -> tuple[()]:
    name = call.callee.string_value()
    _require_type(call, f"({_SCALARS[name]}) -> ()")
    executor.print(number_texts(arrays[0].view(np.uint64) if name == "printU64" else arrays[0])[0])
    return ()


@KERNELS.function(*_PUNCTUATION)
def print_punctuation(executor: Executor, call: CallOp, *arrays: Array) -> tuple[()]:
    _require_type(call, "() -> ()")
    executor.print(_PUNCTUATION[call.callee.string_value()])
    return ()


@KERNELS.function("rtclock")
def read_clock(executor: Executor, call: CallOp, *arrays: Array) -> Array:
    """The clock stands still unless the run prints to standard output, so that two runs can be compared."""
    _require_type(call, "() -> (f64)")
    return np.array(time.time() if executor.output is sys.stdout else 0.0)
