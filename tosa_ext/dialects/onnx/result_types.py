"""Giving their types to the ops that were made of a graph's nodes."""

from collections.abc import Mapping, Sequence

from onnx import TypeProto
from xdsl.dialects.builtin import NoneType
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue
from xdsl.rewriter import Rewriter

from tosa_ext.dialects.base import ConstantOp, TensorInfo, TensorOp, attach, info_of
from tosa_ext.dialects.base.symbolic import SymbolicInfo, symbolic
from tosa_ext.dialects.context import InForce
from tosa_ext.dialects.onnx.control_flow import IfOp, YieldOp
from tosa_ext.dialects.onnx.leaves import MisfitOp, NoValueOp, StandInOp
from tosa_ext.dialects.onnx.op import OnnxOp, is_present
from tosa_ext.dialects.onnx.types import ABSENT, UNKNOWN, is_unknown, read_type
from tosa_ext.dialects.op_form import check_form
from tosa_ext.errors import Error, require
from tosa_ext.limits import OverLimit


class TypeFinder:
    """An `Analysis` that finds element types too. `notes`, the types that the file states, fill only the gaps."""

    def __init__(
        self, notes: Mapping[SSAValue, TypeProto], reshaped: bool = False, in_force: InForce | None = None
    ) -> None:
        """Notes go stale when inputs are `reshaped`, so then only their ranks count."""
        self.known: dict[SSAValue, TensorInfo] = {}
        self.notes, self.reshaped, self._in_force = notes, reshaped, in_force or InForce()
        self.outside: dict[SSAValue, TensorInfo] = {}
        """Values that have their types already."""
        self.misfits: dict[Operation, str] = {}

    def info(self, value: SSAValue) -> TensorInfo:
        if value not in self.known and value not in self.outside:
            self.outside[value] = symbolic(info_of(value))
        return self.known.get(value) or self.outside[value]

    def visit_region(self, region: Region) -> None:
        self.visit_block(region.block)

    def visit_block(self, block: Block) -> None:
        for op in block.ops:
            if isinstance(op, TensorOp) and not isinstance(op, ConstantOp | NoValueOp | YieldOp):
                self._visit(op)

    def _visit(self, op: TensorOp) -> None:
        self.misfits.pop(op, None)
        try:
            results = self.results_of(op)
            count = len(op.results)
            require(len(results) == count, f"has {count} outputs, but its inputs and attributes give {len(results)}")
            results = list(map(self.completed, op.results, results))
        except Error as error:
            if not self.tolerates(op, error):
                raise attach(error, op) from None
            self.misfits[op] = error.message
            results = [SymbolicInfo.of(UNKNOWN, None) if is_present(value) else ABSENT for value in op.results]
        self.known.update(zip(op.results, results, strict=True))

    def tolerates(self, op: Operation, error: Error) -> bool:
        """An error in a branch can wait, since exporters put a node under an If when it fits only some shapes."""
        return error.place is None and not isinstance(error, OverLimit) and _is_in_branch(op)

    def results_of(self, op: TensorOp) -> Sequence[TensorInfo]:
        if isinstance(op, OnnxOp):
            op.verify_types()
            results = op.follow(self)
            # Shape arithmetic knows nothing of what a proposal has changed.
            return results if self._in_force.keeps_meaning(op) else [info.with_shape(info.shape) for info in results]
        self.visit_by_notes(op)
        operands = [self.info(value) if is_present(value) else None for value in op.operands]
        if isinstance(op, StandInOp) or any(map(is_unknown, operands)):
            return [TensorInfo.of_type(type) for type in op.result_types]
        return self._proposed(op, operands)

    def _proposed(self, op: TensorOp, operands: Sequence[TensorInfo | None]) -> Sequence[TensorInfo]:
        """A proposal's rule may look at the types around it, so it runs on a copy of the op that has them."""
        arguments = Block(arg_types=[NoneType() if info is None else info.type() for info in operands]).args
        first = next(filter(None, operands), TensorInfo(None, UNKNOWN))
        noted = [self.noted(result) for result in op.results]
        types = [TensorInfo(None, (first if is_unknown(info) else info).element).type() for info in noted]
        regions = [Region() for _ in op.regions]
        draft = op.create(operands=arguments, result_types=types, properties=op.properties, regions=regions)
        check_form(draft)
        for prop in draft.PROPS.values():
            prop.verify(draft)
        draft.verify_types()
        results = draft.infer(*operands)
        return [info.with_shape(info.shape) for info in ([results] if isinstance(results, TensorInfo) else results)]

    def visit_by_notes(self, op: Operation) -> None:
        for region in op.regions:
            self.known |= {argument: self.noted(argument) for argument in region.block.args}
            self.visit_region(region)

    def noted(self, value: SSAValue) -> SymbolicInfo:
        info = read_type(self.notes.get(value) or TypeProto())
        return SymbolicInfo.of(info.element, [None] * len(info.shape)) if self.reshaped and info.shape else info

    def completed(self, value: SSAValue, info: TensorInfo) -> TensorInfo:
        return symbolic(self.noted(value) if is_unknown(info) and info.shape is None else info)

    def apply(self, block: Block) -> None:
        """Visit the block, and give each value in it its type."""
        self.visit_block(block)
        for value, info in self.known.items():
            if (type := info.type()) != value.type and is_present(value):
                typed = Rewriter.replace_value_with_new_type(value, type)
                if isinstance(typed, BlockArgument) and isinstance(value, BlockArgument):
                    typed.location = value.location
        for op, reason in self.misfits.items():
            regions = [op.detach_region(region) for region in op.regions]
            name = op.OP_TYPE if isinstance(op, OnnxOp) else op.name
            misfit = MisfitOp.make(
                *op.operands,
                result_types=op.result_types,
                regions=regions,
                function_name=name,
                reason=f"{name} {reason}",
            )
            misfit.location, misfit.attributes = op.location, op.attributes
            Rewriter.replace_op(op, misfit)


def _is_in_branch(op: Operation) -> bool:
    parent = op.parent_op()
    return parent is not None and (isinstance(parent, IfOp) or _is_in_branch(parent))
