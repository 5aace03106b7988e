"""The kernel of `vector.print`."""

import numpy as np
from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerType, VectorType

from tosa_ext.dialects.supplements.vector import Punctuation, VectorPrintOp
from tosa_ext.errors import require
from tosa_ext.interpreter.executor import Executor
from tosa_ext.interpreter.kernel_set import KernelSet
from tosa_ext.interpreter.printing import vector_text
from tosa_ext.kernels import Array

KERNELS = KernelSet()

_TEXTS = {
    Punctuation.NONE: "",
    Punctuation.NEWLINE: "\n",
    Punctuation.COMMA: ", ",
    Punctuation.OPEN: "( ",
    Punctuation.CLOSE: " )",
}


@KERNELS.kernel(VectorPrintOp, needs_executor=True)
def print_value(executor: Executor, op: VectorPrintOp, *values: Array) -> None:
    for type, value in zip(op.operand_types, values, strict=True):
        element = type.element_type if isinstance(type, VectorType) else type
        require(isinstance(element, IntegerType | IndexType | AnyFloat), f"prints scalars and vectors, not {type}")
        shown = value.view(np.uint64) if isinstance(element, IndexType) else value
        executor.print(vector_text(np.atleast_1d(shown) if isinstance(type, VectorType) else shown))
    # As in MLIR, a string has no punctuation after it.
    executor.print(_TEXTS[op.punctuation.data] if op.text is None else op.text.data)
