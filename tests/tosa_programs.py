"""Programs of a single TOSA op, made from arrays."""

import numpy as np

import tosa_ext
from tosa_ext.dialects.base import element_of


def type_of(array):
    return f"tensor<{''.join(f'{size}x' for size in array.shape)}{element_of(array.dtype)}>"


def one_op(op, *operands, attributes="", element=None):
    """Arrays become arguments, and lists `!tosa.shape` constants. The result is unranked."""
    arguments, lines, types = [], [], []
    for index, operand in enumerate(operands):
        if isinstance(operand, list):
            types.append(f"!tosa.shape<{len(operand)}>")
            values = f"dense<{operand}> : tensor<{len(operand)}xindex>"
            lines.append(f"%{index} = tosa.const_shape {{values = {values}}} : () -> {types[-1]}")
        else:
            types.append(type_of(operand))
            arguments.append(f"%{index}: {types[-1]}")
    result = f"tensor<*x{element or element_of(operands[0].dtype)}>"
    names = ", ".join(f"%{index}" for index in range(len(operands)))
    lines.append(f"%result = tosa.{op} {names} {{{attributes}}} : ({', '.join(types)}) -> {result}")
    body = "\n".join(lines)
    return tosa_ext.parse(
        f"func.func @main({', '.join(arguments)}) -> {result} {{\n{body}\nreturn %result : {result} }}"
    )


def run_op(op, *operands, **options):
    arrays = [operand for operand in operands if isinstance(operand, np.ndarray)]
    (result,) = tosa_ext.run(one_op(op, *operands, **options), *arrays)
    return result
