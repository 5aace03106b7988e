"""`onnx-extract-resizes`."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from tosa_ext.dialects import onnx
from tosa_ext.dialects.base import place_of
from tosa_ext.dialects.context import InForce, in_force
from tosa_ext.dialects.onnx.leaves import StandInOp
from tosa_ext.dialects.onnx.names import NODE_COUNT_KEY, NODE_NUMBER_KEY, tensor_name
from tosa_ext.dialects.onnx.nodes import RESIZES
from tosa_ext.errors import Error, ErrorList, in_file, require
from tosa_ext.transforms.extract_resizes.causes import Causes
from tosa_ext.transforms.extract_resizes.emit import resize_function
from tosa_ext.transforms.extract_resizes.plan import Resize, check_attributes, plan_resize
from tosa_ext.transforms.infer_shapes import ShapeAnalysis


@dataclass(frozen=True)
class ExtractResizesPass(ModulePass):
    """Replaces an ONNX graph by a function for each of its resizes, in TOSA: `resize_0`, `resize_1` and so on."""

    name = "onnx-extract-resizes"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        functions = _functions(op, in_force(ctx))
        for old in list(op.ops):
            op.body.block.erase_op(old, safe_erase=False)
        op.body.block.add_ops(functions)


def extracted_resizes(module: ModuleOp, file: str) -> ModuleOp:
    """What the pass makes of the part of a model that its resizes depend on, with a note on the rest."""
    with in_file(file):
        functions = _functions(module, InForce())
    count = module.attributes[NODE_COUNT_KEY]
    assert isinstance(count, IntegerAttr)
    if others := count.value.data - len(functions):
        logging.getLogger("tosa_ext").warning(
            "imported the model's %s; its %s left out",
            "1 resize" if len(functions) == 1 else f"{len(functions)} resizes",
            "1 other node was" if others == 1 else f"{others} other nodes were",
        )
    return ModuleOp(list(functions))


def _functions(module: ModuleOp, in_force: InForce) -> list[FuncOp]:
    """A function for each resize. All resizes that cannot be extracted are reported in one error."""
    outcomes = sorted(_outcomes(module, in_force), key=lambda pair: _number(pair[0]))
    require(outcomes, "the module has no onnx.Resize or onnx.Upsample")
    if errors := [outcome for _, outcome in outcomes if isinstance(outcome, Error)]:
        raise ErrorList(list(dict.fromkeys(errors)))
    return [
        resize_function(
            f"resize_{index}", resize, place_of(op.location).name, *map(tensor_name, (op.operands[0], op.results[0]))
        )
        for index, (op, resize) in enumerate(outcomes)
        if isinstance(resize, Resize)
    ]


def _number(op: Operation) -> int:
    number = op.attributes.get(NODE_NUMBER_KEY)
    return number.value.data if isinstance(number, IntegerAttr) else 0


def _outcomes(module: ModuleOp, in_force: InForce) -> Iterator[tuple[Operation, Resize | Error]]:
    analysis = ShapeAnalysis(module, in_force)
    causes = Causes(analysis)
    for op in module.walk(region_first=True):
        causes.note(op)
        is_resize = isinstance(op, onnx.OnnxOp) and op.OP_TYPE in RESIZES
        if is_resize or NODE_NUMBER_KEY in op.attributes or (isinstance(op, StandInOp) and op.function_name in RESIZES):
            try:
                yield op, _planned(op, analysis, causes, in_force)
            except Error as error:
                for single in (error, *error.each()):
                    single.place = single.place or place_of(op.location)
                causes.errors.update(dict.fromkeys(op.results, error))
                yield op, error


def _planned(op: Operation, analysis: ShapeAnalysis, causes: Causes, in_force: InForce) -> Resize:
    if isinstance(op, onnx.OnnxOp):
        require(in_force.keeps_meaning(op), f"{op.OP_TYPE} has a proposal's meaning, which cannot be extracted")
        check_attributes(op)
    for operand in op.operands:
        if operand in causes.errors:
            raise causes.errors[operand].with_traceback(None)
    if isinstance(op, onnx.OnnxOp):
        return plan_resize(op, op.operand_infos(analysis), causes.gap_of)
    raise Error(op.why_not_runnable() if isinstance(op, onnx.CustomOp) else getattr(op, "reason", "is no resize"))
