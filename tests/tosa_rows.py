"""Each TOSA op as a program, with any element types."""

from itertools import product

INTEGERS = ["i1", "i4", "i8", "i16", "i32", "i48", "i64", "ui8", "ui16", "ui32", "ui64", "si8"]
FLOATS = ["f8E4M3FN", "f8E5M2", "bf16", "f16", "f32", "f64"]
QUANTIZED = [
    "!quant.uniform<i8:f32, 0.5:3>",
    "!quant.uniform<i8:f32, 0.25>",
    "!quant.uniform<u8:f32, 0.5:3>",
    "!quant.uniform<i32:f32, 0.5>",
]
ELEMENTS = [*INTEGERS, *FLOATS, *QUANTIZED]

_UNARY = "abs bitwise_not ceil clz cos erf exp floor log logical_not reciprocal rsqrt sigmoid sin tanh identity cast"
_BINARY = """add sub intdiv pow maximum minimum logical_left_shift logical_right_shift bitwise_and bitwise_or
    bitwise_xor logical_and logical_or logical_xor equal greater greater_equal"""
_REDUCE = "reduce_all reduce_any reduce_max reduce_min reduce_product reduce_sum"
_WINDOW = "kernel = array<i64: 1, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>"
_SLIDE = "acc_type = D, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>"
_SLIDE_3D = _SLIDE.replace("1, 1", "1, 1, 1").replace("0, 0", "0, 0, 0")
_SPREAD = "acc_type = D, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>"
_SCALING = "input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND"

# A, B and C stand for the types of operands, D for the accumulator's and R for the result's. A list is a
# `!tosa.shape`, and "0 A" a constant zero.
SIGNATURES = {
    **dict.fromkeys(_UNARY.split(), (["4xA"], "", "4xR")),
    **dict.fromkeys(_BINARY.split(), (["4xA", "4xB"], "", "4xR")),
    **dict.fromkeys(_REDUCE.split(), (["4xA"], "axis = 0 : i32", "1xR")),
    "arithmetic_right_shift": (["4xA", "4xB"], "round = true", "4xR"),
    "mul": (["4xA", "4xB", "0 i8"], "", "4xR"),
    "negate": (["4xA", "0 A", "0 R"], "", "4xR"),
    "select": (["4xi1", "4xA", "4xB"], "", "4xR"),
    "clamp": (["4xA"], "min_val = LOW, max_val = HIGH", "4xR"),
    "argmax": (["4xA"], "axis = 0 : i32", "R"),
    "concat": (["4xA", "4xB"], "axis = 0 : i32", "8xR"),
    "pad": (["4xA", [1, 1], "0 B"], "", "6xR"),
    "reshape": (["4xA", [2, 2]], "", "2x2xR"),
    "reverse": (["4xA"], "axis = 0 : i32", "4xR"),
    "slice": (["4xA", [1], [2]], "", "2xR"),
    "tile": (["4xA", [2]], "", "8xR"),
    "transpose": (["1x4xA"], "perms = array<i32: 1, 0>", "4x1xR"),
    "gather": (["1x4x1xA", "1x2xB"], "", "1x2x1xR"),
    "scatter": (["1x4x1xA", "1x2xB", "1x2x1xA"], "", "1x4x1xR"),
    "table": (["4xA", "256xB"], "", "4xR"),
    "table 513": (["4xA", "513xB"], "", "4xR"),
    "rescale": (["4xA", "1xi32", "1xi8", "0 A", "0 R"], f"{_SCALING}, scale32 = true", "4xR"),
    "rescale 16": (["4xA", "1xi16", "1xi8", "0 A", "0 R"], f"{_SCALING}, scale32 = false", "4xR"),
    "apply_scale": (["4xA", "4xB", "4xi8"], "rounding_mode = SINGLE_ROUND", "4xR"),
    "resize": (["1x1x2x1xA", [1, 1, 2, 1], [0, 0], [0, 0]], "mode = NEAREST_NEIGHBOR", "1x1x3x1xR"),
    "resize bilinear": (["1x1x2x1xA", [1, 1, 2, 1], [0, 0], [0, 0]], "mode = BILINEAR", "1x1x3x1xR"),
    "max_pool2d": (["1x1x4x1xA"], _WINDOW, "1x1x3x1xR"),
    "avg_pool2d": (["1x1x4x1xA", "0 A", "0 R"], f"acc_type = D, {_WINDOW}", "1x1x3x1xR"),
    "matmul": (["1x2x2xA", "1x2x2xB", "0 A", "0 B"], "", "1x2x2xR"),
    "conv2d": (["1x1x4x1xA", "1x1x2x1xB", "1xC", "0 A", "0 B"], _SLIDE, "1x1x3x1xR"),
    "conv3d": (["1x1x1x4x1xA", "1x1x1x2x1xB", "1xC", "0 A", "0 B"], _SLIDE_3D, "1x1x1x3x1xR"),
    "depthwise_conv2d": (["1x1x4x1xA", "1x2x1x1xB", "1xC", "0 A", "0 B"], _SLIDE, "1x1x3x1xR"),
    "transpose_conv2d": (["1x1x4x1xA", "1x1x2x1xB", "1xC", "0 A", "0 B"], _SPREAD, "1x1x5x1xR"),
    "fft2d": (["1x2x2xA", "1x2x2xB"], "inverse = false", "1x2x2xR 1x2x2xR"),
    "rfft2d": (["1x2x2xA"], "", "1x2x2xR 1x2x2xR"),
}


