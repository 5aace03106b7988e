"""The `infer-shapes` pass, and the analysis that it shares with the lowerings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import IndexType, IntegerType, ModuleOp, NoneType, TensorType, UnrankedTensorType
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Operation, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from tosa_ext import limits
from tosa_ext.dialects.base import (
    BranchOp,
    ConstantOp,
    LoopOp,
    TensorInfo,
    TensorOp,
    attach,
    dtype_of,
    info_of,
    tensor_type,
)
from tosa_ext.dialects.base.symbolic import FollowsSizes, SymbolicInfo, symbolic, with_entries
from tosa_ext.dialects.context import InForce, in_force
from tosa_ext.dialects.draft import apply_draft, inferred_by_either_version
from tosa_ext.dialects.functions import functions_of
from tosa_ext.errors import Error
from tosa_ext.kernels import Array
from tosa_ext.shapes import Shape, element_count, join, meet, static
from tosa_ext.shapes.symbols import Size


@dataclass(frozen=True)
class InferShapesPass(ModulePass):
    """Refines `?` and `*` in result types, through regions, shape arithmetic and function results."""

    name = "infer-shapes"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for module in [inner for inner in op.walk() if isinstance(inner, ModuleOp)]:
            infer_shapes(module, in_force(ctx))


def infer_shapes(module: ModuleOp, in_force: InForce) -> None:
    analysis = ShapeAnalysis(module, in_force)
    fixed = _values_of_fixed_type(module, analysis)
    for value, info in analysis.known.items():
        refinable = isinstance(value.type, TensorType | UnrankedTensorType) and value not in fixed
        if refinable and info.shape != TensorInfo.of_type(value.type).shape:
            refined = tensor_type(info.shape, info.element)
            if isinstance(value.type, TensorType) and isinstance(refined, TensorType):
                refined = TensorType(info.element, refined.shape, value.type.encoding)
            Rewriter.replace_value_with_new_type(value, refined)
    _fold(module, analysis, in_force)
    apply_draft(module)
    for function in functions_of(module).values():
        if len(function.body.blocks) == 1:
            function.update_function_type()


def _fold(module: ModuleOp, analysis: "ShapeAnalysis", in_force: InForce) -> None:
    """Replace the ops whose results are known by constants, and remove the constants that only they used."""
    folding = (op for op in module.walk() if isinstance(op, TensorOp) and type(op).folded is not TensorOp.folded)
    folds = [(op, op.folded(*map(analysis.info, op.operands))) for op in folding if in_force.keeps_meaning(op)]
    for op, constants in folds:
        if constants is not None:
            makers = dict.fromkeys(value.owner for value in op.operands)
            for constant in constants:
                constant.location = op.location
            Rewriter.replace_op(op, constants)
            for maker in makers:
                if isinstance(maker, ConstantOp) and maker.results[0].first_use is None:
                    Rewriter.erase_op(maker)


class ShapeAnalysis:
    """All that the shape rules can tell of each value in a module, which is left unchanged."""

    def __init__(self, module: ModuleOp, in_force: InForce | None = None) -> None:
        self._in_force = in_force or InForce()
        self.known: dict[SSAValue, TensorInfo] = {}
        self.recursive_results: list[SSAValue] = []
        """Results of calls that were met before their callee's shapes were known."""
        self._functions = functions_of(module)
        self._returned: dict[FuncOp, Sequence[Shape]] = {}
        self._carried: dict[LoopOp, list[Shape]] = {}
        self._callers: list[FuncOp] = []
        for function in self._functions.values():
            self._function(function)

    def info(self, value: SSAValue) -> TensorInfo:
        return self.known.get(value) or info_of(value)

    def _function(self, function: FuncOp) -> Sequence[Shape]:
        if function not in self._returned:
            # A recursive call sees the declared results.
            self._returned[function] = [TensorInfo.of_type(type).shape for type in function.function_type.outputs]
            if len(function.body.blocks) == 1:
                self._callers.append(function)
                limits.NESTING.check(len(self._callers))
                self._learn(function.args, self._shapes(function.args))
                self._returned[function] = self.visit_region(function.body)
                self._callers.pop()
        return self._returned[function]

    def visit_region(self, region: Region) -> list[Shape]:
        """Note what follows for the region's ops, and give the shapes that it ends with."""
        *body, terminator = region.block.ops
        for op in body:
            try:
                self._op(op)
            except Error as error:
                raise attach(error, op) from error.__cause__
        return self._shapes(terminator.operands)

    def _op(self, op: Operation) -> None:
        if isinstance(op, CallOp):
            callee = self._functions[op.callee.root_reference.data]
            if callee in self._callers:
                self.recursive_results += op.results
            self._learn(op.results, self._function(callee))
        elif isinstance(op, BranchOp):
            self._branch(op)
        elif isinstance(op, LoopOp):
            self._loop(op)
        elif isinstance(op, FollowsSizes) and self._in_force.keeps_meaning(op):
            for result, info in zip(op.results, op.follow(self), strict=True):
                self.known[result] = symbolic(info, TensorInfo.of_type(result.type).shape)
        elif isinstance(op, TensorOp):
            for region in op.regions:
                if len(region.blocks) == 1 and region.block.last_op:
                    self.visit_region(region)
            operands = [None if isinstance(value.type, NoneType) else self.info(value) for value in op.operands]
            self._learn(op.results, [info.shape for info in inferred_by_either_version(op, operands)])
            if isinstance(op, ConstantOp):
                self.known[op.results[0]] = info_of(op.results[0])
            elif (entries := self._entries(op, operands)) is not None:
                remaining = iter(entries)
                for result in op.results:
                    info = self.known[result]
                    if (count := element_count(info.shape)) is not None:
                        self.known[result] = with_entries(info, tuple(islice(remaining, count)))

    def _entries(self, op: TensorOp, operands: Sequence[TensorInfo | None]) -> Sequence[Size | None] | None:
        """The known contents of the op's results. For a proposal's op they come from its kernel."""
        by_proposal = any(isinstance(op, each) for each in self._in_force.redefined)
        if by_proposal and all(_is_short_list(self.known[result]) for result in op.results):
            arrays = [None if info is None else known_contents(info) for info in operands]
            if all(array is not None or info is None for array, info in zip(arrays, operands, strict=True)):
                results = self._in_force.evaluate(op, arrays)
                if results is not None:
                    return tuple(entry for array in results for entry in array.ravel().tolist())
        # A built-in rule does not hold for an op that a proposal has given another kernel or a further attribute.
        inherited = type(op).infer_entries.__module__.startswith("tosa_ext.")
        return None if inherited and not self._in_force.keeps_meaning(op) else op.infer_entries(*operands)

    def _branch(self, op: BranchOp) -> None:
        inputs = op.operands[1:]
        for region in op.regions:
            self._learn(region.block.args, self._shapes(inputs))
            for argument, given in zip(region.block.args, map(self.info, inputs), strict=True):
                self.known[argument] = replace(self.known[argument], value=given.value, entries=given.entries)
        self._learn(op.results, list(map(join, *map(self.visit_region, op.regions))))

    def _loop(self, op: LoopOp) -> None:
        """Widen the carried shapes until the body keeps them; most loops need one round."""
        condition, body = op.regions
        carried = self._shapes(op.operands)
        # Shapes only widen, so start from this loop's last answer. Starting anew would be exponential in the nesting.
        carried = list(map(join, carried, self._carried.get(op, carried)))
        while True:
            self._learn(body.block.args, carried)
            widened = list(map(join, carried, self.visit_region(body)))
            if widened == carried:
                break
            carried = widened
        self._carried[op] = carried
        self._learn(condition.block.args, carried)
        self.visit_region(condition)
        self._learn(op.results, carried)

    def _shapes(self, values: Sequence[SSAValue]) -> list[Shape]:
        return [self.info(value).shape for value in values]

    def _learn(self, values: Sequence[SSAValue], shapes: Sequence[Shape]) -> None:
        for value, shape in zip(values, shapes, strict=True):
            declared = TensorInfo.of_type(value.type)
            met = meet(declared.shape, shape, "the declared and inferred shapes")
            self.known[value] = SymbolicInfo.of(declared.element, met)


