"""The `strip-debuginfo` pass."""

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnknownLoc
from xdsl.passes import ModulePass


class StripDebugInfoPass(ModulePass):
    """Drops every location, the names of a model's nodes included."""

    name = "strip-debuginfo"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        unknown = UnknownLoc()
        for inner in op.walk():
            inner.location = unknown
            for argument in (arg for region in inner.regions for block in region.blocks for arg in block.args):
                argument.location = unknown
