"""Lowering a module op by op into new functions, which replace the old ones only if every op could be lowered."""

from collections.abc import Hashable, Sequence

import numpy as np
from xdsl.dialects.builtin import ModuleOp, NoneType, StringAttr, UnrealizedConversionCastOp
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import is_side_effect_free

from tosa_ext import limits
from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import TENSOR, TensorInfo, info_of, op_error, tensor_type
from tosa_ext.dialects.context import InForce
from tosa_ext.dialects.functions import entry_function, functions_of
from tosa_ext.dialects.tensor_names import pass_on_names
from tosa_ext.errors import Error, ErrorList, quoted, require
from tosa_ext.mistakes import Mistake
from tosa_ext.transforms.conversion.failures import Failures
from tosa_ext.transforms.conversion.lowering import Lowered, Lowering
from tosa_ext.transforms.conversion.patterns import PatternSet
from tosa_ext.transforms.conversion.results import as_list, check_results, refined
from tosa_ext.transforms.conversion.rules import Conversion
from tosa_ext.transforms.conversion.values import Operand, SourceTensor
from tosa_ext.transforms.conversion.variables import access_variables_once, declaration
from tosa_ext.transforms.dce import erase_dead_ops
from tosa_ext.transforms.infer_shapes import ShapeAnalysis


def convert_module(
    module: ModuleOp, conversion: Conversion, in_force: InForce, pass_name: str, entry: str | None = None
) -> None:
    """Lower every function, or only `entry` and what it calls; or list all that can't be, and change nothing."""
    for op in module.ops:
        if not isinstance(op, FuncOp) and any(isinstance(inner, conversion.source_op) for inner in op.walk()):
            reason = f"{conversion.source_name} ops must be in a function of the outermost module"
            raise op_error(op, f"cannot be lowered: {reason}")
    functions = functions_of(module)
    converter = _ModuleConverter(module, conversion, in_force, PatternSet(in_force.conversions.get(pass_name, {})))
    for function in functions.values() if entry is None else [entry_function(module, entry)]:
        converter.function(function)
    if errors := converter.failures.errors(filter(None, converter.functions.values())):
        raise ErrorList(errors)
    for function in functions.values():
        if (lowered := converter.functions.get(function)) is None:
            module.body.block.erase_op(function)
        elif lowered is not function:
            Rewriter.replace_op(function, lowered)
    Rewriter.insert_op(list(converter.variables.values()), InsertPoint.at_start(module.body.block))


