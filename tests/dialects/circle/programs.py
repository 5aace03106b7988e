"""Functions of one Circle op, written as text, as a user would write them."""

import numpy as np

import tosa_ext
from tosa_ext.dialects.base import TensorInfo, element_of
from tosa_ext.dialects.functions import entry_function


def type_text(shape, element):
    dims = ["*"] if shape is None else ["?" if dim is None else str(dim) for dim in shape]
    return f"tensor<{'x'.join([*dims, str(element)])}>"


def ints(*values):
    return np.array(values, np.int32)


def _attribute(value):
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return f"{value} : i32"
    if isinstance(value, str):
        return f'"{value}"'
    return f"array<i32{':' * bool(value)} {', '.join(map(str, value))}>"


def one_op(op, operands, element="f32", results=1, **attributes):
    """An operand is a constant's array, or an input's type. The results are unranked."""
    inputs, lines, types = [], [], []
    for index, operand in enumerate(operands):
        if isinstance(operand, str):
            types.append(operand)
            inputs.append(f"%x{index}: {operand}")
        else:
            types.append(type := type_text(operand.shape, element_of(operand.dtype)))
            values = str(operand.tolist()).lower() if operand.size else ""
            lines.append(f"%x{index} = circle.pseudo_const {{value = dense<{values}> : {type}}} : () -> {type}")
    names, outputs = ", ".join(f"%y{i}" for i in range(results)), ", ".join([type_text(None, element)] * results)
    settings = ", ".join(f"{key} = {_attribute(value)}" for key, value in attributes.items())
    used = ", ".join(f"%x{index}" for index in range(len(operands)))
    lines.append(f"{names} = circle.{op} {used} {{{settings}}} : ({', '.join(types)}) -> ({outputs})")
    body = "\n".join(lines)
    return tosa_ext.parse(
        f"func.func @main({', '.join(inputs)}) -> ({outputs}) {{\n{body}\nreturn {names} : {outputs} }}"
    )


def inferred_shapes(module):
    results = entry_function(tosa_ext.transform(module, "infer-shapes")).function_type.outputs
    return [TensorInfo.of_type(type).shape for type in results]
