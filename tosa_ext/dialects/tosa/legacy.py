"""Recognising TOSA 0.80, as LLVM 19 writes it, so that the error can say what the file is."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from tosa_ext.errors import Error


def old_form(change: str) -> str:
    return (
        f"this is TOSA 0.80, as LLVM 19 writes it, and only TOSA 1.0 is supported (in 1.0, {change}); "
        "convert the model again with a tool built on LLVM 22 or later, such as tosa-converter-for-tflite"
    )


class _OldForm(NamedTuple):
    """What changed in an op, and the number of operands or the attribute by which its old form is recognised."""

    change: str
    operands: int | None = None
    attribute: str | None = None


_ZERO_POINTS = "takes its zero points as operands"
_OLD_FORMS: Mapping[str, _OldForm] = {
    "tosa.avg_pool2d": _OldForm(_ZERO_POINTS, 1),
    "tosa.clamp": _OldForm("has min_val and max_val", attribute="min_fp"),
    "tosa.const": _OldForm("names its attribute 'values'", attribute="value"),
    "tosa.conv2d": _OldForm(_ZERO_POINTS, 3),
    "tosa.conv3d": _OldForm(_ZERO_POINTS, 3),
    "tosa.depthwise_conv2d": _OldForm(_ZERO_POINTS, 3),
    "tosa.matmul": _OldForm(_ZERO_POINTS, 2),
    "tosa.mul": _OldForm("takes its shift as an operand", 2),
    "tosa.negate": _OldForm(_ZERO_POINTS, 1),
    "tosa.pad": _OldForm("takes a !tosa.shape and the value to pad with", 2),
    "tosa.rescale": _OldForm("takes its multiplier, shift and zero points as operands", 1),
    "tosa.reshape": _OldForm("takes its shape as an operand", 1),
    "tosa.resize": _OldForm("takes its scale, offset and border as operands", 1),
    "tosa.slice": _OldForm("takes its start and size as operands", 1),
    "tosa.tile": _OldForm("takes its multiples as an operand", 1),
    "tosa.transpose": _OldForm("has its perms as an attribute", 2),
    "tosa.transpose_conv2d": _OldForm(_ZERO_POINTS, 3),
    "tosa.variable": _OldForm("has sym_name and var_shape", attribute="name"),
}

RETIRED: Mapping[str, str] = {
    "tosa.fully_connected": old_form("tosa.conv2d or tosa.matmul replaces tosa.fully_connected"),
    **{f"tosa.{op}": old_form(f"tosa.intdiv replaces tosa.{op}") for op in ("div", "int_div")},
    **{f"tosa.variable.{op}": old_form(f"this op is spelled tosa.variable_{op}") for op in ("read", "write")},
    **{
        f"tosa.{kind}_quant": old_form("ops take their zero points as operands")
        for kind in ("conv", "matmul", "pad", "unary")
    },
}
"""The ops and attributes that are gone, each with the error to give."""


def refuse_old_form(name: str, operands: int, attributes: Collection[str]) -> None:
    old = _OLD_FORMS.get(name)
    if old and (operands == old.operands or old.attribute in attributes):
        raise Error(old_form(f"{name} {old.change}"))
