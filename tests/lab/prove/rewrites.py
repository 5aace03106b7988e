"""Pairs of programs, each with the verdict that arithmetic gives. The verdicts are model-labelled."""

from typing import Any, NamedTuple

import numpy as np

from tests.lab.prove.programs import f16, f32, i8, i16, i32


class Rewrite(NamedTuple):
    name: str
    inputs: str
    before: Any
    after: Any
    reals: bool = False


def same(t, x, *others):
    return x


def nchw(t, x):
    return t.transpose(x, perms=(0, 3, 1, 2))


def swapped(t, x):
    return t.transpose(x, perms=(0, 2, 1))


def pool(t, x, size=3, pad=(0, 0, 0, 0)):
    return t.max_pool2d(x, kernel=(size, size), stride=(1, 1), pad=pad)


def negated(t, x):
    zero = f32(0) if x.element == "f32" else i32(0)
    return t.negate(x, zero, zero)


def weights(*shape, dtype=np.int8):
    return np.random.default_rng(0).integers(-128, 128, shape).astype(dtype)


BORDER = [0, 0, 1, 1, 1, 1, 0, 0]
RELU_TABLE = np.arange(-128, 128).clip(0).astype(np.int8)
SCALES = [1518500250, 1073741824, 2000000001], [38, 39, 40]

