"""`ml_program.global_load_const`, whose attribute xDSL calls `global_attr` and MLIR `global`."""

from xdsl.dialects import ml_program
from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.irdl import PropertyDef, base

from tosa_ext.dialects.supplements.redefining import redefined


@redefined(
    properties={"global": PropertyDef(base(SymbolRefAttr))},
    accessor_names={"global_attr": ("global", "property")},
    assembly_format="$global `:` type($result) attr-dict",
)
class GlobalLoadConstOp(ml_program.GlobalLoadConstantOp):
    pass


OPS = [GlobalLoadConstOp]
