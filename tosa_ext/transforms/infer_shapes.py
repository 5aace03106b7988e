"""`infer-shapes`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, NoneType, TensorType, UnrankedTensorType
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Operation, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from tosa_ext import limits
from tosa_ext.dialects.base import BranchOp, ConstantOp, LoopOp, TensorInfo, TensorOp, attach, info_of, tensor_type
from tosa_ext.dialects.functions import functions_of
from tosa_ext.errors import Error
from tosa_ext.shapes import Shape, join, meet


@dataclass(frozen=True)
class InferShapesPass(ModulePass):
    """Refines `?` and `*` in result types, through regions, shape arithmetic and function results."""

    name = "infer-shapes"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for module in [inner for inner in op.walk() if isinstance(inner, ModuleOp)]:
            infer_shapes(module)


def infer_shapes(module: ModuleOp) -> None:
    analysis = ShapeAnalysis(module)
    fixed = _values_of_fixed_type(module)
    for value, info in analysis.known.items():
        refinable = isinstance(value.type, TensorType | UnrankedTensorType) and value not in fixed
        if refinable and info.shape != TensorInfo.of_type(value.type).shape:
            refined = tensor_type(info.shape, info.element)
            if isinstance(value.type, TensorType) and isinstance(refined, TensorType):
                refined = TensorType(info.element, refined.shape, value.type.encoding)
            Rewriter.replace_value_with_new_type(value, refined)
    for function in functions_of(module).values():
        if len(function.body.blocks) == 1:
            function.update_function_type()


class ShapeAnalysis:
    """All that the shape rules can tell of each value in a module, which is left unchanged."""

    def __init__(self, module: ModuleOp) -> None:
        self.known: dict[SSAValue, TensorInfo] = {}
        self._functions = functions_of(module)
        self._returned: dict[FuncOp, Sequence[Shape]] = {}
        self._call_depth = 0
        for function in self._functions.values():
            self._function(function)

    def info(self, value: SSAValue) -> TensorInfo:
        return self.known.get(value) or info_of(value)

    def _function(self, function: FuncOp) -> Sequence[Shape]:
        if function not in self._returned:
            # A recursive call sees the declared results.
            self._returned[function] = [TensorInfo.of_type(type).shape for type in function.function_type.outputs]
            if len(function.body.blocks) == 1:
                self._call_depth += 1
                limits.NESTING.check(self._call_depth)
                self._returned[function] = self._region(function.body, [None] * len(function.args))
                self._call_depth -= 1
        return self._returned[function]

    def _region(self, region: Region, arguments: Sequence[Shape]) -> list[Shape]:
        """The shapes that the region ends with, given those that it starts with."""
        self._learn(region.block.args, arguments)
        *body, terminator = region.block.ops
        for op in body:
            try:
                self._op(op)
            except Error as error:
                raise attach(error, op) from error.__cause__
        return self._shapes(terminator.operands)

    def _op(self, op: Operation) -> None:
        if isinstance(op, CallOp):
            self._learn(op.results, self._function(self._functions[op.callee.root_reference.data]))
        elif isinstance(op, BranchOp):
            then, otherwise = (self._region(region, self._shapes(op.operands[1:])) for region in op.regions)
            self._learn(op.results, list(map(join, then, otherwise)))
        elif isinstance(op, LoopOp):
            self._loop(op)
        elif isinstance(op, TensorOp):
            operands = [None if isinstance(value.type, NoneType) else self.info(value) for value in op.operands]
            self._learn(op.results, [info.shape for info in op.inferred(operands)])
            if isinstance(op, ConstantOp):
                self.known[op.results[0]] = info_of(op.results[0])
            elif (entries := op.infer_entries(*operands)) is not None:
                self.known[op.results[0]] = replace(self.known[op.results[0]], entries=entries)

    def _loop(self, op: LoopOp) -> None:
        """Widen the carried shapes until the body keeps them; most loops need one round."""
        condition, body = op.regions
        carried = self._shapes(op.operands)
        while (widened := list(map(join, carried, self._region(body, carried)))) != carried:
            carried = widened
        self._region(condition, carried)
        self._learn(op.results, carried)

    def _shapes(self, values: Sequence[SSAValue]) -> list[Shape]:
        return [self.info(value).shape for value in values]

    def _learn(self, values: Sequence[SSAValue], shapes: Sequence[Shape]) -> None:
        for value, shape in zip(values, shapes, strict=True):
            declared = TensorInfo.of_type(value.type)
            self.known[value] = declared.with_shape(meet(declared.shape, shape, "the declared and inferred shapes"))


def _values_of_fixed_type(module: ModuleOp) -> set[SSAValue]:
    """Values that keep their declared type, since an op without a shape rule, such as a call, needs exactly it."""
    functions = functions_of(module)
    fixed: list[SSAValue] = []
    tied: dict[SSAValue, list[SSAValue]] = defaultdict(list)
    for op in module.walk():
        if not isinstance(op, TensorOp | ReturnOp):
            fixed += op.operands
        if isinstance(op, CallOp) and (callee := functions.get(op.callee.root_reference.data)):
            # A call's results have the very types that the callee returns, so they change together or not at all.
            ends = callee.get_return_op()
            for result, returned in zip(op.results, ends.operands if ends else (), strict=False):
                tied[result].append(returned)
                tied[returned].append(result)
            if callee.is_ancestor(op):
                fixed += op.results
    closed: set[SSAValue] = set()
    while fixed:
        if (value := fixed.pop()) not in closed:
            closed.add(value)
            fixed += tied[value]
    return closed