# fmt: off
RIGHT = [
    Rewrite("clamps merge at a real size", "1x56x56x64xi8",
            lambda t, x: t.limit(t.limit(x, -10, 50), 0, 90), lambda t, x: t.limit(x, 0, 50)),
    Rewrite("float clamps merge", "5xf32",
            lambda t, x: t.limit(t.limit(x, -1.0, 6.0), 0.5, 9.0), lambda t, x: t.limit(x, 0.5, 6.0)),
    Rewrite("a large constant passes through a transpose", "1x28x28x16xi32",
            lambda t, x: nchw(t, t.add(x, weights(1, 28, 28, 16, dtype=np.int32))),
            lambda t, x: t.add(nchw(t, x), weights(1, 28, 28, 16, dtype=np.int32).transpose(0, 3, 1, 2).copy())),
    Rewrite("addition commutes at a real size", "1x56x56x64xi32 1x1x1x64xi32",
            lambda t, a, b: t.add(a, b), lambda t, a, b: t.add(b, a)),
    Rewrite("a slice of a concat", "3x4xf16 3x5xf16",
            lambda t, a, b: t.slice(t.concat(a, b, axis=1), [0, 4], [3, 5]), lambda t, a, b: b),
    Rewrite("x + x is 2x", "3xf32", lambda t, x: t.add(x, x), lambda t, x: t.times(x, f32(2))),
    Rewrite("x * 1 is x", "3xf16", lambda t, x: t.times(x, f16(1)), same),
    Rewrite("a - b is a + -b", "3xf32 3xf32", lambda t, a, b: t.sub(a, b), lambda t, a, b: t.add(a, negated(t, b))),
    Rewrite("i16 survives f32", "3xi16", lambda t, x: t.cast(t.cast(x, to="f32"), to="i16"), same),
    Rewrite("f16 survives f32", "3xf16", lambda t, x: t.cast(t.cast(x, to="f32"), to="f16"), same),
    Rewrite("floor twice", "3xf32", lambda t, x: t.floor(t.floor(x)), lambda t, x: t.floor(x)),
    Rewrite("negation twice, where defined", "3xi32", lambda t, x: negated(t, negated(t, x)), same),
    Rewrite("constants add up, where defined", "3xi32",
            lambda t, x: t.add(t.add(x, i32(5)), i32(-9)), lambda t, x: t.add(x, i32(-4))),
    Rewrite("products associate", "2xi32 2xi32 2xi32",
            lambda t, a, b, c: t.times(t.times(a, b), c), lambda t, a, b, c: t.times(a, t.times(b, c))),
    Rewrite("a product distributes", "2xi8 2xi8 2xi8",
            lambda t, a, b, c: t.add(t.times(a, b, to="i32"), t.times(a, c, to="i32")),
            lambda t, a, b, c: t.times(t.cast(a, to="i32"), t.add(t.cast(b, to="i32"), t.cast(c, to="i32")))),
    Rewrite("two divisions are one", "3xi32",
            lambda t, x: t.intdiv(t.intdiv(x, i32(3)), i32(5)), lambda t, x: t.intdiv(x, i32(15))),
    Rewrite("x / x is 1, where defined", "3xi32", lambda t, x: t.intdiv(x, x), lambda t, x: i32([1, 1, 1])),
    Rewrite("a shifted product is a rounding shift", "3xi32",
            lambda t, x: t.times(x, i32(1), 5), lambda t, x: t.arithmetic_right_shift(x, i32(5), round=True)),
    Rewrite("De Morgan", "3xi32 3xi32", lambda t, a, b: t.bitwise_not(t.bitwise_and(a, b)),
            lambda t, a, b: t.bitwise_or(t.bitwise_not(a), t.bitwise_not(b))),
    Rewrite("a select is a maximum", "3xi32 3xi32",
            lambda t, a, b: t.select(t.greater(a, b, to="i1"), a, b, to="i32"), lambda t, a, b: t.maximum(a, b)),
    Rewrite("a table is a clamp", "2x9xi8", lambda t, x: t.table(x, RELU_TABLE), lambda t, x: t.limit(x, 0, 127)),
    Rewrite("no leading zero means negative", "2xi32",
            lambda t, x: t.equal(t.clz(x), i32(0), to="i1"), lambda t, x: t.greater(i32(0), x, to="i1")),
    Rewrite("a rescale in other words", "4xi32",
            lambda t, x: t.scale(x, 1518500250, 40), lambda t, x: t.scale(x, 759250125, 39)),
    Rewrite("double rounding is single up to shift 31", "4xi32",
            lambda t, x: t.scale(x, 1518500250, 31, "i16", "DOUBLE_ROUND"),
            lambda t, x: t.scale(x, 1518500250, 31, "i16")),
    Rewrite("a rescale is a shifted product", "4xi32",
            lambda t, x: t.scale(x, 1234567891, 40, "i32"), lambda t, x: t.times(x, i32(1234567891), 40)),
    Rewrite("a rescale passes through a max pool", "1x4x4x2xi8",
            lambda t, x: pool(t, t.scale(x, 1518500250, 31, zeros=(3, -7))),
            lambda t, x: t.scale(pool(t, x), 1518500250, 31, zeros=(3, -7))),
    Rewrite("a clamp passes through a max pool", "1x14x14x8xi16",
            lambda t, x: pool(t, t.limit(x, -5, 600), pad=(1, 1, 1, 1)),
            lambda t, x: t.limit(pool(t, x, pad=(1, 1, 1, 1)), -5, 600)),
    Rewrite("a float clamp passes through a max pool", "1x4x4x1xf32",
            lambda t, x: pool(t, t.limit(x, 0.5, 6.0)), lambda t, x: t.limit(pool(t, x), 0.5, 6.0)),
    Rewrite("two max pools are one", "1x7x7x2xi8", lambda t, x: pool(t, pool(t, x)), lambda t, x: pool(t, x, 5)),
    Rewrite("a pad of -inf joins a max pool", "1x4x4x1xf32",
            lambda t, x: pool(t, t.pad(x, BORDER, f32(-np.inf))), lambda t, x: pool(t, x, pad=(1, 1, 1, 1))),
    Rewrite("a product transposed", "1x3x4xi8 1x4x2xi8",
            lambda t, a, b: swapped(t, t.product(a, b)), lambda t, a, b: t.product(swapped(t, b), swapped(t, a))),
    Rewrite("a sum in another order", "64xi8", lambda t, x: t.reduce_sum(t.cast(x, to="i32"), axis=0),
            lambda t, x: t.reduce_sum(t.reverse(t.cast(x, to="i32"), axis=0), axis=0)),
    Rewrite("a float sum passes through a transpose", "2x8x5xf32",
            lambda t, x: swapped(t, t.reduce_sum(x, axis=1)), lambda t, x: t.reduce_sum(swapped(t, x), axis=2)),
    Rewrite("a sum of one float before another sum", "1x2xf32",
            lambda t, x: t.reduce_sum(t.reduce_sum(x, axis=0), axis=1), lambda t, x: t.reduce_sum(x, axis=1)),
    Rewrite("a bias joins the convolution", "1x5x5x3xi8 4xi32",
            lambda t, x, b: t.add(t.conv(x, weights(4, 3, 3, 3), i32(0)), t.reshape(b, [1, 1, 1, 4])),
            lambda t, x, b: t.conv(x, weights(4, 3, 3, 3), b)),
    Rewrite("a pad joins a strided convolution", "1x9x9x8xi8 8x3x3x8xi8 8xi32",
            lambda t, x, w, b: t.conv(t.pad(x, BORDER, i8(17)), w, b, 17, stride=(2, 2)),
            lambda t, x, w, b: t.conv(x, w, b, 17, (1, 1, 1, 1), (2, 2))),
    Rewrite("a pad joins a layer with constant weights", "1x8x8x4xi8",
            lambda t, x: t.scale(t.conv(t.pad(x, BORDER, i8(-3)), weights(3, 3, 3, 4), i32([7, 8, 9]), -3), *SCALES),
            lambda t, x: t.scale(t.conv(x, weights(3, 3, 3, 4), i32([7, 8, 9]), -3, (1, 1, 1, 1)), *SCALES)),
    Rewrite("a pad joins a float convolution", "1x4x4x2xf32 3xf32",
            lambda t, x, b: t.conv(t.pad(x, BORDER, f32(0)), weights(3, 3, 3, 2, dtype=np.float32), b),
            lambda t, x, b: t.conv(x, weights(3, 3, 3, 2, dtype=np.float32), b, 0, (1, 1, 1, 1))),
    Rewrite("an argmax passes through a transpose", "2x3x7xf32",
            lambda t, x: t.argmax(x, axis=2, to="i32"), lambda t, x: t.argmax(swapped(t, x), axis=1, to="i32")),
    Rewrite("a gather of what was scattered", "1x5x2xi8 1x2xi32 1x2x2xi8",
            lambda t, x, at, new: t.gather(t.scatter(x, at, new), at), lambda t, x, at, new: new),
    Rewrite("a function of a constant folds", "2xf32",
            lambda t, x: t.add(x, t.exp(f32(0))), lambda t, x: t.add(x, f32(1))),
    Rewrite("reals distribute", "3xf32 3xf32 3xf32", lambda t, a, b, c: t.times(a, t.add(b, c)),
            lambda t, a, b, c: t.add(t.times(a, b), t.times(c, a)), reals=True),
    Rewrite("real matrices associate", "1x2x3xf32 1x3x4xf32 1x4x2xf32",
            lambda t, a, b, c: t.product(t.product(a, b), c),
            lambda t, a, b, c: t.product(a, t.product(b, c)), reals=True),
    Rewrite("a positive factor passes through a relu", "3xf32",
            lambda t, x: t.times(t.limit(x, 0.0, "0x7F800000"), f32(3)),
            lambda t, x: t.maximum(t.times(x, f32(3)), f32(0)), reals=True),
    Rewrite("a real sum in another order", "9xf32", lambda t, x: t.tanh(t.reduce_sum(x, axis=0)),
            lambda t, x: t.tanh(t.reduce_sum(t.reverse(x, axis=0), axis=0)), reals=True),
]