def stored(element):
    return element.split("<")[1].split(":")[0].replace("u", "ui") if "<" in element else element


def _number(value, element):
    return f"{value}.0" if "f" in stored(element) else str(value)


def program(case, name="main", **types):
    """The types that are not given are `A`; `C` is `R`."""
    types = dict.fromkeys("BDR", types["A"]) | types
    types.setdefault("C", types["R"])
    operands, attributes, results = SIGNATURES[case]

    def tensor(pattern):
        return f"tensor<{pattern[:-1]}{types.get(pattern[-1], pattern[-1])}>"

    arguments, lines, operand_types = [], [], []
    for index, operand in enumerate(operands):
        if isinstance(operand, list):
            type, values = f"!tosa.shape<{len(operand)}>", f"dense<{operand}> : tensor<{len(operand)}xindex>"
            lines.append(f"%{index} = tosa.const_shape {{values = {values}}} : () -> {type}")
        elif operand.startswith("0 "):
            element = stored(types.get(operand[2:], operand[2:]))
            type = f"tensor<1x{element}>"
            lines.append(
                f'%{index} = "tosa.const"() <{{values = dense<{_number(0, element)}> : {type}}}> : () -> {type}'
            )
        else:
            type = tensor(operand)
            arguments.append(f"%{index}: {type}")
        operand_types.append(type)
    attributes = attributes.replace("= D", f"= {stored(types['D'])}")
    for key, value in (("LOW", 0), ("HIGH", 1)):
        attributes = attributes.replace(key, f"{_number(value, types['A'])} : {stored(types['A'])}")
    returned = [tensor(result) for result in results.split()]
    names, result_types = ", ".join(f"%r{index}" for index in range(len(returned))), ", ".join(returned)
    inputs = ", ".join(f"%{index}" for index in range(len(operands)))
    op = f"tosa.{case.split()[0]} {inputs} {{{attributes}}} : ({', '.join(operand_types)}) -> ({result_types})"
    lines += [f"{names} = {op}", f"return {names} : {result_types}"]
    return "\n".join([f"func.func @{name}({', '.join(arguments)}) -> ({result_types}) {{", *lines, "}"])


def type_choices(case, elements):
    """Each input type with each result type and accumulator, and with each type for one of the other operands."""
    written = repr(SIGNATURES[case])
    has = {key for key in "BC" if f"x{key}'" in written or f" {key}'" in written} | (
        {"D"} if "= D" in written else set()
    )
    for first, other in product(elements, elements):
        accumulators = dict.fromkeys([first, other, "i32", "i48", "f32"] if "D" in has else [first])
        choices = [{"R": other, "D": accumulator} for accumulator in accumulators]
        for key, result in product(sorted(has - {"D"}), dict.fromkeys([first, "i1", "i32", "f32"])):
            choices.append({key: other, "R": result, "D": result})
        yield from ({"A": first, **choice} for choice in choices)
