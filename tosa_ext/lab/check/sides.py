"""Running either side of a comparison, across the changes that a lowering may make to a signature."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tosa_ext.dialects.base import TensorInfo, dtype_of
from tosa_ext.dialects.functions import functions_of
from tosa_ext.errors import quoted, require
from tosa_ext.interpreter import Listener
from tosa_ext.kernels import Array
from tosa_ext.workbench import Workbench

FEW_ITERATIONS = 1000


class Refused(Exception):
    """The source function does not take an input, so there is nothing to compare."""


class LongLoop(Refused):
    """The source would take the input, given time."""


@dataclass(frozen=True)
class Side:
    workbench: Workbench
    module: ModuleOp
    name: str

    @property
    def function(self) -> FuncOp:
        functions = functions_of(self.module)
        require(self.name in functions, f"the function {quoted(self.name)} is gone")
        return functions[self.name]

    def run(self, inputs: Sequence[Array], listener: Listener | None = None, most: int | None = None) -> list[Array]:
        """`most` bounds how often one op may run, since a made-up input may be a loop's count."""
        function, runs = self.function, Counter[Operation]()

        def listen(op: Operation, operands: Sequence[Any], results: Sequence[Any]) -> Sequence[Any] | None:
            runs[op] += 1
            if most and runs[op] > most:
                raise LongLoop(f"a loop takes more than {most} iterations")
            return listener(op, operands, results) if listener else None

        if len(inputs) == len(function.args):
            dtypes = [dtype_of(TensorInfo.of_type(argument.type).element) for argument in function.args]
            inputs = list(map(_as_lowered, inputs, dtypes))
        return list(self.workbench.executor(self.module, listen).run(function, inputs))


def _lowers_to(source: np.dtype[Any], lowered: np.dtype[Any]) -> bool:
    """An unsigned integer may become a signless one with the same bits, and a 64-bit index a 32-bit one."""
    same_bits = source.kind == "u" and lowered.kind == "i" and source.itemsize == lowered.itemsize
    return same_bits or (source == np.int64 and lowered == np.int32)


def _as_lowered(array: Array, dtype: np.dtype[Any]) -> Array:
    if not _lowers_to(array.dtype, dtype):
        return array
    lowered = array.astype(dtype)
    if (lowered.astype(array.dtype) != array).any():
        raise Refused(f"an input does not fit {dtype}, its type after the pipeline")
    return lowered


def as_source(array: Array, dtype: np.dtype[Any]) -> Array:
    """A lowered function's result in the source's type, if the change of type is a permitted one."""
    return array.astype(dtype) if _lowers_to(dtype, array.dtype) else array
