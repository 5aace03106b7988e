import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from xdsl.context import Context
from xdsl.dialects.builtin import FloatAttr, bf16, f16, f32, i1, i8, i16, i32
from xdsl.traits import Commutative
from xdsl.transforms.canonicalize import CanonicalizePass as XdslCanonicalizePass

import tosa_ext
from tests.tosa_programs import type_of
from tosa_ext import proposal as api
from tosa_ext.proposal import tosa

SHAPES = [(2, 3, 4), (4, 3, 2), (2, 2, 6), (6, 4), (24,)]


@given(data=st.data(), length=st.integers(1, 6))
def test_chains_of_reshapes_and_transposes_keep_their_result_and_never_repeat_an_op(data, length):
    x = y = np.arange(math.prod(SHAPES[0]), dtype=np.int32).reshape(SHAPES[0])
    lines = []
    for step in range(length):
        before = type_of(y)
        if data.draw(st.booleans()):
            perms = data.draw(st.permutations(range(y.ndim)))
            y = y.transpose(perms)
            call = f"tosa.transpose %{step} perms({list(perms)}) : ({before})"
        else:
            y = y.reshape(data.draw(st.sampled_from(SHAPES)))
            sizes, shape = f"dense<{[-1, *y.shape[1:]]}> : tensor<{y.ndim}xindex>", f"!tosa.shape<{y.ndim}>"
            lines.append(f"%s{step} = tosa.const_shape values({sizes}) : () -> {shape}")
            call = f"tosa.reshape %{step}, %s{step} : ({before}, {shape})"
        lines.append(f"%{step + 1} = {call} -> {type_of(y)}")
    body = "\n".join(lines)
    text = f"func.func @main(%0: {type_of(x)}) -> {type_of(y)} {{\n{body}\nreturn %{length} : {type_of(y)} }}"
    module = tosa_ext.transform(tosa_ext.parse(text), "canonicalize,tosa-validate")

    np.testing.assert_array_equal(tosa_ext.run(module, x)[0], y, strict=True)
    left = [op for op in module.walk() if op.name in ("tosa.reshape", "tosa.transpose")]
    assert not any(type(op.input1.owner) is type(op) for op in left)
    assert all(op.location.line.data > 1 for op in left)


def built(body, *types):
    return api.build_module(body, *(api.tensor_type(shape, element) for shape, element in types))


def left_by_canonicalize(module, **options):
    (function,) = tosa_ext.transform(module, "canonicalize", **options).ops
    return [op.name.removeprefix("tosa.") for op in function.body.ops if not op.name.startswith(("func", "tosa.const"))]


def clamp(build, x, low, high, nan_mode="PROPAGATE"):
    return build.emit(tosa.ClampOp, x, min_val=FloatAttr(low, f32), max_val=FloatAttr(high, f32), nan_mode=nan_mode)


def negate(build, x):
    return build.emit(tosa.NegateOp, x, *[build.zero_point(0, i8)] * 2)


def convolve(build, x, weight, pad=0):
    zero, window = build.zero_point(0, f32), {"pad": [0] * 4, "stride": [1, 1], "dilation": [1, 1]}
    padded = build.pad(x, [(0, 0), (pad, 0), (1, 1), (0, 0)])
    return build.emit(tosa.Conv2DOp, padded, weight, zero, zero, zero, acc_type=f32, **window)


def pool(build, x, fill, pad=1, nan_mode="PROPAGATE"):
    padded = build.pad(x, [(0, 0), (0, 0), (pad, 0), (0, 0)], fill)
    return build.emit(tosa.MaxPool2dOp, padded, kernel=[1, 2], stride=[1, 1], pad=[0] * 4, nan_mode=nan_mode)


def ones(build, value=1):
    return build.const(np.full((1, 1, 1, 1), value, np.float32))


