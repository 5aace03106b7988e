"""The peak memory of running a model, beside the tensors that must be alive at once."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

import tosa_ext
from benchmarks import models
from benchmarks.figures import Figure
from benchmarks.measure import peak_memory
from tosa_ext.dialects.base import ConstantOp, TensorInfo, dtype_of
from tosa_ext.dialects.functions import entry_function
from tosa_ext.shapes import element_count

_SCRATCH = 4_000_000


def peaks() -> Iterator[Figure]:
    for lower in False, True:
        for name in models.FLOAT + models.QUANTIZED:
            module, inputs = models.load(name, lower)
            run = partial(tosa_ext.compile(module), *inputs)
            run()
            live, total = _tensor_bytes(entry_function(module))
            model = f"{name} as TOSA" if lower else name
            work = f"{model}, {total / 1e6:.0f} MB of tensors; the live ones + {_SCRATCH / 1e6:.0f} MB"
            yield Figure(work, peak_memory(run), live + _SCRATCH, "MB", at_most=1)


def _tensor_bytes(function: FuncOp) -> tuple[int, int]:
    """Of the tensors that ops compute: the most that are alive during any one op, and their sum."""
    ops = [op for op in function.body.ops if not isinstance(op, ConstantOp)]
    last_use = {value: index for index, op in enumerate(ops) for value in (*op.results, *op.operands)}
    freed = Counter[int]()
    live = peak = total = 0
    for index, op in enumerate(ops):
        for result in op.results:
            size = _size(result)
            live, total = live + size, total + size
            freed[last_use[result]] += size
        peak = max(peak, live)
        live -= freed[index]
    return peak, total


def _size(value: SSAValue) -> int:
    info = TensorInfo.of_type(value.type)
    return (element_count(info.shape) or 0) * dtype_of(info.element).itemsize if info.shape else 0