def _is_short_list(info: TensorInfo) -> bool:
    count = element_count(info.shape)
    return isinstance(info.element, IntegerType | IndexType) and count is not None and count <= 2 * limits.RANK.value


def known_contents(info: TensorInfo) -> Array | None:
    """The values of a constant, of an empty tensor, or of integers that shape arithmetic has found."""
    if info.value is not None or (shape := static(info.shape)) is None:
        return info.value
    entries = () if 0 in shape else info.ints()
    return None if entries is None else np.array(entries, dtype_of(info.element)).reshape(shape)


def _values_of_fixed_type(module: ModuleOp, analysis: ShapeAnalysis) -> set[SSAValue]:
    """Values that keep their declared type, since an op without a shape rule, such as a call, needs exactly it."""
    functions = functions_of(module)
    fixed = list(analysis.recursive_results)
    tied: dict[SSAValue, list[SSAValue]] = defaultdict(list)
    for op in module.walk():
        if not isinstance(op, TensorOp | ReturnOp):
            fixed += op.operands
        if isinstance(op, CallOp) and (callee := functions.get(op.callee.root_reference.data)):
            # A call's results have the very types that the callee returns, so they change together or not at all.
            fixed += [result for result in op.results if result not in analysis.known]
            ends = callee.get_return_op()
            for result, returned in zip(op.results, ends.operands if ends else (), strict=False):
                tied[result].append(returned)
                tied[returned].append(result)
    closed: set[SSAValue] = set()
    while fixed:
        if (value := fixed.pop()) not in closed:
            closed.add(value)
            fixed += tied[value]
    return closed
