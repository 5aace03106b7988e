"""Pairs of programs that differ on few inputs, and pairs that differ only by rounding; model-labelled."""

import numpy as np
from xdsl.dialects.builtin import FloatAttr, ModuleOp, f16, f32, i8, i16, i32
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Region

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import DenseAttr, dtype_of, info_of, tensor_type

OPS = {
    op.name.removeprefix("tosa."): op for op in vars(tosa).values() if str(getattr(op, "name", "")).startswith("tosa.")
}


class T:
    """A value under construction: `x.add(1).tanh()` adds two TOSA ops."""

    def __init__(self, value, block):
        self.value, self.block, self.info = value, block, info_of(value)

    def const(self, value, dtype=None):
        array = np.asarray(value, dtype or dtype_of(self.info.element))
        if dtype is None:
            array = array.reshape([1] * (self.info.rank - array.ndim) + list(array.shape))
        return self.emit(tosa.ConstOp, values=DenseAttr.of(array))

    def emit(self, op_type, *operands, **props):
        self.block.add_op(op := op_type.make(*(each.value for each in operands), **props))
        return T(op.results[0], self.block)

    def __getattr__(self, name):
        def build(*others, **props):
            return self.emit(OPS[name], self, *(x if isinstance(x, T) else self.const(x) for x in others), **props)

        return build

    def times(self, other, shift=0):
        return self.mul(other, self.const([shift], np.int8))

    def to(self, element):
        return self.cast(element=element)

    def zero(self):
        return self.const([0], dtype_of(self.info.element))

    def scaled(self, multiplier, shift, element, mode="SINGLE_ROUND", zero_point=0):
        parameters = self.const([multiplier], np.int32), self.const([shift], np.int8), self.zero()
        flags = {"scale32": True, "per_channel": False, "input_unsigned": False, "output_unsigned": False}
        target_zero = self.const([zero_point], dtype_of(element))
        return self.rescale(*parameters, target_zero, rounding_mode=mode, element=element, **flags)

    def conv(self, weights, bias):
        element = i32 if self.info.element == i8 else self.info.element
        constants = self.const(weights, weights.dtype), self.const(bias, dtype_of(element))
        windows = {"pad": [1] * 4, "stride": [1, 1], "dilation": [1, 1]}
        return self.conv2d(*constants, self.zero(), self.zero(), acc_type=element, element=element, **windows)


def program(build, *types):
    block = Block(arg_types=[tensor_type(shape, element) for shape, element in types])
    result = build(*(T(argument, block) for argument in block.args)).value
    block.add_op(ReturnOp(result))
    return ModuleOp([FuncOp("main", (block.arg_types, [result.type]), Region(block))])


def pair(before, after, *types):
    return lambda: (program(before, *types), program(after, *types))


def unless(test, usual, rare):
    return test.select(usual.const(rare), usual)


def residual(x, faulty=None):
    y = x
    for layer in range(12):
        y = y.sigmoid()
        y = (y.times(1.0003) if layer == faulty else y).add(x)
    return y


def variance(x, epsilon):
    squares = x.times(x).reduce_sum(axis=1)
    return x.times((squares.add(epsilon) if epsilon else squares).rsqrt())


_RANDOM = np.random.default_rng(0)
BYTES, FLOATS = _RANDOM.integers(-127, 128, (4, 3, 3, 3), np.int8), _RANDOM.normal(size=(4, 3, 3, 3)).astype(np.float32)
BIAS, GAIN = np.float32([0.5, -1, 2, 0]), np.float32([1.3, 0.7, -0.9, 3.1])
THRESHOLDS = _RANDOM.normal(0, 50, (5, 7)).astype(np.float32)
F, INTS, IMAGE = ((2, 3), f32), ((3,), i32), (1, 5, 5, 3)

