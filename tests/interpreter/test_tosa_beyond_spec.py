"""Types that TOSA 1.0 has no row for give what Python's own integers and fractions give, or an error."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest

import tosa_ext
from tests.shared import shared_file
from tests.tosa_programs import run_op
from tests.tosa_rows import QUANTIZED, program
from tosa_ext.dialects.base import dtype_of, info_of

INTEGERS = ["i4", "i8", "i16", "i32", "i48", "i64", "ui4", "ui8", "ui16", "ui32", "ui64"]


class Undefined(Exception):
    pass


def width(element):
    return int(element.lstrip("ui"))


def bounds(element):
    count = 2 ** width(element)
    return (0, count - 1) if element[0] == "u" else (-count // 2, count // 2 - 1)


def fit(value, element):
    if not bounds(element)[0] <= value <= bounds(element)[1]:
        raise Undefined
    return value


def wrap(value, element):
    return (value - bounds(element)[0]) % 2 ** width(element) + bounds(element)[0]


def saturate(value, element):
    return min(max(value, bounds(element)[0]), bounds(element)[1])


def amount(value, element):
    if not 0 <= value < width(element):
        raise Undefined
    return value


def running_sum(terms, element):
    return [fit(total, element) for total in itertools.accumulate(terms)][-1]


def quotient(a, b, element):
    if b == 0:
        raise Undefined
    return fit(int(Fraction(a, b)), element)


def each(function):
    return lambda t, r, *inputs: [function(t, r, *values) for values in zip(*inputs, strict=True)]


def matrix_product(t, r, a, b):
    accumulator = r if width(r) >= 32 else "i32"
    sums = [running_sum([a[2 * i + k] * b[2 * k + j] for k in (0, 1)], accumulator) for i in (0, 1) for j in (0, 1)]
    return [fit(total, r) for total in sums]


def convolution(t, r, x, w, bias):
    sums = [running_sum([x[i] * w[0], x[i + 1] * w[1], bias[0]], accumulator_of(t)) for i in range(3)]
    return [fit(total, r) for total in sums]


def accumulator_of(element):
    return "i32" if width(element) <= 8 else "i48"


SAME_TYPE = {
    "abs": each(lambda t, r, a: fit(abs(a), t)),
    "negate": each(lambda t, r, a: saturate(-a, t) if width(t) < 32 else fit(-a, t)),
    "clz": each(lambda t, r, a: width(t) - (a % 2 ** width(t)).bit_length()),
    "bitwise_not": each(lambda t, r, a: wrap(~a, t)),
    "bitwise_xor": each(lambda t, r, a, b: a ^ b),
    "clamp": each(lambda t, r, a: min(max(a, 0), 1)),
    "add": each(lambda t, r, a, b: fit(a + b, t)),
    "sub": each(lambda t, r, a, b: fit(a - b, t)),
    "maximum": each(lambda t, r, a, b: max(a, b)),
    "logical_left_shift": each(lambda t, r, a, b: wrap(a << amount(b, t), t)),
    "logical_right_shift": each(lambda t, r, a, b: wrap(a % 2 ** width(t) >> amount(b, t), t)),
    "reduce_sum": lambda t, r, x: [running_sum(x, t)],
    "reduce_product": lambda t, r, x: [fit(math.prod(x), t)],
    "reduce_min": lambda t, r, x: [min(x)],
    "max_pool2d": lambda t, r, x: list(map(max, x, x[1:])),
    "resize": lambda t, r, x: [x[0], x[1], x[1]],
}
MIXED = {
    "cast": each(lambda t, r, a: wrap(a, r)),
    "mul": each(lambda t, r, a, b: wrap(a * b, r)),
    "argmax": lambda t, r, x: [x.index(max(x))],
    "matmul": matrix_product,
    "conv2d": convolution,
    "depthwise_conv2d": convolution,
}


def integer_cases():
    yield from ((case, t, t, model) for case, model in SAME_TYPE.items() for t in INTEGERS)
    for (case, model), t, r in itertools.product(MIXED.items(), INTEGERS, INTEGERS):
        if case != "mul" or width(r) >= width(t):
            yield case, t, r, model
    for t in INTEGERS[:6]:
        rounded = each(lambda t, r, a, b: (a + (1 << amount(b, t) >> 1)) >> b)
        yield "arithmetic_right_shift", t, t, rounded
        yield "greater", f"u{t}".replace("48", "64"), "i1", each(lambda t, r, a, b: a > b)
    yield "intdiv", "i64", "i64", each(lambda t, r, a, b: quotient(a, b, t))
    for t, r in ("ui8", "i32"), ("i32", "i64"), ("i4", "i8"):
        yield "resize bilinear", t, r, lambda t, r, x: [2 * x[0], x[0] + x[1], 2 * x[1]]


def arguments(module):
    (function,) = module.ops
    return [(info.shape, info.element) for info in map(info_of, function.args)]


def drawn(draw, element, count):
    """Small values, the ends of the range, and values whose products are near those ends."""
    low, high = bounds(element)
    reach = draw.choice([3, width(element), math.isqrt(high), high // 2, high])
    ends = [low, low + 1, high] if draw.random() < 0.3 else []
    return [draw.choice([*ends, *[draw.randint(max(low, -reach), min(high, reach))] * 3]) for _ in range(count)]


@pytest.mark.parametrize("share", [0.04, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_integers_of_every_width_are_exact_or_refused(share):
    draw, exact, refused = random.Random(0), 0, 0
    for case, t, r, model in (entry for entry in integer_cases() if draw.random() < share):
        module = tosa_ext.parse(program(case, A=t, R=r, D=accumulator_of(t)))
        run = tosa_ext.compile(module)
        for attempt in range(round(8 + 22 * share)):
            values = [drawn(draw, str(element), math.prod(shape)) for shape, element in arguments(module)]
            if "shift" in case and attempt:
                values[1] = [draw.randrange(width(t)) for _ in values[1]]
            typed = zip(values, arguments(module), strict=True)
            inputs = [np.array(each, dtype_of(element)).reshape(shape) for each, (shape, element) in typed]
            try:
                expected = model(t, r, *values)
            except Undefined:
                refused += 1
                with pytest.raises(tosa_ext.Error, match=r"overflows|must be in|by zero"):
                    run(*inputs)
            else:
                exact += 1
                assert run(*inputs)[0].ravel().tolist() == expected, (case, t, r, values)
    assert exact > refused > 20


def run_case(case, *values, **types):
    module = tosa_ext.parse(program(case, **types))
    typed = zip(values, arguments(module), strict=True)
    inputs = [np.resize(np.array(each, dtype_of(element)), shape) for each, (shape, element) in typed]
    return tosa_ext.run(module, *inputs)[0].ravel().tolist()


TINY = 2.0**-40


@pytest.mark.parametrize(
    ("case", "values", "first"),
    [
        ("add", [1, TINY], 1 + TINY),
        ("clamp", [1 - TINY], 1 - TINY),
        ("reduce_max", [1 + TINY], 1 + TINY),
        ("reduce_sum", [1 + TINY], 4 + 4 * TINY),
        ("max_pool2d", [1 + TINY], 1 + TINY),
        ("avg_pool2d", [[1, TINY]], 0.5 + TINY / 2),
        ("matmul", [1 + TINY, 1], 2 + 2 * TINY),
        ("conv2d", [1 + TINY, 1, TINY], 2 + 3 * TINY),
        ("conv3d", [1, 1 + TINY, TINY], 2 + 3 * TINY),
        ("depthwise_conv2d", [1 + TINY, 1, TINY], 2 + 3 * TINY),
        ("transpose_conv2d", [1 + TINY, 1, TINY], 1 + 2 * TINY),
        ("resize bilinear", [1 + TINY], 1 + TINY),
        ("rfft2d", [1 + TINY], 4 + 4 * TINY),
        ("cast", [1 + TINY], 1 + TINY),
        ("reciprocal", [3], 1 / 3),
        ("rsqrt", [2], 1 / math.sqrt(2)),
    ],
)
def test_f64_never_goes_through_f32(case, values, first):
    assert run_case(case, *values, A="f64", D="f32")[0] == first


def test_argmax_tells_close_f64_apart():
    assert run_case("argmax", [1, 1, 1 + TINY, 1], A="f64", R="i64") == [2]


@pytest.mark.parametrize(
    ("source", "target", "values", "expected"),
    [
        ("f32", "i1", [0.0, -0.0, 0.25, math.nan], [False, False, True, True]),
        ("i1", "f64", [True, False], [1.0, 0.0]),
        ("f32", "i4", [7.5, -8.6, 6.5], [7, -8, 6]),
        ("f64", "i48", [2.0**47, 2.0**40 + 1, -math.inf], [2**47 - 1, 2**40 + 1, -(2**47)]),
        ("f64", "ui64", [2.0**64, 2.0**63, -1], [2**64 - 1, 2**63, 0]),
        # Each lies just beside a tie, onto which a first rounding would move it.
        ("f64", "bf16", [1 + 2**-8 + TINY, 1 + 3 * 2**-8 - TINY, 1e300], [1 + 2**-7, 1 + 2**-7, math.inf]),
        ("f64", "f8E4M3FN", [-1 - 2**-4 - TINY, 1e-300], [-1.125, 0]),
        ("f64", "f16", [1 + 2**-11 + TINY], [1 + 2**-10]),
        ("i64", "bf16", [2**60 + 2**52 + 1, -(2**60) - 3 * 2**52 + 1], [2**60 + 2**53, -(2**60) - 2**53]),
        ("i64", "f32", [2**60 + 2**36 + 1], [2**60 + 2**37]),
        ("ui64", "f32", [2**63 + 2**39 + 1], [2**63 + 2**40]),
    ],
)
def test_casts_round_once(source, target, values, expected):
    assert run_case("cast", values, A=source, R=target)[: len(values)] == expected


@pytest.mark.parametrize(
    ("case", "types"),
    [
        *((case, {"A": "i32"}) for case in ("exp", "reciprocal", "pow", "reduce_all", "table")),
        *((case, {"A": "i1"}) for case in ("add", "maximum", "abs", "max_pool2d")),
        *((case, {"A": "f32"}) for case in ("clz", "bitwise_and", "logical_left_shift")),
        *((case, {"A": QUANTIZED[0]}) for case in ("add", "mul", "abs", "sigmoid", "matmul")),
        ("arithmetic_right_shift", {"A": "ui8"}),
        ("matmul", {"A": "i8", "R": "f32"}),
        ("resize bilinear", {"A": "i8"}),
        ("resize", {"A": "i8", "R": "f32"}),
        ("rescale 16", {"A": "i64", "R": "i8"}),
        ("avg_pool2d", {"A": "i64", "D": "i32"}),
    ],
)
def test_an_op_without_a_plain_meaning_is_read_and_does_not_run(case, types):
    module = tosa_ext.parse(program(case, **types))
    with pytest.raises(tosa_ext.Error, match="no meaning for the types"):
        tosa_ext.run(module, *(np.ones(shape, dtype_of(element)) for shape, element in arguments(module)))
    with pytest.raises(tosa_ext.Error, match=r"does not support the types|which TOSA 1.0 does not have"):
        tosa_ext.transform(module, "tosa-validate")


@pytest.mark.parametrize("zeros", list(itertools.product([0.0, -0.0], repeat=2)))
def test_the_order_decides_between_zeros(zeros):
    first, last = zeros
    results = [
        run_case("reduce_max", [-1, *zeros, -1], A="f32")[0],
        run_case("max_pool2d", [*zeros, -1, -1], A="f32")[0],
        run_case("clamp", [first], A="f32")[0],
        run_case("reduce_min", [1, *zeros, 1], A="f32")[0],
    ]
    assert not any(results)
    assert np.signbit(results).tolist() == np.signbit([first, first, first, last]).tolist()


@pytest.mark.parametrize("shape", [(), (1,), (1000,)])
@pytest.mark.parametrize(
    ("zero", "low", "high"), list(itertools.product([0.0, -0.0], [-1.0, 0.0, -0.0], [1.0, 0.0, -0.0]))
)
def test_a_clamp_keeps_its_inputs_zero_at_the_lower_bound_alone(shape, zero, low, high):
    bounds = f"min_val = {low} : f32, max_val = {high} : f32"
    y = run_op("clamp", np.full(shape, zero, np.float32), attributes=bounds)
    assert y.tobytes() == np.full(shape, zero if high else high, np.float32).tobytes()


def test_torch_mlirs_encoder_gives_pytorchs_output():
    module = tosa_ext.load(shared_file("other-tools/encoder.torch-mlir.mlir"))
    x, expected = np.load(shared_file("other-tools/encoder.npz")).values()
    np.testing.assert_allclose(tosa_ext.run(module, x)[0], expected, atol=2e-6, rtol=0)
