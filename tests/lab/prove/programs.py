"""Short ways to write TOSA programs: `program(lambda t, x: t.abs(x), "4xi32")`."""

from functools import partial
from typing import NamedTuple

import numpy as np

import tosa_ext
from tests.tosa_programs import type_of


class Value(NamedTuple):
    name: str
    type: str

    @property
    def element(self):
        return self.type.removesuffix(">").rpartition("<")[2].rpartition("x")[2]


class Writer:
    """`t.NAME(*operands, to=ELEMENT, **attributes)` adds an op. An array becomes a constant, and a list a shape."""

    def __init__(self):
        self.lines = []

    def _line(self, text, type):
        self.lines.append(f"%v{len(self.lines)} = {text} -> {type}")
        return Value(f"%v{len(self.lines) - 1}", type)

    def _value(self, operand):
        if isinstance(operand, Value):
            return operand
        if isinstance(operand, list):
            values = f"dense<{operand}> : tensor<{len(operand)}xindex>"
            return self._line(f"tosa.const_shape {{values = {values}}} : ()", f"!tosa.shape<{len(operand)}>")
        values = f'dense<"0x{operand.tobytes().hex()}"> : {type_of(operand)}'
        return self._line(f'"tosa.const"() <{{values = {values}}}> : ()', type_of(operand))

    def _op(self, name, *operands, to=None, **attributes):
        values = list(map(self._value, operands))
        listed = ", ".join(f"{key} = {_attribute(key, value)}" for key, value in attributes.items())
        names, types = (", ".join(each) for each in zip(*values, strict=True))
        return self._line(f"tosa.{name} {names} {{{listed}}} : ({types})", f"tensor<*x{to or values[0].element}>")

    def __getattr__(self, name):
        return partial(self._op, name)

    def times(self, a, b, shift=0, **options):
        return self.mul(a, b, i8(shift), **options)

    def limit(self, x, low, high, **options):
        return self.clamp(x, min_val=f"{low} : {x.element}", max_val=f"{high} : {x.element}", **options)

    def scale(self, x, multiplier, shift, to="i8", rounding="SINGLE_ROUND", zeros=(0, 0)):
        zero_points = (np.array([zero], f"int{name[1:]}") for zero, name in zip(zeros, (x.element, to), strict=True))
        flags = {"scale32": True, "per_channel": np.size(shift) > 1, "input_unsigned": False, "output_unsigned": False}
        return self.rescale(x, i32(multiplier), i8(shift), *zero_points, to=to, rounding_mode=rounding, **flags)

    def conv(self, x, weights, bias, zero=0, pad=(0, 0, 0, 0), stride=(1, 1), op="conv2d"):
        of, to = (f32, "f32") if x.element == "f32" else (i8, "i32")
        return self._op(
            op, x, weights, bias, of(zero), of(0), to=to, acc_type=to, pad=pad, stride=stride, dilation=(1, 1)
        )

    def product(self, a, b):
        of, to = (f32, "f32") if a.element == "f32" else (i8, "i32")
        return self.matmul(a, b, of(0), of(0), to=to)


def _attribute(key, value):
    if isinstance(value, tuple):
        return f"array<{'i32' if key == 'perms' else 'i64'}: {', '.join(map(str, value))}>"
    return str(value).lower() if isinstance(value, bool) else f"{value} : i32" if isinstance(value, int) else value


def _constant(dtype, value, rank=1):
    return np.array(value, dtype, ndmin=rank)


i8, i16, i32, f16, f32 = (partial(_constant, name) for name in ("int8", "int16", "int32", "float16", "float32"))


def program(body, *shapes):
    writer, arguments = Writer(), [Value(f"%in{index}", f"tensor<{shape}>") for index, shape in enumerate(shapes)]
    result = writer._value(body(writer, *arguments))
    head = f"func.func @main({', '.join(map(': '.join, arguments))}) -> {result.type}"
    text = "\n".join([f"{head} {{", *writer.lines, f"return {result.name} : {result.type}", "}"])
    return tosa_ext.transform(tosa_ext.parse(text), "infer-shapes")
