"""`tosa-validate` draws its lines where Arm's strict validation does."""

import pytest

import tosa_ext
from tests.oracles import arm


def program(op, *types, attributes=""):
    *inputs, result = [f"tensor<{type}>" for type in types]
    names = [f"%a{index}" for index in range(len(inputs))]
    arguments = ", ".join(map("{}: {}".format, names, inputs))
    call = f"tosa.{op} {', '.join(names)} {{{attributes}}} : ({', '.join(inputs)}) -> {result}"
    return f"func.func @main({arguments}) {{\n%0 = {call}\nreturn }}"


def pool(kernel=1, stride=1):
    window = f"kernel = array<i64: {kernel}, 1>, stride = array<i64: {stride}, 1>, pad = array<i64: 0, 0, 0, 0>"
    return program("max_pool2d", f"1x{kernel}x1x1xi8", "1x1x1x1xi8", attributes=window)


def resize(n, d):
    shapes = "!tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>"
    return f"""func.func @main(%x: tensor<1x1x1x1xf32>) {{
      %s = tosa.const_shape {{values = dense<[{n}, {d}, 1, 1]> : tensor<4xindex>}} : () -> !tosa.shape<4>
      %z = tosa.const_shape {{values = dense<0> : tensor<2xindex>}} : () -> !tosa.shape<2>
      %0 = tosa.resize %x, %s, %z, %z {{mode = BILINEAR}} : (tensor<1x1x1x1xf32>, {shapes}) -> tensor<1x1x1x1xf32>
      return }}"""


def nested(depth):
    def branch(level):
        if level == depth:
            return ""
        inner, c = f"%c{level + 1}", "tensor<i1>"
        then, otherwise = (
            f"{{ ^bb0({inner}: {c}): {body} tosa.yield {inner} : {c} }}" for body in (branch(level + 1), "")
        )
        return f"%r{level} = tosa.cond_if %c{level} ({inner} = %c{level}) : {c} ({c}) -> {c} {then} else {otherwise}\n"

    return f"func.func @main(%c0: tensor<i1>) {{ {branch(0)} return }}"


def abs_of(type):
    return program("abs", type, type)


def concat(count):
    return program("concat", *["1xi8"] * count, f"{count}xi8", attributes="axis = 0 : i32")


LAST_LEGAL_AND_FIRST_NOT = {
    "rank": (abs_of("1x" * 6 + "f32"), abs_of("1x" * 7 + "f32")),
    "bytes": (abs_of(f"{2**30 - 1}xf16"), abs_of(f"{2**30}xf16")),
    "static": (abs_of("1xf32"), abs_of("?xf32")),
    "MAX_KERNEL": (pool(kernel=8192), pool(kernel=8193)),
    "MAX_STRIDE": (pool(stride=8192), pool(stride=8193)),
    "MAX_SCALE": (resize(513, 2), resize(514, 2)),
    "MAX_NESTING": (nested(5), nested(6)),
    "MAX_TENSOR_LIST_SIZE": (concat(64), concat(65)),
}


@pytest.mark.parametrize("limit", LAST_LEGAL_AND_FIRST_NOT)
def test_level_8k(limit):
    legal, illegal = map(tosa_ext.parse, LAST_LEGAL_AND_FIRST_NOT[limit])
    tosa_ext.transform(legal, "tosa-validate")
    tosa_ext.transform(illegal, "tosa-validate{level=none}")
    with pytest.raises(tosa_ext.Error, match=limit):
        tosa_ext.transform(illegal, "tosa-validate")
    arm.validate(legal)
    with pytest.raises(arm.ArmError, match="level check"):
        arm.validate(illegal)
