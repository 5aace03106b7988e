"""The peak memory of loading and dropping large models, and of running real ones."""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

import tosa_ext
from benchmarks import model_files, models
from benchmarks.figures import Figure, worst_of
from benchmarks.measure import peak_memory, usage_of
from tosa_ext.dialects.base import ConstantOp, TensorInfo, dtype_of
from tosa_ext.dialects.functions import entry_function
from tosa_ext.shapes import element_count

_SCRATCH = 4_000_000
_MOST_RESIDENT = 300_000_000
_LOAD_AND_DROP = """
import sys, tosa_ext
for _ in range(30):
    tosa_ext.transform(tosa_ext.load(sys.argv[1], whole_graph=True), sys.argv[2])
"""


def dropped_models() -> Iterator[Figure]:
    """Through the library, in a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        tflite, onnx, text = (Path(folder) / f"model.{suffix}" for suffix in ("tflite", "onnx", "mlir"))
        tflite.write_bytes(model_files.tflite(10, 1_250_000))
        onnx.write_bytes(model_files.onnx(10, 1_250_000))
        tosa_ext.save(tosa_ext.load(tflite), text)
        figures = []
        for path, pipeline in (tflite, "circle-to-tosa"), (onnx, "onnx-to-tosa"), (text, "circle-to-tosa"):
            peak = usage_of([sys.executable, "-c", _LOAD_AND_DROP, path, pipeline]).resident_bytes
            figures.append(Figure(f"30 times a 50 MB {path.suffix} file", peak, _MOST_RESIDENT, "MB"))
    yield from figures
    yield worst_of("loading, lowering and dropping a 50 MB model 30 times; 300 MB", figures, at_most=1)


def running_models() -> Iterator[Figure]:
    figures = list(_peaks_of_runs())
    yield from figures
    yield worst_of("a run of a model, in the worst case; its live tensors and 4 MB", figures, at_most=1)


def _peaks_of_runs() -> Iterator[Figure]:
    for lower in False, True:
        for name in models.FLOAT + models.QUANTIZED:
            module, inputs = models.load(name, lower)
            run = partial(tosa_ext.compile(module), *inputs)
            run()
            live, total = _tensor_bytes(entry_function(module))
            model = f"{name} as TOSA" if lower else name
            work = f"{model}, {total / 1e6:.0f} MB of tensors; the live ones + {_SCRATCH / 1e6:.0f} MB"
            yield Figure(work, peak_memory(run), live + _SCRATCH, "MB")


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