class _ModuleConverter:
    def __init__(self, module: ModuleOp, conversion: Conversion, in_force: InForce, from_proposals: PatternSet) -> None:
        self.functions: dict[FuncOp, FuncOp | None] = {}
        """The new function for each old one, or None while it is being lowered."""
        self.variables: dict[Hashable, tosa.VariableOp] = {}
        """The variables that patterns have declared."""
        self._symbols = {op.get_attr_or_prop("sym_name") for op in module.ops}
        self._conversion, self.types, self._edges = conversion, conversion.types, conversion.edges
        self._from_proposals, self._in_force = from_proposals, in_force
        self._functions_by_name = functions_of(module)
        self._analysis = ShapeAnalysis(module, in_force)
        self.failures = Failures(module)
        self._depth = 0
        self.arguments: Sequence[Operand] = ()
        self._operands: dict[SSAValue, Operand] = {}
        self._unchanged: set[SSAValue] = set()
        """The values whose types are known to suit an op that is copied and not lowered."""

    def operand(self, value: SSAValue) -> Operand:
        return self._operands[value]

    def is_built_in(self, op: Operation) -> bool:
        return self._in_force.keeps_meaning(op) and not self._from_proposals.covers(op)

    def variable(self, key: Hashable, name: str, held: TensorInfo) -> tosa.VariableOp:
        if key not in self.variables:
            while StringAttr(name) in self._symbols:
                name += f"_{len(self.variables)}"
            self._symbols.add(StringAttr(name))
            self.variables[key] = declaration(name, held)
        return self.variables[key]

    def inline(
        self, build: Lowering, region: Region, arguments: Sequence[Operand | None], body_of: Operation | None = None
    ) -> list[Operand]:
        for value, operand in zip(region.block.args, arguments, strict=True):
            if operand is not None:
                self._operands[value], self._analysis.known[value] = operand, operand.info
        if arguments:
            self._analysis.visit_region(region)
        *body, last = region.block.ops
        with self.failures.blamed_on(body_of):
            for op in body:
                self._lower_op(op, self._builder(build.builder.insertion_point.block, op))
        return [self._operands[value] for value in last.operands]

    def _builder(self, block: Block, op: Operation) -> Lowering:
        build = self._conversion.builder.at_end(block, op.location, self._in_force.evaluate)
        build.source = self
        build.region = lambda region: Region(self._lower_block(region.block, at_edge=False))
        return build

    def function(self, function: FuncOp) -> FuncOp:
        if function not in self.functions and len(function.body.blocks) != 1:
            if not function.is_declaration:
                self.failures.add(function, "it has more than one block")
            self.functions[function] = function
        elif function not in self.functions:
            limits.NESTING.check(self._depth + 1)
            self.functions[function] = None
            self._depth += 1
            callers_arguments = self.arguments
            self.functions[function] = self._lower_function(function)
            self.arguments = callers_arguments
            self._depth -= 1
        lowered = self.functions[function]
        if lowered is None:
            raise Error(f"{quoted(function.sym_name.data)} calls itself")
        return lowered

    def _lower_function(self, function: FuncOp) -> FuncOp:
        lowered = function.clone_without_regions()
        lowered.location = function.location
        lowered.body.add_block(self._lower_block(function.body.block, at_edge=True))
        if self.variables:
            access_variables_once(lowered, {each.sym_name: each for each in self.variables.values()})
        erase_dead_ops(lowered)
        self._edges.finish(lowered)
        lowered.update_function_type()
        return lowered

    def _lower_block(self, block: Block, at_edge: bool) -> Block:
        """`at_edge` is true for a function's body, whose arguments and results go through the edge rules."""
        *body, last = block.ops
        owner = block.parent_op() or last
        new = Block(arg_types=[self._new_type(argument) for argument in block.args])
        build = self._builder(new, owner)
        for argument, value in zip(block.args, new.args, strict=True):
            value.name_hint = argument.name_hint
            self._operands[argument] = operand = Operand(self._analysis.info(argument), self.types, build, value)
            try:
                if at_edge:
                    self._edges.check_argument(argument, operand)
                    operand.emitted = self._edges.inward(build, operand, value)
            except Error as error:
                self.failures.add(owner, f"input {argument.index}: {error.message}")
        if at_edge:
            self.arguments = list(map(self.operand, block.args))
        for op in body:
            self._lower_op(op, self._builder(new, op))
        build = self._builder(new, last)
        results: list[SSAValue] = []
        earlier: set[SSAValue] = set()
        for index, returned in enumerate(last.operands):
            operand = self._operands[returned]
            try:
                result = self._edges.outward(build, operand, operand.value) if at_edge else operand.value
                results.append(self._edges.result(build, result, earlier))
                earlier.add(result)
            except Error as error:
                self.failures.add(owner, f"result {index}: {error.message}")
                results += self._stand_in(build, [], [returned]).results
        end = ReturnOp if at_edge else self._conversion.region_end
        build.insert(end.create(operands=results))
        return new

    def _lower_op(self, op: Operation, build: Lowering) -> None:
        operands = [None if isinstance(value.type, NoneType) else self._operands[value] for value in op.operands]
        build.results = [self._tensor(result) for result in op.results]
        before = build.last_op
        try:
            lowered = self._apply_pattern(op, build, operands)
        except Mistake:
            raise
        except Error as error:
            stand_in = self._stand_in(build, [x.emitted for x in operands if x and x.emitted], op.results)
            self.failures.add(op, error.message, stand_in if is_side_effect_free(op) else None)
            lowered = stand_in.results
        # Refining replaces a value, so one that holds two results is refined once.
        infos = {held: x.info for x, held in zip(build.results, lowered, strict=True) if isinstance(held, SSAValue)}
        try:
            final = {held: refined(held, info, build, before) for held, info in infos.items()}
        except Error as error:
            raise op_error(op, f"cannot be lowered: {error.message}") from None
        values = [final[held] if isinstance(held, SSAValue) else None for held in lowered]
        pass_on_names(op, values)
        for result, tensor, held, value in zip(op.results, build.results, lowered, values, strict=True):
            info = TensorInfo(held.shape, tensor.info.element, held) if isinstance(held, np.ndarray) else tensor.info
            self._operands[result] = Operand(info, self.types, build, value)

    def _apply_pattern(self, op: Operation, build: Lowering, operands: Sequence[Operand | None]) -> Sequence[Lowered]:
        before = build.last_op
        for patterns in (self._from_proposals, *self._conversion.patterns):
            build.is_trusted = patterns is not self._from_proposals
            if (pattern := patterns.find(op)) and (returned := pattern(op, build, *operands)) is not None:
                if not build.is_trusted:
                    check_results(as_list(returned), build, before, self._operands)
                return as_list(returned)
        if isinstance(op, self._conversion.source_op):
            raise Error("there is no pattern for it; a proposal can add one with @proposal.conversion")
        if (
            isinstance(op, CallOp)
            and not (callee := self._functions_by_name[op.callee.root_reference.data]).is_declaration
        ):
            return self._lower_call(build, self.function(callee), [self._operands[value] for value in op.operands])
        return self._copy(op, build)

    def _lower_call(self, build: Lowering, callee: FuncOp, operands: Sequence[Operand]) -> list[SSAValue]:
        inputs = [self._edges.outward(build, operand, operand.value) for operand in operands]
        # A call needs the very types that the callee declares, and inference may have refined these.
        inputs = [
            value if value.type == type else build.emit(tosa.IdentityOp, value, result_types=[type])
            for value, type in zip(inputs, callee.function_type.inputs, strict=True)
        ]
        call = build.insert(CallOp(callee.sym_name.data, inputs, callee.function_type.outputs.data))
        return [self._edges.inward(build, *pair) for pair in zip(build.results, call.results, strict=True)]

    def _copy(self, op: Operation, build: Lowering) -> Sequence[SSAValue]:
        """An op of another dialect stays as it is, provided that its types do."""
        name, nested = self._conversion.source_name, list(op.walk())
        require(not any(map(self._is_converted, nested[1:])), f"it holds {name} ops in a region")
        used = [value for inner in nested for value in inner.operands if value in self._operands]
        for value in (*used, *op.results):
            if value not in self._unchanged:
                neighbours = value.owner, *(use.operation for use in value.uses)
                if any(isinstance(x, Block | CallOp | ReturnOp) or self._is_converted(x) for x in neighbours):
                    element = info_of(value).element
                    if self.types.element(element) != element:
                        raise Error(f"it is no {name} op, and its type {value.type} must change")
                self._unchanged.add(value)
        return build.insert(op.clone({value: self._operands[value].value for value in used})).results

    def _is_converted(self, op: Operation) -> bool:
        return isinstance(op, self._conversion.source_op) or self._from_proposals.covers(op)

    def _tensor(self, value: SSAValue) -> SourceTensor:
        return SourceTensor(self._analysis.info(value), self.types)

    def _new_type(self, value: SSAValue) -> Attribute:
        """The value's new type. One that cannot be converted stays, and the ops that use the value report it."""
        tensor = self._tensor(value)
        try:
            return tensor_type(tensor.info.shape, tensor.element) if TENSOR.verifies(value.type) else value.type
        except Error:
            return value.type

    def _stand_in(self, build: Lowering, inputs: Sequence[SSAValue], failed: Sequence[SSAValue]) -> Operation:
        """An op whose results replace values that could not be lowered, so that later errors are found too."""
        types = [self._new_type(value) for value in failed]
        return build.insert(UnrealizedConversionCastOp.create(operands=inputs, result_types=types))
