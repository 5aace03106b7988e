"""Gathering the facts about a module."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Operation

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import ConstantOp, DenseAttr, op_error
from tosa_ext.dialects.base.literals import width_of
from tosa_ext.dialects.base.locations import op_name
from tosa_ext.dialects.functions import public_functions, refuse_nested_modules
from tosa_ext.errors import Cause, Error, by_cause
from tosa_ext.transforms.tosa_needs import needed_features
from tosa_ext.workbench import Workbench

_LOWERINGS = {
    "onnx": "onnx-to-tosa,lower-resize-modes",
    "circle": "circle-to-tosa,lower-resize-modes",
    "tosa_ext": "lower-resize-modes",
}
"""The first dialect here that a module uses decides its way to TOSA."""


@dataclass(frozen=True)
class Survey:
    functions: Sequence[FuncOp]
    """The public functions."""
    ops: Mapping[str, int]
    weight_bytes: int
    lowering: str
    """The pipeline that makes the module TOSA; empty if it needs none."""
    features: tuple[Sequence[str], Sequence[str]] | None
    """The profiles and the extensions that it needs as TOSA; None if it does not lower."""
    against_running: Sequence[Cause]
    against_lowering: Sequence[Cause]
    against_validity: Sequence[Cause]


def survey(workbench: Workbench, module: ModuleOp) -> Survey:
    refuse_nested_modules(module)
    ops = [op for op in module.walk() if not isinstance(op, ModuleOp | FuncOp | ReturnOp)]
    counts = Counter(map(op_name, ops))
    dialects = {name.partition(".")[0] for name in counts}
    lowering = next((pipeline for dialect, pipeline in _LOWERINGS.items() if dialect in dialects), "")
    lowered = module.clone()
    unlowered = _faults(workbench, lowered, lowering) if lowering else ()
    return Survey(
        public_functions(module),
        dict(sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))),
        sum(-(-dense.type.element_count() * width_of(dense.type.element_type) // 8) for _, dense in _weights(ops)),
        lowering,
        None if unlowered else needed_features(lowered, workbench.in_force),
        by_cause(dict.fromkeys(_against_running(workbench, module, ops))),
        by_cause(unlowered),
        [] if unlowered else by_cause(_faults(workbench, lowered, "tosa-validate")),
    )


def _weights(ops: Sequence[Operation]) -> Iterator[tuple[Operation, DenseAttr]]:
    for op in ops:
        if isinstance(op, ConstantOp) and not isinstance(op, tosa.ConstShapeOp):
            yield op, op.dense()
        elif isinstance(op, tosa.VariableOp) and op.initial_value is not None:
            yield op, op.initial_value


def _against_running(workbench: Workbench, module: ModuleOp, ops: Sequence[Operation]) -> Iterator[Error]:
    executor = workbench.executor(module)
    if not public_functions(module):
        yield Error("the module has no public function")
    for function in public_functions(module):
        try:
            executor.require_runnable(function)
        except Error as error:
            yield from error.each()
    for op, dense in _weights(ops):
        if dense.is_elided:
            yield op_error(op, "needs data that the file leaves out (it is elided)")


def _faults(workbench: Workbench, module: ModuleOp, pipeline: str) -> Sequence[Error]:
    """Apply the passes, and return their errors."""
    try:
        workbench.apply(module, workbench.passes(pipeline))
    except Error as error:
        return error.each()
    return ()
