"""`circle-to-tosa`: a file of patterns to an op family, given to the conversion framework."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from tosa_ext.dialects.circle import CircleOp, note_keys
from tosa_ext.dialects.context import in_force
from tosa_ext.families import import_families
from tosa_ext.transforms.circle_to_tosa import common, hybrid, inexact, normalization
from tosa_ext.transforms.circle_to_tosa.edges import CircleEdges
from tosa_ext.transforms.conversion import Conversion, PatternSet, convert_module
from tosa_ext.transforms.inexact import Inexactness
from tosa_ext.transforms.to_tosa.types import SignlessTypes


def own_patterns() -> PatternSet:
    families = [family for family in import_families(__name__) if family is not common and hasattr(family, "PATTERNS")]
    return PatternSet.union(*(family.PATTERNS for family in families))


@dataclass(frozen=True)
class CircleToTosaPass(ModulePass):
    """Lowers Circle to TOSA with signless types, or lists all ops that it can't; `entry` keeps just that function.

    With `softmax_tables`, an 8-bit softmax needs no gather. With `dequantize_weights`, a hybrid op works on floats.
    """

    name = "circle-to-tosa"

    TAKES_CONVERSIONS: ClassVar[bool] = True

    entry: str | None = None
    softmax_tables: bool = False
    dequantize_weights: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        chosen = [normalization.SOFTMAX_BY_TABLES] if self.softmax_tables else []
        chosen += [] if self.dequantize_weights else [hybrid.ON_INTEGERS]
        conversion = Conversion(
            "Circle", CircleOp, [common.PATTERNS, *chosen, own_patterns()], SignlessTypes(), CircleEdges()
        )
        convert_module(op, conversion, in_force(ctx), self.name, self.entry)
        note_keys.drop_notes(op)

    def inexactness(self, op: Operation) -> Sequence[Inexactness]:
        return inexact.inexactness(op, self.dequantize_weights)