TRAPS = {
    "plus zero": (f32, lambda b, x: b.elementwise(tosa.AddOp, x, 0.0)),
    "minus minus zero": (f32, lambda b, x: b.elementwise(tosa.SubOp, x, -0.0)),
    "times zero": (f32, lambda b, x: b.elementwise(tosa.MulOp, x, 0.0)),
    "times one, shifted": (i32, lambda b, x: b.elementwise(tosa.MulOp, x, 1, shift=1)),
    "a broadcast zero": (i32, lambda b, x: b.emit(tosa.AddOp, x, b.const(np.zeros((2, 1, 1, 1), np.int32)))),
    "a float equals itself": (f32, lambda b, x: b.emit(tosa.EqualOp, x, x)),
    "a float sum of one": (f32, lambda b, x: b.emit(tosa.ReduceSumOp, x, axis=0)),
    "saturating negations": (i8, lambda b, x: negate(b, negate(b, x))),
    "a clamp that replaces NaN": (f32, lambda b, x: clamp(b, x, -math.inf, math.inf, "IGNORE")),
    "NaN gets the outer bound": (f32, lambda b, x: clamp(b, clamp(b, x, 0, 6), -1, 7, "IGNORE")),
    "narrowing and widening": (i32, lambda b, x: b.cast(b.cast(x, i8), i32)),
    "saturating by way of a float": (i16, lambda b, x: b.cast(b.cast(x, f32), i8)),
    "f16 by way of bf16": (f16, lambda b, x: b.cast(b.cast(x, bf16), f32)),
    "a cast that the spec lacks": (i1, lambda b, x: b.cast(b.cast(x, i8), f32)),
    "an infinite weight": (f32, lambda b, x: convolve(b, x, ones(b, math.inf))),
    "an unknown weight": (f32, lambda b, x: convolve(b, x, x)),
    "a pad beyond level 8K": (f32, lambda b, x: convolve(b, x, ones(b), pad=8193)),
    "the least finite float": (f32, lambda b, x: pool(b, x, np.finfo(np.float32).min)),
    "a pad that beats NaN": (f32, lambda b, x: pool(b, x, -math.inf, nan_mode="IGNORE")),
    "a window of padding alone": (i8, lambda b, x: pool(b, x, -128, pad=2)),
    "65 inputs": (i8, lambda b, x: b.concat([b.concat([x] * 64, 0), x], 0)),
    "a sum that overflows": (i32, lambda b, x: b.elementwise(tosa.AddOp, b.const(np.int32([2**31 - 1, 0])), 1)),
    "growth": (i8, lambda b, x: b.emit(tosa.TileOp, b.const(np.int8([1, 2])), b.const_shape([10**5]))),
}


@pytest.mark.parametrize("name", TRAPS)
def test_what_must_stay(name):
    element, body = TRAPS[name]
    module = built(body, ((1, 2, 2, 1), element))
    assert tosa_ext.to_text(tosa_ext.transform(module, "canonicalize")) == tosa_ext.to_text(module)


def test_a_pad_joins_a_float_convolution():
    module = built(lambda b, x: convolve(b, x, ones(b, 3), pad=1), ((1, 1, 2, 1), f32))
    assert left_by_canonicalize(module) == ["conv2d"]
    (y,) = tosa_ext.run(tosa_ext.transform(module, "canonicalize"), np.float32([1, 2]).reshape(1, 1, 2, 1))
    assert y[0, :, :, 0].tolist() == [[0, 0, 0, 0], [0, 3, 6, 0]]


def test_an_unknown_size_may_be_stretched():
    def plus_zeros(count):
        return lambda b, x: b.emit(tosa.AddOp, x, b.const(np.zeros(count, np.int32)), result_types=[x.type])

    assert left_by_canonicalize(built(plus_zeros(3), ((None,), i32))) == ["add"]
    assert left_by_canonicalize(built(plus_zeros(1), ((None,), i32))) == []


@pytest.mark.parametrize("pair", list(itertools.product([(-0.0, 0.0), (0.0, -0.0), (-0.0, 1), (-1, -0.0)], repeat=2)))
def test_merged_clamps_keep_the_sign_of_zero(pair):
    module = built(lambda b, x: clamp(b, clamp(b, x, *pair[0]), *pair[1], "IGNORE"), ((5,), f32))
    x = np.float32([-2, -0.0, 0.0, 2, math.nan])
    before, after = (tosa_ext.run(each, x)[0] for each in (module, tosa_ext.transform(module, "canonicalize")))
    assert before.tobytes() == after.tobytes()


