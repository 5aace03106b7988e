"""`circle-to-tosa`: a file of patterns to an op family, and the walk that applies them."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from tosa_ext.transforms.circle_to_tosa import (  # noqa: F401  (importing a file registers its patterns)
    binary,
    casts,
    constants,
    control_flow,
    convolutions,
    division,
    gathers,
    inexact,
    joins,
    layout,
    logic,
    matmul,
    normalization,
    pads,
    quantization,
    reductions,
    resize_bilinear,
    resize_nearest,
    slices,
    unary,
    windows,
)
from tosa_ext.transforms.circle_to_tosa.conversion import convert_module
from tosa_ext.transforms.inexact import Inexactness


@dataclass(frozen=True)
class CircleToTosaPass(ModulePass):
    """Lowers Circle to TOSA with signless types, or lists all ops that it can't; `entry` keeps just that function."""

    name = "circle-to-tosa"

    entry: str | None = None

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        convert_module(op, self.entry)

    def inexactness(self, op: Operation) -> Sequence[Inexactness]:
        return inexact.inexactness(op)
