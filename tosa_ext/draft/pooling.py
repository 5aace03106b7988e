"""ARGMIN, and the pools whose window is given by operands."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
from xdsl.ir import Attribute, TypeAttribute

from tosa_ext import proposal as api
from tosa_ext.draft import rows
from tosa_ext.draft.base import AddedOp, proposal
from tosa_ext.proposal import TensorInfo, tosa

_LENGTHS = {"kernel": 2, "stride": 2, "pad": 4}
_ONE_PIXEL = {"kernel": (1, 1), "stride": (1, 1), "pad": (0, 0, 0, 0)}


@proposal.op
class ArgMinOp(AddedOp, tosa.PureTosaOp):
    """Gives the index of the first least value along an axis, and drops that axis."""

    name = "tosa.argmin"

    input = api.operand_def(api.TENSOR)
    output = api.result_def(api.TENSOR)
    axis = api.int_prop()
    nan_mode = tosa.nan_mode_prop()

    ROWS = rows.ARGMIN

    def infer(self, x: TensorInfo) -> TensorInfo:
        return api.builtin_rule(tosa.ArgMaxOp, x, element=self.result_element(), axis=self.axis)


@proposal.kernel(ArgMinOp)
def argmin(op: ArgMinOp, x: api.Array) -> api.Array:
    # The complement reverses the order of integers, and cannot overflow.
    mirrored = ~x if x.dtype.kind in "biu" else -x
    return api.builtin_result(tosa.ArgMaxOp, mirrored, element=op.result_element(), axis=op.axis, nan_mode=op.nan_mode)


class AdaptivePoolOp(AddedOp, tosa.PureTosaOp):
    """Its last three operands are the kernel, the stride and the padding."""

    FIXED: ClassVar[type[tosa.TosaOp]]
    """The pool of TOSA 1.0, which has those as attributes."""

    def settings(self) -> dict[str, Any]:
        """The attributes that it shares with that pool."""
        return {key: getattr(self, key) for key in self.FIXED.PROPS if key not in _LENGTHS}

    def window(self) -> dict[str, Any] | None:
        """The kernel, the stride and the padding by name; None unless all are constant."""
        return _window([api.info_of(value) for value in self.operands[-3:]])

    def level_checks(self) -> Iterable[tosa.LevelCheck]:
        for key, values in (self.window() or {}).items():
            yield tosa.LevelCheck(key, max(values), tosa.Bound.MAX_STRIDE if key == "stride" else tosa.Bound.MAX_KERNEL)

    def infer(self, *operands: TensorInfo) -> TensorInfo:
        window, element = _window(operands[-3:]), self.result_element()
        result = api.builtin_rule(
            self.FIXED, *operands[:-3], element=element, **self.settings(), **window or _ONE_PIXEL
        )
        batch, *_, channels = result.dims(4)
        return result if window else result.with_shape((batch, None, None, channels))


def _window(operands: Sequence[TensorInfo]) -> dict[str, Any] | None:
    for (key, length), operand in zip(_LENGTHS.items(), operands, strict=True):
        api.require(operand.shape == (length,), f"{key} must be a !tosa.shape<{length}>")
    window = {key: operand.ints() for key, operand in zip(_LENGTHS, operands, strict=True)}
    return None if None in window.values() else window


@proposal.op
class AvgPool2dAdaptiveOp(AdaptivePoolOp):
    """AVG_POOL2D, with its window as operands."""

    name = "tosa.avg_pool2d_adaptive"

    input = api.operand_def(api.TENSOR)
    input_zp = api.operand_def(api.TENSOR)
    output_zp = api.operand_def(api.TENSOR)
    kernel = api.operand_def(tosa.ShapeType)
    stride = api.operand_def(tosa.ShapeType)
    pad = api.operand_def(tosa.ShapeType)
    output = api.result_def(api.TENSOR)
    acc_type = api.attr_prop(TypeAttribute, "a type")

    FIXED = tosa.AvgPool2dOp
    ROWS = rows.AVG_POOL
    ROW_FORMAT: ClassVar[str] = "{} -> {} (acc {})"
    CONSTANT_OPERANDS: ClassVar[Sequence[str]] = ("input_zp", "output_zp")

    def row_types(self) -> tuple[Attribute, ...]:
        return *super().row_types(), self.acc_type


@proposal.op
class MaxPool2dAdaptiveOp(AdaptivePoolOp):
    """MAX_POOL2D, with its window as operands."""

    name = "tosa.max_pool2d_adaptive"

    input = api.operand_def(api.TENSOR)
    kernel = api.operand_def(tosa.ShapeType)
    stride = api.operand_def(tosa.ShapeType)
    pad = api.operand_def(tosa.ShapeType)
    output = api.result_def(api.TENSOR)
    nan_mode = tosa.nan_mode_prop()

    FIXED = tosa.MaxPool2dOp
    ROWS = rows.MAX_POOL


@proposal.kernel(AvgPool2dAdaptiveOp, MaxPool2dAdaptiveOp)
def adaptive_pool(op: AdaptivePoolOp, *arrays: api.Array) -> api.Array:
    window = {key: np.asarray(array).tolist() for key, array in zip(_LENGTHS, arrays[-3:], strict=True)}
    return api.builtin_result(op.FIXED, *arrays[:-3], element=op.result_element(), **op.settings(), **window)
