"""The walk that builds TOSA functions beside the Circle ones, and swaps them in only if every op was lowered."""

from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp, NoneType, UnrealizedConversionCastOp
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue
from xdsl.rewriter import Rewriter
from xdsl.transforms.dead_code_elimination import is_trivially_dead

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.base import TENSOR, TensorInfo, info_of, op_error, tensor_type
from tosa_ext.dialects.functions import entry_function, functions_of
from tosa_ext.errors import Error, ErrorList, quoted, require
from tosa_ext.shapes import meet
from tosa_ext.transforms.circle_to_tosa.control_flow import isolate
from tosa_ext.transforms.circle_to_tosa.edges import check_argument, check_narrowing, flipped
from tosa_ext.transforms.circle_to_tosa.folding import folded
from tosa_ext.transforms.circle_to_tosa.lowering import PATTERNS, Lowered, Lowering
from tosa_ext.transforms.circle_to_tosa.operands import Operand, Tensor
from tosa_ext.transforms.infer_shapes import ShapeAnalysis

_CONVERTED = (circle.CircleOp, CallOp, ReturnOp, Block)
"""What makes or takes values whose types the pass converts."""


def convert_module(module: ModuleOp, entry: str | None) -> None:
    for op in module.ops:
        if not isinstance(op, FuncOp) and any(isinstance(inner, circle.CircleOp) for inner in op.walk()):
            raise op_error(op, "cannot be lowered: Circle ops must be in a function of the outermost module")
    functions, conversion = functions_of(module), _Conversion(module)
    for function in functions.values() if entry is None else [entry_function(module, entry)]:
        conversion.function(function)
    if errors := conversion.errors():
        raise ErrorList(errors)
    for function in functions.values():
        if (lowered := conversion.functions.get(function)) is None:
            module.body.block.erase_op(function)
        elif lowered is not function:
            Rewriter.replace_op(function, lowered)