def test_huge_splats_fold_without_being_spelled_out():
    def body(build):
        huge = build.const(np.broadcast_to(np.int8(100), (10**6, 10**6)))
        return build.transpose(build.elementwise(tosa.MulOp, huge, huge), (1, 0))

    text = tosa_ext.to_text(tosa_ext.transform(built(body), "canonicalize"))
    assert "dense<10000> : tensor<1000000x1000000xi32>" in text and "tosa.mul" not in text


def test_large_constants_fold_only_in_place_of_their_operands():
    weights = np.arange(10**4, dtype=np.float32).reshape(100, 100)

    def shared(build, x):
        w = build.const(weights)
        return build.emit(tosa.AddOp, build.transpose(w, (1, 0)), build.emit(tosa.AddOp, w, x))

    assert left_by_canonicalize(built(lambda b: b.transpose(b.const(weights), (1, 0)))) == []
    assert left_by_canonicalize(built(shared, ((100, 100), f32))) == ["transpose", "add", "add"]


def test_elided_constants_and_undefined_ops_are_left():
    module = tosa_ext.parse("""
    func.func @main(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
      %c = "tosa.const"() <{values = dense_resource<__elided__> : tensor<4xf32>}> : () -> tensor<4xf32>
      %y = tosa.abs %c : (tensor<4xf32>) -> tensor<4xf32>
      %at = tosa.const_shape {values = dense<0> : tensor<1xindex>} : () -> !tosa.shape<1>
      %size = tosa.const_shape {values = dense<9> : tensor<1xindex>} : () -> !tosa.shape<1>
      %z = tosa.slice %x, %at, %size : (tensor<4xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<4xf32>
      return %y, %z : tensor<4xf32>, tensor<4xf32>
    }""")
    assert left_by_canonicalize(module) == ["abs", "slice"]


def test_an_op_with_a_proposals_meaning_is_only_folded_by_its_kernel():
    proposal = api.Proposal()
    proposal.kernel(tosa.AbsOp)(lambda op, x: x + 1)
    twice = built(lambda b, x: b.emit(tosa.AbsOp, b.emit(tosa.AbsOp, x)), ((2,), i32))
    assert left_by_canonicalize(twice) == ["abs"]
    assert left_by_canonicalize(twice, proposals=[proposal]) == ["abs", "abs"]
    constant = built(lambda b: b.emit(tosa.AbsOp, b.const(np.int32([-5, -5]))))
    assert "dense<-4>" in tosa_ext.to_text(tosa_ext.transform(constant, "canonicalize", proposals=[proposal]))


def test_a_proposals_own_folders_and_patterns_apply():
    proposal = api.Proposal()

    @proposal.op
    class KeepOp(tosa.AbsOp):
        name = "my.keep"

        def is_identity(self):
            return True

    @proposal.op
    class PlusOp(tosa.AddOp):
        name = "my.plus"

    module = built(lambda b, x: b.elementwise(PlusOp, b.emit(KeepOp, x), 0), ((2,), i32))
    assert left_by_canonicalize(module, proposals=[proposal]) == ["my.plus"]


def test_stock_xdsl_folds_our_ops():
    module = built(lambda b, x: b.reshape(b.reshape(b.elementwise(tosa.MulOp, 1.0, x), (2, 2)), (4,)), ((4,), f32))
    XdslCanonicalizePass().apply(Context(), module)
    assert [op.name for op in module.walk()] == ["builtin.module", "func.func", "func.return"]
    assert tosa.AddOp.has_trait(Commutative) and not tosa.MaximumOp.has_trait(Commutative)


def test_a_sum_of_one_float_goes_before_another_sum():
    def body(build, x):
        return build.emit(tosa.ReduceSumOp, build.emit(tosa.ReduceSumOp, x, axis=0), axis=2)

    module = built(body, ((1, 2, 2), f32))
    assert left_by_canonicalize(module) == ["reduce_sum"]
    (sums,) = tosa_ext.run(tosa_ext.transform(module, "canonicalize"), np.float32([[[-0.0, -0.0], [1, 2]]]))
    assert sums.tobytes() == np.float32([0.0, 3]).tobytes()