WRONG = [
    Rewrite("sums do not associate, since they may overflow", "2xi32 2xi32 2xi32",
            lambda t, a, b, c: t.add(t.add(a, b), c), lambda t, a, b, c: t.add(a, t.add(b, c))),
    Rewrite("a wide sum may overflow in another order", "3xi32",
            lambda t, x: t.reduce_sum(x, axis=0), lambda t, x: t.reduce_sum(t.reverse(x, axis=0), axis=0)),
    Rewrite("a pad does not join weights that may be infinite", "1x1x1x1xf32 3x3x1x1xf32",
            lambda t, x, w: t.conv(t.pad(x, BORDER, f32(0)), w, f32(0), op="depthwise_conv2d"),
            lambda t, x, w: t.conv(x, w, f32(0), 0, (1, 1, 1, 1), op="depthwise_conv2d")),
    Rewrite("an unused division", "2xi32", same, lambda t, x: (t.intdiv(i32(1), t.bitwise_xor(x, i32(987654))), x)[1]),
    Rewrite("a product does not undo a division", "2xi32", lambda t, x: t.intdiv(t.times(x, i32(3)), i32(3)), same),
    Rewrite("one value, behind an op that stays", "1x56x56x64xi16", lambda t, x: t.bitwise_not(x),
            lambda t, x: t.select(t.equal(t.cast(y := t.bitwise_not(x), to="i32"), i32(12345, 4), to="i1"),
                                  x, y, to="i16")),
    Rewrite("one float", "2xf32", same,
            lambda t, x: t.select(t.equal(t.times(x, f32(3)), f32(7.5), to="i1"), f32(0), x, to="f32")),
    Rewrite("one float in a gap between two bounds", "2xf32", same,
            lambda t, x: t.select(t.logical_and(t.greater(x, f32(-1.0000002), to="i1"), t.greater(f32(-1), x, to="i1")),
                                  f32(0), x, to="f32")),
    Rewrite("one entry of a table", "2xi8",
            lambda t, x: t.table(x, RELU_TABLE), lambda t, x: t.table(x, np.where(RELU_TABLE == 93, 94, RELU_TABLE))),
    Rewrite("a multiplier that is one off", "2xi32",
            lambda t, x: t.scale(x, 1518500250, 45, "i16"), lambda t, x: t.scale(x, 1518500251, 45, "i16")),
    Rewrite("double rounding after a convolution", "1x3x3x2xi8",
            lambda t, x: t.scale(t.conv(x, weights(1, 3, 3, 2), i32(0)), 1518500250, 41, rounding="DOUBLE_ROUND"),
            lambda t, x: t.scale(t.conv(x, weights(1, 3, 3, 2), i32(0)), 1518500250, 41)),
    Rewrite("a pad of 0 does not join a max pool", "1x4x4x1xi8",
            lambda t, x: pool(t, t.pad(x, BORDER, i8(0))), lambda t, x: pool(t, x, pad=(1, 1, 1, 1))),
    Rewrite("a maximum of floats does not commute", "1xf32 1xf32",
            lambda t, a, b: t.maximum(a, b), lambda t, a, b: t.maximum(b, a)),
    Rewrite("two casts round twice", "2xi32",
            lambda t, x: t.cast(x, to="bf16"), lambda t, x: t.cast(t.cast(x, to="f32"), to="bf16")),
    Rewrite("a square is not transposed", "1x3x3xi16", lambda t, x: t.bitwise_xor(x, swapped(t, x)),
            lambda t, x: t.bitwise_and(x, i16(0, 3))),
    Rewrite("a slightly different real", "2xf32",
            lambda t, x: t.times(x, f32(3)), lambda t, x: t.times(x, f32(3.00001)), reals=True),
]
# fmt: on
