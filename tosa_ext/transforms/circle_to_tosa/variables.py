"""Resource variables and variable tensors become TOSA's variables, and `call_once` becomes their initial values.

A TOSA variable holds i8, f16 or f32. Wider integers are held as their bytes, in rows with the lowest byte first.
"""

from collections.abc import Iterator

import numpy as np
from xdsl.dialects.builtin import NoneType, bf16, f32, i1, i8, i32
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, Region, SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.base import DenseAttr, TensorInfo, dtype_of
from tosa_ext.dialects.equivalence import same_program
from tosa_ext.errors import Error, quoted
from tosa_ext.kernels import Array
from tosa_ext.shapes import compatible, element_count
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet, SourceTensor
from tosa_ext.transforms.conversion.variables import read_of, write_of
from tosa_ext.transforms.to_tosa.fixed_point import shifted
from tosa_ext.transforms.to_tosa.reductions import along_rows
from tosa_ext.transforms.to_tosa.types import with_offset, without_offset

PATTERNS = PatternSet()


def _is_held_as_bytes(tensor: SourceTensor) -> bool:
    return tensor.dtype.kind == "i" and tensor.dtype.itemsize > 1


def _held(tensor: SourceTensor) -> TensorInfo:
    if _is_held_as_bytes(tensor):
        return TensorInfo((element_count(tensor.dims), tensor.dtype.itemsize), i8)
    return TensorInfo(tensor.dims, i8 if tensor.element == i1 else f32 if tensor.element == bf16 else tensor.element)


def _variable(build: Lowering, op: circle.CircleVariableOp, tensor: SourceTensor) -> tosa.VariableOp:
    key, held = op.variable(), _held(tensor)
    variable = build.source.variable(key, key.sym_name or "variable", held)
    if variable.type != held.element or not compatible(variable.info().shape, held.shape):
        raise Error(f"{quoted(key.sym_name)} changes its type or its shape, which a TOSA variable cannot")
    return variable


def _initialize(variable: tosa.VariableOp, tensor: SourceTensor, values: Array) -> None:
    if _is_held_as_bytes(tensor):
        values = np.ascontiguousarray(tensor.lowered(values)).reshape(-1, 1).view(np.int8)
    variable.properties["initial_value"] = DenseAttr.of(values.astype(dtype_of(variable.type), copy=False))


def _byte_shifts(build: Lowering, tensor: SourceTensor) -> SSAValue:
    return build.const(8 * np.arange(tensor.dtype.itemsize, dtype=np.int32)[None])


@PATTERNS.add(circle.VarHandleOp)
def _var_handle(op: circle.VarHandleOp, build: Lowering) -> Array:
    """A placeholder, which stays only where a handle is passed to a branch or a loop."""
    return np.zeros(build.result.sizes(), np.int32)


@PATTERNS.add(circle.ReadVariableOp, circle.ReadVariableTensorOp)
def _read_variable(op: circle.ReadsVariableOp, build: Lowering, *handle: Operand) -> SSAValue | Array:
    if isinstance(op, circle.ReadVariableTensorOp) and op.is_always_initial():
        return op.initial_value()
    result = build.result
    variable = _variable(build, op, result)
    if isinstance(op, circle.ReadVariableTensorOp):
        _initialize(variable, result, op.initial_value())
    value: SSAValue = build.insert(read_of(variable)).output1
    if _is_held_as_bytes(result):
        unsigned = build.elementwise(tosa.BitwiseAndOp, build.cast(value, i32), 255)
        parts = build.elementwise(tosa.LogicalLeftShiftOp, unsigned, _byte_shifts(build, result))
        value = build.reshape(along_rows(build, tosa.ReduceSumOp, parts), result.dims)
    return with_offset(build, result, build.cast(value, result.element))


@PATTERNS.add(circle.AssignVariableOp, circle.WriteVariableTensorOp)
def _write_variable(op: circle.WritesVariableOp, build: Lowering, *operands: Operand) -> list[SSAValue]:
    x = operands[-1]
    variable, value = _variable(build, op, x), without_offset(build, x, x.value)
    if _is_held_as_bytes(x):
        column = build.cast(build.reshape(value, (element_count(x.dims), 1)), i32)
        value = shifted(build, column, _byte_shifts(build, x))
    build.insert(write_of(variable, build.cast(value, variable.type)))
    return []


@PATTERNS.add(circle.CallOnceOp)
def _call_once(op: circle.CallOnceOp, build: Lowering) -> list[SSAValue]:
    assigned = _assigned_constants(op, build)
    if assigned is not None and _runs_first(op, {assign.variable() for assign in assigned}):
        for assign, values in assigned.items():
            info = TensorInfo(values.shape, circle.element_type(assign.value))
            tensor = SourceTensor(info, build.source.types)
            _initialize(_variable(build, assign, tensor), tensor, values)
        return []
    is_pending = build.source.variable(
        (op.name, "pending", op.subgraph), f"{op.subgraph}_pending", TensorInfo((1,), i8)
    )
    is_pending.properties["initial_value"] = DenseAttr.of(np.ones(1, np.int8))
    condition = build.cast(build.insert(read_of(is_pending)).output1, i1)
    regions = [build.region(op.body), Region(Block([tosa.YieldOp.create()]))]
    build.insert(tosa.IfOp.make(condition, result_types=[], regions=regions))
    build.insert(write_of(is_pending, build.const(np.zeros(1, np.int8))))
    return []


def _assigned_constants(op: circle.CallOnceOp, build: Lowering) -> dict[circle.AssignVariableOp, Array] | None:
    """What each assignment in the region stores; None unless that is all that the region does."""
    known: dict[SSAValue, Array] = {}
    assigned = {}
    for inner in list(op.body.ops)[:-1]:
        if any(value not in known and not isinstance(value.type, NoneType) for value in inner.operands):
            return None
        if isinstance(inner, circle.AssignVariableOp) and build.source.is_built_in(inner):
            assigned[inner] = known[inner.value]
        elif not isinstance(inner, circle.NoValueOp):
            if (results := build.evaluate_on(inner, [known.get(value) for value in inner.operands])) is None:
                return None
            known.update(zip(inner.results, results, strict=True))
    return assigned


def _runs_first(op: circle.CallOnceOp, variables: set[circle.ModelVariable]) -> bool:
    """Whether the region has run, in whichever function, before anything else writes to these variables."""

    def is_twin(other: Operation) -> bool:
        return isinstance(other, circle.CallOnceOp) and other.subgraph == op.subgraph

    def earlier_ops(function: FuncOp) -> Iterator[Operation]:
        for outer in (each for block in function.body.blocks for each in block.ops):
            if is_twin(outer):
                return
            yield from outer.walk()

    everything = list(op.get_toplevel_object().walk())
    early = (inner for function in everything if isinstance(function, FuncOp) for inner in earlier_ops(function))
    overwrites = any(isinstance(each, circle.AssignVariableOp) and each.variable() in variables for each in early)
    return not overwrites and all(other is op or same_program(other, op) for other in filter(is_twin, everything))