WRONG = {
    "a threshold behind arithmetic": pair(
        lambda x: x.times(4).sub(3).greater_equal(1234.5), lambda x: x.times(4).sub(3).greater(1234.5), F
    ),
    "a threshold for each position": pair(
        lambda x: x.greater_equal(THRESHOLDS), lambda x: x.greater(THRESHOLDS), ((5, 7), f32)
    ),
    "a threshold on a sum of inputs": pair(
        lambda x, y: x.add(y).greater_equal(7654321), lambda x, y: x.add(y).greater(7654321), INTS, INTS
    ),
    "one i16 value, which no constant names": pair(
        lambda x: x.to(i32),
        lambda x: unless(x.to(i32).times(x.to(i32)).bitwise_xor(x.to(i32)).equal(12345**2 ^ 12345), x.to(i32), 0),
        ((2,), i16),
    ),
    "one pair of i8 values": pair(
        lambda x, y: x.to(i32),
        lambda x, y: unless(x.to(i32).times(256).add(y.to(i32)).equal(-19949), x.to(i32), 0),
        *[((1,), i8)] * 2,
    ),
    "one i32 value behind a transposition": pair(
        lambda x: x.transpose(perms=[1, 0]),
        lambda x: unless((t := x.transpose(perms=[1, 0])).sub(1000).equal(-987654321), t, 0),
        ((2, 3), i32),
    ),
    "double rounding at shift 56": pair(
        lambda x: x.scaled(1234567891, 56, i8, "DOUBLE_ROUND", -3),
        lambda x: x.scaled(1234567891, 56, i8, zero_point=-3),
        INTS,
    ),
    "double rounding after a convolution": pair(
        lambda x: x.conv(BYTES, [9, 0, -7, 1]).scaled(1518500250, 43, i8, "DOUBLE_ROUND"),
        lambda x: x.conv(BYTES, [9, 0, -7, 1]).scaled(1518500250, 43, i8),
        (IMAGE, i8),
    ),
    "a multiplier that is 1 too large": pair(
        lambda x: x.scaled(1518500250, 46, i16), lambda x: x.scaled(1518500251, 46, i16), INTS
    ),
    "two rescales become one": pair(
        lambda x: x.scaled(2**30, 31, i32).scaled(2**30, 40, i16), lambda x: x.scaled(2**30, 41, i16), INTS
    ),
    "ties go up": pair(lambda x: x.times(0.125).to(i16), lambda x: x.times(0.125).add(0.5).floor().to(i16), F),
    "a round trip through f16 is dropped": pair(lambda x: x.exp().to(f16).to(f32), lambda x: x.exp(), F),
    "i32 wraps on its way to i8": pair(lambda x: x.to(i8), lambda x: x.to(i16).to(i8), ((1,), f16)),
    "an argmax in 16 bits": pair(
        lambda x: x.argmax(axis=1, element=i32),
        lambda x: x.argmax(axis=1, element=i32).to(i16).to(i32),
        ((1, None), f32),
    ),
    "the last of equal maxima": pair(
        lambda x: x.argmax(axis=0, element=i32),
        lambda x: (i := x.reverse(axis=0).argmax(axis=0, element=i32)).const(3).sub(i),
        ((4,), f32),
    ),
    "an early layer is 0.03% large": pair(residual, lambda x: residual(x, 2), ((4,), f32)),
    "an epsilon is dropped": pair(lambda x: variance(x, 1e-7), lambda x: variance(x, 0), F),
    "a small element beside a huge one": pair(lambda x: x.add([1e20, 0, 1]), lambda x: x.add([1e20, 0, 1.001]), F),
    "sigmoid overflows": pair(lambda x: x.sigmoid(), lambda x: (e := x.exp()).times(e.add(1).reciprocal()), F),
    "exp is 0 far out": pair(lambda x: x.exp(), lambda x: unless(x.const(-60).greater(x), x.exp(), 0), F),
    "x - x is 0": pair(lambda x: x.sub(x), lambda x: x.const(np.zeros((2, 3))), F),
    "negation is 0 - x": pair(lambda x: x.negate(x.zero(), x.zero()), lambda x: x.const(0).sub(x), F),
    "a maximum over an axis drops NaN": pair(
        lambda x: x.reduce_max(axis=1), lambda x: x.reduce_max(axis=1, nan_mode="IGNORE"), ((2, 300), f16)
    ),
    "the last index of a long table": pair(
        lambda v, i: v.gather(i), lambda v, i: v.gather(i.bitwise_and(511)), ((1, 513, 1), i8), ((1, 2), i32)
    ),
    "a shift by 31": pair(
        lambda x, n: x.logical_right_shift(n),
        lambda x, n: x.logical_right_shift(n.minimum(n.const(5).times(6))),
        INTS,
        INTS,
    ),
    "an accumulator of 16 bits": pair(
        lambda x: x.conv(BYTES // 4, [0] * 4), lambda x: x.conv(BYTES // 4, [0] * 4).to(i16).to(i32), (IMAGE, i8)
    ),
}

RIGHT = {
    "a gain joins the weights": pair(
        lambda x: x.conv(FLOATS, BIAS).times(GAIN).maximum(0),
        lambda x: x.conv(FLOATS * GAIN[:, None, None, None], BIAS * GAIN).maximum(0),
        (IMAGE, f32),
    ),
    "the same before an argmax": pair(
        lambda x: x.conv(FLOATS, BIAS).times(GAIN).argmax(axis=3, element=i32),
        lambda x: x.conv(FLOATS * GAIN[:, None, None, None], BIAS * GAIN).argmax(axis=3, element=i32),
        (IMAGE, f32),
    ),
    "a bias joins the convolution": pair(
        lambda x: x.conv(FLOATS, BIAS).add(GAIN).tanh(), lambda x: x.conv(FLOATS, BIAS + GAIN).tanh(), (IMAGE, f32)
    ),
    "sums regroup": pair(lambda x, y, z: x.add(y).add(z), lambda x, y, z: x.add(y.add(z)), F, F, F),
    "a sum runs backwards": pair(
        lambda x: x.reduce_sum(axis=0), lambda x: x.reverse(axis=0).reduce_sum(axis=0), ((None, 2), f32)
    ),
    "two factors become one": pair(lambda x: x.times(0.1).times(3).sin(), lambda x: x.times(0.3).sin(), F),
    "the same in f16": pair(lambda x: x.times(0.7).times(0.3), lambda x: x.times(0.21), ((3,), f16)),
    "tanh by a sigmoid": pair(lambda x: x.tanh(), lambda x: x.times(2).sigmoid().times(2).sub(1), F),
    "a maximum is a clamp": pair(
        lambda x: x.maximum(0).minimum(6),
        lambda x: x.clamp(min_val=FloatAttr(0.0, f32), max_val=FloatAttr(6.0, f32)),
        F,
    ),
    "a maximum's operands swap": pair(lambda x, y: x.maximum(y), lambda x, y: y.maximum(x), F, F),
    "a needless clamp is dropped": pair(lambda x: x.maximum(-100).add(1).maximum(0), lambda x: x.add(1).maximum(0), F),
}