class _Conversion:
    def __init__(self, module: ModuleOp) -> None:
        self.functions: dict[FuncOp, FuncOp | None] = {}
        """None while the function is being lowered."""
        self._named = functions_of(module)
        self._analysis = ShapeAnalysis(module)
        self._operands: dict[SSAValue, Operand] = {}
        self._unchanged: set[SSAValue] = set()
        """The values that have been found fit for an op that stays as it is."""
        self._failures: list[tuple[Error, Operation | None]] = []
        """Each with the stand-in for the op's results, if the failure is harmless unless they are used."""

    def errors(self) -> list[Error]:
        alive = {op for function in self.functions.values() if function for op in function.walk()}
        return [error for error, stand_in in self._failures if stand_in is None or stand_in in alive]

    def function(self, function: FuncOp) -> FuncOp:
        if function.is_declaration:
            self.functions[function] = function
        elif function not in self.functions:
            if len(function.body.blocks) > 1:
                raise op_error(function, "cannot be lowered: it has more than one block")
            self.functions[function] = None
            self.functions[function] = self._lower_function(function)
        lowered = self.functions[function]
        if lowered is None:
            raise Error(f"{quoted(function.sym_name.data)} calls itself")
        return lowered

    def _lower_function(self, function: FuncOp) -> FuncOp:
        lowered = function.clone_without_regions()
        lowered.location = function.location
        lowered.body.add_block(self._block(function.body.block, ReturnOp))
        for op in list(lowered.body.walk(reverse=True)):
            if op.parent is not None and is_trivially_dead(op):
                op.parent.erase_op(op)
        for op in lowered.body.walk(region_first=True):
            if isinstance(op, tosa.IfOp):
                isolate(op)
        lowered.update_function_type()
        return lowered

    def _block(self, block: Block, terminator: type[Operation]) -> Block:
        """A function's own arguments and results are in the edge's form; a region's are not."""
        *body, last = block.ops
        owner, at_edge = block.parent_op() or last, terminator is ReturnOp
        new = Block(arg_types=[self._type(argument) for argument in block.args])
        build = Lowering.at_end(new, owner.location)
        for argument, value in zip(block.args, new.args, strict=True):
            value.name_hint = argument.name_hint
            self._operands[argument] = operand = Operand(self._analysis.info(argument), build, value)
            try:
                if at_edge:
                    check_argument(argument, operand)
                    operand.emitted = flipped(build, operand, value)
            except Error as error:
                self._fail(owner, f"input {argument.index}: {error.message}")
        for op in body:
            self._op(op, Lowering.at_end(new, op.location))
        build = Lowering.at_end(new, last.location)
        results: list[SSAValue] = []
        taken: set[SSAValue] = set()
        for index, operand in enumerate(self._operands[value] for value in last.operands):
            try:
                result = flipped(build, operand, operand.value) if at_edge else operand.value
                # Arm's serializer names a tensor once, so each result must be made by an op of its own.
                own = isinstance(result, OpResult) and result.op.parent is new and result not in taken
                results.append(result if own else build.emit(tosa.IdentityOp, result))
                taken.add(result)
            except Error as error:
                self._fail(owner, f"result {index}: {error.message}")
        build.insert(terminator.create(operands=results))
        return new

    def _op(self, op: Operation, build: Lowering) -> None:
        if isinstance(op, circle.NoValueOp):
            return
        operands = [None if isinstance(value.type, NoneType) else self._operands[value] for value in op.operands]
        build.results = [Tensor(self._analysis.info(result)) for result in op.results]
        build.region = lambda region: Region(self._block(region.block, tosa.YieldOp))
        before = build.builder.insertion_point.block.last_op
        try:
            lowered = self._lower(op, build, operands)
        except Error as error:
            inputs = [operand.emitted for operand in operands if operand and operand.emitted]
            stand_in = build.insert(UnrealizedConversionCastOp.get(inputs, [self._type(v) for v in op.results]))
            may_have_effects = isinstance(op, circle.OpaqueOp) or not isinstance(op, circle.CircleOp)
            self._fail(op, error.message, None if may_have_effects else stand_in)
            lowered = stand_in.results
        for result, tensor, held in zip(op.results, build.results, lowered, strict=True):
            if isinstance(held, SSAValue):
                self._operands[result] = Operand(tensor.info, build, _refined(held, tensor.info, before))
            else:
                self._operands[result] = Operand(TensorInfo(held.shape, tensor.info.element, held), build)

    def _lower(self, op: Operation, build: Lowering, operands: Sequence[Operand | None]) -> Sequence[Lowered]:
        if not isinstance(op, circle.CircleOp):
            return self._foreign(op, build)
        for tensor in (*filter(None, operands), *build.results):
            tensor.check_size()
        if (constants := folded(op, build, operands)) is not None:
            return constants
        if type(op) not in PATTERNS:
            raise Error(
                f"it {op.why_not_runnable()}" if isinstance(op, circle.OpaqueOp) else "there is no pattern for it"
            )
        check_narrowing(op, build.results)
        lowered = PATTERNS[type(op)](op, build, *operands)
        return list(lowered) if isinstance(lowered, list) else [lowered]

    def _foreign(self, op: Operation, build: Lowering) -> Sequence[Lowered]:
        """A call follows its callee. Any other op stays as it is, provided that its types do."""
        if isinstance(op, CallOp) and not (callee := self._named[op.callee.root_reference.data]).is_declaration:
            return _call(build, self.function(callee), [self._operands[value] for value in op.operands])
        nested = list(op.walk())
        require(not any(isinstance(inner, circle.CircleOp) for inner in nested), "it holds Circle ops in a region")
        used = [value for inner in nested for value in inner.operands if value in self._operands]
        for value in (*used, *op.results):
            if value not in self._unchanged:
                _require_unchanged(value)
                self._unchanged.add(value)
        return build.insert(op.clone({value: self._operands[value].value for value in used})).results

    def _type(self, value: SSAValue) -> Attribute:
        """A type that TOSA lacks is reported by the ops that use it."""
        tensor = Tensor(self._analysis.info(value))
        try:
            return tensor_type(tensor.info.shape, tensor.element) if TENSOR.verifies(value.type) else value.type
        except Error:
            return value.type

    def _fail(self, op: Operation, reason: str, stand_in: Operation | None = None) -> None:
        self._failures.append((op_error(op, f"cannot be lowered: {reason}"), stand_in))


def _require_unchanged(value: SSAValue) -> None:
    if any(isinstance(x, _CONVERTED) for x in (value.owner, *(use.operation for use in value.uses))):
        tensor = Tensor(info_of(value))
        if tensor.element != tensor.info.element:
            raise Error(f"it is no Circle op, and its type {value.type} must change")


def _call(build: Lowering, callee: FuncOp, operands: Sequence[Operand]) -> list[SSAValue]:
    inputs = [flipped(build, operand, operand.value) for operand in operands]
    # A call needs the very types that the callee declares, and inference may have refined these.
    inputs = [
        value if value.type == type else build.emit(tosa.IdentityOp, value, result_types=[type])
        for value, type in zip(inputs, callee.function_type.inputs, strict=True)
    ]
    call = build.insert(CallOp(callee.sym_name.data, inputs, callee.function_type.outputs.data))
    return [flipped(build, *pair) for pair in zip(build.results, call.results, strict=True)]


def _refined(value: SSAValue, info: TensorInfo, before: Operation | None) -> SSAValue:
    """The last op of a pattern takes on the sizes that only Circle's rules could tell."""
    held = TensorInfo.of_type(value.type)
    shape = meet(held.shape, info.shape, "the shapes before and after lowering")
    op = value.owner
    if shape == held.shape or not isinstance(op, tosa.TosaOp) or op is before or op.next_op is not None:
        return value
    return Rewriter.replace_value_with_new_type(value, tensor_type(shape, held.element))
