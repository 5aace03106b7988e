"""Programs of one op, as text."""

import re

MX = {name: f"!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:{name}>" for name in ("f4E2M1FN", "f8E4M3FN", "mxi8")}


def one_op(name, operands, attributes, result):
    """An operand is an argument's `2x3xf32`, a constant's `0.0 : 1xf32`, or the list of a constant shape."""
    arguments, lines, types = [], [], []
    for index, operand in enumerate(operands):
        if isinstance(operand, list):
            types.append(f"!tosa.shape<{len(operand)}>")
            dense = f"dense<{operand}> : tensor<{len(operand)}xindex>"
            lines.append(f"%v{index} = tosa.const_shape values({dense}) : () -> {types[-1]}")
        elif " : " in operand:
            values, type = operand.split(" : ")
            types.append(f"tensor<{type}>")
            lines.append(f"%v{index} = tosa.const values(dense<{values}> : {types[-1]}) : () -> {types[-1]}")
        else:
            types.append(f"tensor<{operand}>")
            arguments.append(f"%v{index}: {types[-1]}")
    result = result if result.startswith("!tosa.shape") else f"tensor<{result}>"
    values = ", ".join(f"%v{index}" for index in range(len(operands)))
    lines.append(f"%r = tosa.{name} {values} {attributes} : ({', '.join(types)}) -> {result}")
    signature, end = ("", "return") if result.startswith("!") else (f"-> {result}", f"return %r : {result}")
    return "\n".join([f"func.func @main({', '.join(arguments)}) {signature} {{", *lines, end, "}"])


def zero(element):
    element = "f32" if "block_scaled" in str(element) else str(element)
    return f"{'0' if re.fullmatch('i[0-9]+', element) else '0.0'} : 1x{element}"
