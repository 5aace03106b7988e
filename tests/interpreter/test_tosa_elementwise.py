"""The elementwise and reduction kernels, against the spec's arithmetic on Python's own numbers."""

import math
import operator
import tracemalloc
from fractions import Fraction
from itertools import accumulate

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays, mutually_broadcastable_shapes

import tosa_ext
from tests.tosa_programs import run_op
from tosa_ext.dialects.base import element_of

FLOATS = [np.float16, ml_dtypes.bfloat16, np.float32]
INF, NAN = math.inf, math.nan


def integers(bits):
    low, high = -(1 << (bits - 1)), (1 << (bits - 1)) - 1
    return st.sampled_from([low, low + 1, -1, 0, 1, high]) | st.integers(-9, 33) | st.integers(low, high)


def wrapped(value, bits):
    return (value + (1 << (bits - 1))) % (1 << bits) - (1 << (bits - 1))


def fitting(value):
    """None stands for a violated REQUIRE."""
    return value if -(2**31) <= value < 2**31 else None


def check(expected, run):
    expected = np.asarray(expected, object)
    if None in expected.ravel().tolist():
        with pytest.raises(tosa_ext.Error, match=r"overflows i32|by zero|shift must be in"):
            run()
    else:
        assert run().tolist() == expected.tolist()


def broadcast_pair(data, bits, second=None):
    shapes = data.draw(mutually_broadcastable_shapes(num_shapes=2, max_dims=2, max_side=2))
    padded = [(1,) * (len(shapes.result_shape) - len(shape)) + shape for shape in shapes.input_shapes]
    elements = integers(bits), integers(bits) if second is None else second
    return [data.draw(arrays(f"int{bits}", shape, elements=e)) for shape, e in zip(padded, elements, strict=True)]


def each(model, *operands):
    return np.frompyfunc(model, len(operands), 1)(*(operand.astype(object) for operand in operands))


BINARY = {
    "add": lambda a, b: fitting(a + b),
    "sub": lambda a, b: fitting(a - b),
    "intdiv": lambda a, b: fitting(math.trunc(Fraction(a, b))) if b else None,
    "maximum": max,
    "minimum": min,
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
}


@pytest.mark.parametrize("op", BINARY)
@settings(max_examples=25)
@given(data=st.data())
def test_integer_binary(op, data):
    a, b = broadcast_pair(data, 32)
    check(each(BINARY[op], a, b), lambda: run_op(op, a, b))


SHIFTS = {
    ("logical_left_shift", ""): lambda x, n, bits: wrapped(x << n, bits),
    ("logical_right_shift", ""): lambda x, n, bits: wrapped(x % 2**bits >> n, bits),
    ("arithmetic_right_shift", "round = false"): lambda x, n, bits: x // 2**n,
    ("arithmetic_right_shift", "round = true"): lambda x, n, bits: math.floor(Fraction(x, 2**n) + Fraction(1, 2)),
}


@pytest.mark.parametrize(("op", "attributes"), SHIFTS)
@given(data=st.data(), bits=st.sampled_from([8, 16, 32]))
def test_shifts(op, attributes, data, bits):
    a, b = broadcast_pair(data, bits, st.integers(-1, bits))
    expected = each(lambda x, n: SHIFTS[op, attributes](x, n, bits) if 0 <= n < bits else None, a, b)
    check(expected, lambda: run_op(op, a, b, attributes=attributes))


