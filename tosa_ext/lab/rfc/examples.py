"""Running a proposal's examples, and making each a test in the layout of Arm's."""

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp

from tosa_ext import formats
from tosa_ext.dialects.base import TensorInfo, dtype_of
from tosa_ext.dialects.functions import NAME_KEY, entry_function, input_names
from tosa_ext.errors import Error, require
from tosa_ext.interpreter.inputs import random_array
from tosa_ext.kernels import Array
from tosa_ext.lab.pinned_inputs import pinned_inputs
from tosa_ext.transforms.input_shapes import fix_input_shapes
from tosa_ext.workbench import Workbench

_SIZES_FOR_UNKNOWN = (2, 1, 5, 8)
_GRAPH = "test.tosa"


@dataclass(frozen=True)
class RunExample:
    function: FuncOp
    inputs: Sequence[Array]
    results: Sequence[Array]
    """They are computed by the proposal's kernels, and not by the lowering."""

    @property
    def name(self) -> str:
        return self.function.sym_name.data


def run_example(workbench: Workbench, module: ModuleOp, function: FuncOp) -> RunExample:
    """Run the function on its pinned inputs, or else on the first seeded ones for which it is defined."""
    *earlier, last = _candidates(function)
    for inputs in earlier:
        with suppress(Error):
            return RunExample(function, inputs, workbench.executor(module).run(function, inputs))
    return RunExample(function, last, workbench.executor(module).run(function, last))


def _candidates(function: FuncOp) -> Iterator[Sequence[Array]]:
    if (pinned := pinned_inputs(function)) is not None:
        yield pinned
        return
    infos = [TensorInfo.of_type(argument.type) for argument in function.args]
    for unknown in _SIZES_FOR_UNKNOWN:
        shapes = [tuple(unknown if size is None else size for size in info.dims(info.rank or 0)) for info in infos]
        generator = np.random.default_rng(0)
        inputs = [random_array(generator, shape, info.element) for shape, info in zip(shapes, infos, strict=True)]
        yield inputs
        # An integer may be an index, a shift or a divisor.
        for low, count in (1, 7), (0, 2), (0, 1):
            yield [np.asarray(x % count + low, x.dtype) if x.dtype.kind in "iu" else x for x in inputs]


def vector_files(workbench: Workbench, lowered: ModuleOp, example: RunExample) -> dict[str, bytes]:
    """The calls in `lowered` must be inlined. It raises `Error` if the example's function is not legal TOSA."""
    graph = workbench.encoded(_alone(workbench, lowered, example), _GRAPH)
    written = entry_function(workbench.read(formats.recognized(_GRAPH, graph)))
    signature = written.function_type
    inputs = {f"input_{i}.npy": pair for i, pair in enumerate(zip(example.inputs, signature.inputs, strict=True))}
    results = {f"expected_{i}.npy": pair for i, pair in enumerate(zip(example.results, signature.outputs, strict=True))}
    description = {
        "tosa_file": _GRAPH,
        "ifm_name": input_names(written),
        "ifm_file": list(inputs),
        "ofm_name": [
            name.data for each in written.res_attrs or () if isinstance(name := each.data[NAME_KEY], StringAttr)
        ],
        "ofm_file": [f"output_{index}.npy" for index in range(len(results))],
        "expected_result_file": list(results),
        "expected_return_code": 0,
        "expected_failure": False,
    }
    arrays = {
        name: _npy(array.astype(dtype_of(TensorInfo.of_type(type).element)))
        for name, (array, type) in (inputs | results).items()
    }
    return {"desc.json": json.dumps(description, indent=2).encode() + b"\n", _GRAPH: graph, **arrays}


def _alone(workbench: Workbench, module: ModuleOp, example: RunExample) -> ModuleOp:
    """A module of the example's function, with the shapes of its inputs, and of the variables."""
    ops = [op for op in module.ops if not isinstance(op, FuncOp) or op.sym_name.data == example.name]
    require(any(isinstance(op, FuncOp) for op in ops), "the lowering drops the function")
    result = ModuleOp([op.clone() for op in ops], module.attributes)
    fix_input_shapes(result, {index: x.shape for index, x in enumerate(example.inputs)}, workbench.in_force)
    return result


def _npy(array: Array) -> bytes:
    """Arm's tools hold f8E5M2 as unsigned bytes, and the other types that numpy lacks as raw ones."""
    if array.dtype.isbuiltin != 1:
        array = array.view("u1" if array.dtype.name == "float8_e5m2" else f"V{array.itemsize}")
    np.save(stream := io.BytesIO(), np.asarray(array, order="C"))
    return stream.getvalue()
