"""The draft's proposal, its extensions, and what its new ops share."""

from typing import ClassVar

from tosa_ext import proposal as api
from tosa_ext.proposal import tosa

proposal = api.Proposal()

for _name in "int64", "shape":
    proposal.extension(_name)
for _name in "mx_common", "mx_fp4e2m1", "mx_fp6e2m3", "mx_fp6e3m2", "mx_fp8e4m3", "mx_fp8e5m2", "mx_int8":
    proposal.extension(_name, profiles=["pro_fp"])
# Only withdrawn ops needed these, but Arm's targets still name them.
for _name in "mxfp", "mxfp_conv":
    proposal.extension(_name, profiles=["pro_fp"])


class DraftOp(tosa.TosaOp):
    """An op that the draft adds, or whose rules it changes."""

    SINCE: ClassVar[str] = tosa.DRAFT

    def no_such_row(self) -> str:
        return f"does not support the types {self.type_row()}, in TOSA 1.0 or in the 1.1 draft"

    def has_plain_meaning(self) -> bool:
        return bool(self.matching_rows()) or super().has_plain_meaning()


class AddedOp(DraftOp):
    """An op that the draft adds. As in TOSA 1.0, it is read with any types, and `tosa-validate` checks them."""

    def verify_types(self) -> None:
        pass


def broadcast_size(a: int | None, b: int | None) -> int | None:
    """The size that two sizes broadcast to."""
    if a not in (1, None) and b not in (1, None) and a != b:
        raise tosa.ErrorIf(f"sizes must be equal or 1, got {a} and {b}")
    return b if a == 1 or (a is None and b != 1) else a