@given(data=st.data(), bits=st.sampled_from([8, 16, 32]), shift=st.sampled_from([0, 1, 15, 31, 62, 63]))
def test_mul(data, bits, shift):
    a, b = broadcast_pair(data, bits)
    shift *= bits == 32
    expected = each(lambda x, y: fitting((x * y + 2**shift // 2) >> shift) if shift else wrapped(x * y, 32), a, b)
    check(expected, lambda: run_op("mul", a, b, np.int8([shift]), element="i32"))


@given(x=integers(32))
def test_integer_unary(x):
    array, zero = np.array(x, np.int32), np.int32([0])
    check(fitting(abs(x)), lambda: run_op("abs", array))
    check(fitting(-x), lambda: run_op("negate", array, zero, zero))
    check(32 - (x % 2**32).bit_length(), lambda: run_op("clz", array))
    check(-x - 1, lambda: run_op("bitwise_not", array))


def test_negate_saturates_narrow_types():
    assert run_op("negate", np.int8([-128, 0, 127]), np.int8([5]), np.int8([-3])).tolist() == [127, 2, -125]
    assert run_op("negate", np.int16([-32768]), np.int16([0]), np.int16([0])).tolist() == [32767]


@given(values=st.lists(integers(32), min_size=1, max_size=4))
def test_reduce_sum_checks_every_partial_sum(values):
    sums = [fitting(total) for total in accumulate(values)]
    check(
        [None if None in sums else sums[-1]],
        lambda: run_op("reduce_sum", np.int32(values), attributes="axis = 0 : i32"),
    )


def test_an_error_names_the_op_and_its_line():
    with pytest.raises(tosa_ext.Error, match=r":2:11: error: 'tosa.intdiv' op the quotient overflows i32: 2147483648"):
        run_op("intdiv", np.int32([-(2**31)]), np.int32([-1]))


def same(actual, expected):
    """Equal, with the sign of zero, and with NaN equal to NaN."""
    return [repr(value) for value in actual.astype(float).ravel().tolist()] == [repr(float(x)) for x in expected]


SPECIAL = {
    "abs": [INF, 0, 0, INF],
    "ceil": [-INF, -0.0, 0, INF],
    "floor": [-INF, -0.0, 0, INF],
    "cos": [NAN, 1, 1, NAN],
    "sin": [NAN, -0.0, 0, NAN],
    "erf": [-1, -0.0, 0, 1],
    "tanh": [-1, -0.0, 0, 1],
    "exp": [0, 1, 1, INF],
    "log": [NAN, -INF, -INF, INF],
    "reciprocal": [-0.0, -INF, INF, 0],
    "rsqrt": [NAN, -INF, INF, 0],
    "sigmoid": [0, 0.5, 0.5, 1],
}


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("op", SPECIAL)
def test_special_values(op, dtype):
    assert same(run_op(op, np.array([-INF, -0.0, 0, INF, NAN], dtype)), [*SPECIAL[op], NAN])


FUNCTIONS = {
    **{name: getattr(math, name) for name in ("cos", "sin", "erf", "tanh", "exp", "log")},
    "reciprocal": lambda x: 1 / x,
    "rsqrt": lambda x: x**-0.5,
    "sigmoid": lambda x: (1 + math.tanh(x / 2)) / 2,
}


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("op", FUNCTIONS)
def test_functions_are_within_one_ulp(op, dtype):
    x = np.geomspace(0.01, 10, 200).astype(dtype)
    expected = [FUNCTIONS[op](value) for value in x.astype(float)]
    np.testing.assert_allclose(run_op(op, x).astype(float), expected, rtol=float(ml_dtypes.finfo(dtype).eps))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("mode", "largest", "smallest", "clamped"),
    [
        ("PROPAGATE", [NAN, NAN, NAN, 4], [NAN, NAN, NAN, 3], [NAN, 2, NAN, 2]),
        ("IGNORE", [1, 2, NAN, 4], [1, 2, NAN, 3], [-1, 2, -1, 2]),
    ],
)
def test_nan_modes(dtype, mode, largest, smallest, clamped):
    a, b = pair = np.array([[NAN, 2, NAN, 3], [1, NAN, NAN, 4]], dtype)
    mode, element = f"nan_mode = {mode}", element_of(dtype)
    for op, expected in (("max", largest), ("min", smallest)):
        assert same(run_op(f"{op}imum", a, b, attributes=mode), expected)
        assert same(run_op(f"reduce_{op}", pair, attributes=f"{mode}, axis = 0 : i32"), expected)
    bounds = f"min_val = -1.0 : {element}, max_val = 2.0 : {element}"
    assert same(run_op("clamp", a, attributes=f"{mode}, {bounds}"), clamped)


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_signalling_nan_is_ignored_too(dtype):
    x = np.array([INF, 1, INF, 2, INF], dtype).reshape(1, 5, 1, 1)
    x.view(f"u{x.itemsize}")[:, ::2] += 1
    axis = "axis = 1 : i32, nan_mode = IGNORE"
    window = "kernel = array<i64: 5, 1>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, nan_mode = IGNORE"
    assert run_op("reduce_min", x, attributes=axis).item() == 1
    assert run_op("max_pool2d", x, attributes=window).item() == 2
    assert run_op("argmax", x, attributes=axis, element="i32").item() == 3


def test_clamp_compares_unsigned_values_as_unsigned():
    bounds = "min_val = 5 : ui8, max_val = 210 : ui8"
    assert run_op("clamp", np.uint8([0, 200, 255]), attributes=bounds).tolist() == [5, 200, 210]


def test_large_operands_need_little_scratch():
    a, b = np.arange(2048, dtype=np.int32)[:, None], np.arange(2048, dtype=np.int32)[None]
    tracemalloc.start()
    result = run_op("mul", 4 * a, b, np.int8([2]))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    np.testing.assert_array_equal(result, a * b)
    assert peak < 1.5 * result.nbytes


def test_a_wider_working_copy_is_held_to_the_limit_on_tensors(monkeypatch):
    monkeypatch.setenv("TOSA_EXT_MAX_TENSOR_BYTES", "1000")
    with pytest.raises(tosa_ext.Error, match="in bytes is 1600, over the limit"):
        run_op("reduce_sum", np.full(200, 2**30, np.int32), attributes="axis = 0 : i32")


@pytest.mark.parametrize(
    ("base", "exponent", "rule"),
    [(-2, 2, "must not be negative"), (0, 0, "positive exponent"), (INF, 1, "finite"), (2, NAN, "finite")],
)
def test_pow_refuses_what_the_spec_leaves_open(base, exponent, rule):
    with pytest.raises(tosa_ext.Error, match=rule):
        run_op("pow", np.float32([4, base]), np.float32([0.5, exponent]))


def test_ranks_must_agree_at_run_time_but_for_a_converters_scalar():
    text = """func.func @main(%a: tensor<*xf32>, %b: tensor<{0}f32>) -> tensor<*xf32> {{
      %0 = tosa.add %a, %b : (tensor<*xf32>, tensor<{0}f32>) -> tensor<*xf32>
      return %0 : tensor<*xf32> }}"""
    x = np.float32([[1, 2]])
    assert tosa_ext.run(tosa_ext.parse(text.format("")), x, np.array(3, np.float32))[0].tolist() == [[4, 5]]
    with pytest.raises(tosa_ext.Error, match="ranks must agree, got 2 and 1"):
        tosa_ext.run(tosa_ext.parse(text.format("*x")), x, x[0])
