"""`onnx-to-tosa`: a file of patterns to an op family, given to the conversion framework."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from tosa_ext.dialects.context import in_force
from tosa_ext.dialects.onnx.leaves import ConstantOp, NoValueOp, StandInOp
from tosa_ext.dialects.onnx.op import OnnxOp
from tosa_ext.transforms.conversion import Conversion, PatternSet, convert_module
from tosa_ext.transforms.inexact import Inexactness
from tosa_ext.transforms.onnx_to_tosa import (
    arithmetic,
    common,
    control_flow,
    convolutions,
    gathers,
    grid_sample,
    inexact,
    layout,
    logic,
    matmul,
    normalization,
    pools,
    quantization,
    recurrent,
    reductions,
    resize,
    slices,
    unary,
    wide_integers,
)
from tosa_ext.transforms.to_tosa.transposes import TransposeSinker
from tosa_ext.transforms.to_tosa.types import SignlessTypes

_FAMILIES = (
    *(arithmetic, control_flow, convolutions, gathers, grid_sample, layout, logic, matmul),
    *(normalization, pools, quantization, recurrent, reductions, resize, slices, unary),
)
_OWN = PatternSet.union(*(family.PATTERNS for family in _FAMILIES))


@dataclass(frozen=True)
class OnnxToTosaPass(ModulePass):
    """Lowers an ONNX graph to TOSA with signless types, or lists all ops that it can't.

    With `narrow_i64`, arithmetic on i64 is done in i32 even where its result might not fit.
    """

    name = "onnx-to-tosa"

    TAKES_CONVERSIONS: ClassVar[bool] = True

    narrow_i64: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        checks = [] if self.narrow_i64 else [wide_integers.PATTERNS]
        conversion = Conversion(
            "ONNX",
            (OnnxOp, ConstantOp, NoValueOp, StandInOp),
            [common.PATTERNS, *checks, _OWN, common.BODIES],
            SignlessTypes(),
            common.OnnxEdges(),
            builder=TransposeSinker,
        )
        convert_module(op, conversion, in_force(ctx), self.name)

    def inexactness(self, op: Operation) -> Sequence[Inexactness]:
        return inexact.inexactness(op, _OWN.covers, self.narrow_i64)
