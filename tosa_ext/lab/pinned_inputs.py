"""Inputs that a function holds in an attribute, so that `check` and `rfc` use those and no others."""

from collections.abc import Sequence

from xdsl.dialects.builtin import ArrayAttr
from xdsl.dialects.func import FuncOp

from tosa_ext.dialects.base import DenseAttr, op_error, storage_of
from tosa_ext.kernels import Array
from tosa_ext.lab.queries import element_type

INPUTS_KEY = "tosa_ext.inputs"


def pinned_inputs(function: FuncOp) -> list[Array] | None:
    pinned = function.attributes.get(INPUTS_KEY)
    if pinned is None:
        return None
    if not isinstance(pinned, ArrayAttr) or not all(isinstance(each, DenseAttr) for each in pinned):
        raise op_error(function, f"attribute '{INPUTS_KEY}' must be a list of dense tensors")
    return [each.array() for each in pinned]


def pin_inputs(function: FuncOp, inputs: Sequence[Array]) -> None:
    if elements := [storage_of(element_type(argument)) for argument in function.args]:
        function.attributes[INPUTS_KEY] = ArrayAttr(list(map(DenseAttr.of, inputs, elements)))
