"""numpy code gives the same types, shapes and bits on symbolic arrays as on real ones."""

import zlib

import ml_dtypes
import numpy as np
import pytest

from tests.lab.prove.following import Followed, same_bits, values_of

INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
FLOATS = ["float16", "float32", "float64", ml_dtypes.bfloat16]
ALL = ["bool", *INTEGERS, *FLOATS]
FP8 = [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]


def written_to(a, b):
    result = np.zeros_like(a)
    row = result[0]
    row += a[1]
    earlier = result * 3
    result[1:, ::2] = b[:1, ::2]
    result[a > b] = 5
    return np.concatenate([result, earlier])


def summed_by_scalars(a, b):
    total = first = a[0, 0]
    total += a[0, 1]
    return np.stack([first, total, a[0, 0]])


ON_ALL = """
a + b; a * b; a / b; a < b; a <= b; a > b; a >= b; a == b; a != b; np.maximum(a, b); np.minimum(a, b); np.fmax(a, b)
np.fmin(a, b); a.astype(b.dtype); np.where(a, a, b); np.where(a > b, a, 3); np.logical_xor(a, b); np.logical_not(a)
np.logical_and(a, b) | np.logical_or(a, b); np.isnan(a); np.isinf(a); np.isfinite(a); a * 2.5; 1 + a; a > 300
np.clip(a, b[0], b[1]); np.concatenate([a, b], 1); np.select([a > b, a > 0], [a, b], 1); a.max(1); a.min(); a.any(0)
a.all(); a.argmax(1); a.argmin(); np.count_nonzero(a, 0); np.pad(a, 1, constant_values=1); np.pad(a, 2, "reflect")
np.lib.stride_tricks.sliding_window_view(a, 2, 1); np.roll(a, 1).T[::-1]
np.split(a, 3, 1)[1]; np.diff(a); np.square(a); np.full_like(a, 1)
"""
ON_NUMBERS = "a - b; -a; abs(a); np.sign(a); a.clip(2, 100); a**2; np.round(a); np.floor(a); a.cumsum(1); a * a - a * a"
ON_INTEGERS = """
a // b; a % b; np.fmod(a, b); a << b; a >> b; a & b; a | b; a ^ b; ~a; a // 7; a % 7; a >> 3; a << 5; a & 15; a**3
np.divmod(a, 4)[1]; a.sum(); a.sum(0, a.dtype); a.prod(1); a @ b.T; a[0] @ b.T; np.dot(a, b[0]); a.clip(-999, 999)
np.einsum("ij,kj->ki", a, b); np.tensordot(a, b, (0, 0)); np.add(a, b, dtype=np.int64); a.view(f"i{a.itemsize}")
np.take(a, b % 3, 1); a.take(b, mode="clip") if b.dtype != np.uint64 else a; a[(b % 2).astype(int) - 1]
np.take_along_axis(a, b % 3, 1); np.take_along_axis(np.arange(5)[::-1] ** 2, b[0] % 5, 0); (a + b) * (a - b) + b * b
a ^ np.array(1 << 8 * a.itemsize - 1).astype(a.dtype); np.maximum(a // 2 + 9, b // 2 + 9); (a.sum(1) * 2**20 + 5) >> 21
np.where(a // 2 + 3 < b // 2 + 3, a // 2 + 3, 7); (a * 100).astype(np.int8) + (b * 77).astype(np.int8); (a * 8 + 3) >> 2
written_to(a, b); summed_by_scalars(a, b); a.view(f"f{a.itemsize}") if a.itemsize > 1 else a
"""
ON_FLOATS = """
np.sqrt(a); np.ceil(a); np.trunc(a); np.rint(a); np.reciprocal(a); np.copysign(a, b); np.signbit(a); np.fabs(a)
a.view(f"i{a.itemsize}")
"""


def cases():
    for text, types in (ON_ALL, ALL), (ON_NUMBERS, INTEGERS + FLOATS), (ON_INTEGERS, INTEGERS), (ON_FLOATS, FLOATS):
        for expression in text.strip().replace("\n", ";").split(";"):
            yield pytest.param(expression.strip(), types, id=expression.strip())
    yield pytest.param("a.astype(b.dtype)", ["float16", "float32", ml_dtypes.bfloat16, *FP8], id="fp8")


def compare(expression, types, draws, with_z3):
    rng, function, compared = (
        np.random.default_rng(zlib.crc32(expression.encode())),
        eval(f"lambda a, b: {expression}"),
        0,
    )
    while compared < draws:
        first, second = (types[index] for index in rng.integers(len(types), size=2))
        a, b = values_of(rng, first, (2, 3)), values_of(rng, second if rng.random() < 0.6 else first, (2, 3))
        try:
            expected = np.asarray(function(a, b))
        except (TypeError, IndexError, OverflowError):
            continue  # numpy has no such function for these types.
        if set(types) == set(INTEGERS) and np.result_type(a, b).kind == "f":
            continue
        followed = Followed()
        result = function(followed.unknown(a), followed.unknown(b))
        assert (result.dtype, result.shape) == (expected.dtype, expected.shape), (a.dtype, b.dtype)
        values, unsure = followed.value(result)
        assert (same_bits(values, expected) | unsure).all(), (a, b, values, expected)
        assert not unsure.any() or not set(types) <= set(INTEGERS), "nothing about integers is open"
        followed.check_encodings(result, with_z3)
        compared += 1


@pytest.mark.parametrize(("expression", "types"), list(cases()))
def test_numpy_gives_the_same(expression, types):
    with np.errstate(all="ignore"):
        compare(expression, types, draws=2, with_z3=0)


@pytest.mark.parametrize(
    "expression", ["a // b", "(a * b >> 3) % 5", "a << b", "np.maximum(a, b) ^ ~a", "np.rint(a / b)"]
)
def test_z3_gives_the_same(expression):
    with np.errstate(all="ignore"):
        compare(expression, INTEGERS[:6], draws=1, with_z3=2)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("expression", "types"), list(cases()))
def test_numpy_and_z3_give_the_same_on_many_values(expression, types):
    with np.errstate(all="ignore"):
        compare(expression, types, draws=40, with_z3=0)
        compare(expression, types, draws=6, with_z3=1)
