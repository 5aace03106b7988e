"""Ops that move data or control compute the same after lowering: as LiteRT, as numpy, and on Arm's reference model."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import tosa_ext
from tests import one_ops
from tests.dialects.circle.programs import inferred_shapes, ints, one_op, type_text
from tests.dialects.circle.slicings import slicings
from tests.formats.circle import models
from tests.oracles import arm, litert
from tests.shared import ROOT
from tosa_ext.dialects import new_context
from tosa_ext.transforms.circle_to_tosa import CircleToTosaPass

_LEGAL = "circle-to-tosa,tosa-validate"
_MOVES = """reshape squeeze expand_dims transpose reverse_v2 tile broadcast_to fill concatenation pack unpack split
    split_v slice strided_slice dynamic_update_slice pad padv2 mirror_pad gather gather_nd embedding_lookup select
    select_v2 depth_to_space space_to_depth shape"""
_COMPARISONS = "equal not_equal less less_equal greater greater_equal"
_CASES = [
    (op, kind)
    for ops, kinds in [
        (_MOVES, "f32 qi8"),
        ("concatenation pad padv2 gather", "qu8"),
        ("concatenation pack pad mirror_pad gather strided_slice select", "qi16"),
        ("gather concatenation equal logical_and logical_or logical_not arg_max", "i1"),
        (_COMPARISONS, "f32 i32 qu8"),
        ("arg_max arg_min", "f32 i32 qi8 qu8"),
        ("cast", "f32 i1 i8 ui8 i16 i32"),
        ("range zeros_like", "f32 i32"),
    ]
    for op in ops.split()
    for kind in kinds.split()
]


def at_the_edge(arrays):
    return [
        x.view(np.int8) if x.dtype == np.uint8 else x.astype(np.int32) if x.dtype == np.int64 else x for x in arrays
    ]


def assert_lowers(module, inputs, expected, run=tosa_ext.run, pipeline=_LEGAL):
    results = run(tosa_ext.transform(module, pipeline), *at_the_edge(inputs))
    for ours, theirs in zip(results, at_the_edge(expected), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


def check_model(model, run):
    expected = model.expected()
    module, dtypes = model.load(expected), (model.operands[0].array.dtype, expected[0].dtype)
    if expected[0].size and (model.op, *dtypes) != ("CAST", np.float32, np.int64):
        assert_lowers(module, model.inputs, expected, run)
    else:
        with pytest.raises(tosa_ext.Error, match=r"TOSA has no (empty tensors|i64)"):
            tosa_ext.transform(module, _LEGAL)


@pytest.mark.parametrize(("op", "kind"), _CASES)
@settings(max_examples=2)
@given(data=st.data())
def test_agrees_with_litert(op, kind, data):
    check_model(data.draw(one_ops.models(op, kind)), tosa_ext.run)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("op", "kind"), _CASES)
@settings(max_examples=6)
@given(data=st.data())
def test_agrees_with_litert_on_arms_reference_model(op, kind, data):
    check_model(data.draw(one_ops.models(op, kind)), arm.run)


@pytest.mark.parametrize("op", _MOVES.split())
@settings(max_examples=3)
@given(data=st.data())
def test_constant_operands(op, data):
    model = data.draw(one_ops.models(op, "qi8"))
    check_model(replace(model, operands=[replace(tensor, constant=True) for tensor in model.operands]), tosa_ext.run)


@settings(max_examples=60)
@given(slicings())
def test_every_mask(slicing):
    x, index, bounds, masks = slicing
    assume(x[index].size)
    assert_lowers(one_op("strided_slice", [type_text(x.shape, "f32"), *bounds], **masks), [x], [np.asarray(x[index])])


_X = np.arange(48, dtype=np.float32).reshape(3, 2, 2, 4)
_BATCHED = "tensor<?x2x2x4xf32>"


@pytest.mark.parametrize(
    ("op", "operands", "attributes", "expected"),
    [
        ("reshape", [ints(-1, 16)], {}, _X.reshape(3, 16)),
        ("reshape", [ints(0, -1, 8)], {}, _X.reshape(3, 2, 8)),
        ("expand_dims", [ints(1)], {}, _X[:, None]),
        ("transpose", [ints(0, 3, 1, 2)], {}, _X.transpose(0, 3, 1, 2)),
        ("pack", [], {"axis": 1}, _X[:, None]),
        ("tile", [ints(1, 2, 1, 1)], {}, np.tile(_X, (1, 2, 1, 1))),
        ("slice", [ints(0, 1, 0, 1), ints(-1, 1, 2, 2)], {}, _X[:, 1:, :, 1:3]),
        ("strided_slice", [ints(0, 1), ints(2**31 - 1, 2), ints(1, 1)], {"shrink_axis_mask": 2}, _X[:, 1]),
        ("gather", [ints(3, 0)], {"axis": 3}, _X[..., [3, 0]]),
        ("mirror_pad", [np.int32([[0, 0]] * 3 + [[2, 1]])], {}, _X[..., [2, 1, 0, 1, 2, 3, 2]]),
        ("space_to_depth", [], {"block_size": 2}, _X.reshape(3, 1, 1, 16)),
    ],
)
def test_a_dynamic_batch_stays_dynamic(op, operands, attributes, expected):
    module = one_op(op, [_BATCHED, *operands], **attributes)
    assert inferred_shapes(tosa_ext.transform(module, "circle-to-tosa")) == [(None, *expected.shape[1:])]
    assert_lowers(module, [_X], [expected], pipeline="circle-to-tosa")


@pytest.mark.parametrize("row", [-3, -1, 0, 2])
def test_a_single_index_may_depend_on_data(row):
    operands = [type_text(_X.shape, "f32"), "tensor<1xi32>", "tensor<1xi32>", ints(1)]
    assert_lowers(one_op("strided_slice", operands, shrink_axis_mask=1), [_X, ints(row), ints(row + 1)], [_X[row]])


def test_the_start_of_a_slice_may_depend_on_data():
    module = one_op("slice", ["tensor<6x8xf32>", "tensor<2xi32>", ints(2, 3)])
    assert_lowers(module, [_X.reshape(6, 8), ints(4, 1)], [_X.reshape(6, 8)[4:, 1:4]])


def test_long_concatenations_keep_to_the_level():
    parts = [np.float32([index]) for index in range(70)]
    module = one_op("concatenation", ["tensor<1xf32>"] * 70)
    assert_lowers(module, parts, [np.concatenate(parts)])


@pytest.mark.parametrize(("activation", "expected"), [("RELU6", [0, 3, 6]), ("RELU_N1_TO_1", [-1, 1, 1])])
def test_concatenation_with_an_activation_and_an_empty_part(activation, expected):
    module = one_op("concatenation", ["tensor<3xf32>", np.float32([])], fused_activation_function=activation)
    assert_lowers(module, [np.float32([-2, 3, 7])], [np.float32(expected)])


@pytest.mark.parametrize("run", [tosa_ext.run, arm.run])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32])
def test_casts_at_the_limits(dtype, run):
    x = np.float32([np.nan, np.inf, -np.inf, 3e9, -3e9, 255.9, -0.9, -1.5, 2.5, 2**31 - 128])
    check_model(litert.OneOp("CAST", [litert.Tensor(x)], [litert.Tensor(dtype(0))]), run)


@pytest.mark.parametrize("run", [tosa_ext.run, arm.run])
@pytest.mark.parametrize("op", ["Max", "Min"])
def test_extremes_among_nans(op, run):
    x = np.float32([[np.nan, 1, 2], [1, np.nan, 2], [2, np.nan, 1], [np.nan] * 3, [np.nan, -np.inf, -np.inf]])
    operands = [litert.Tensor(x), litert.constant(1)]
    check_model(litert.OneOp(f"ARG_{op.upper()}", operands, [litert.constant(0)], f"Arg{op}", {"outputType": 2}), run)


@pytest.mark.parametrize("run", [tosa_ext.run, arm.run])
@pytest.mark.parametrize("condition", [True, False])
def test_branch(tmp_path, condition, run):
    inputs = [np.array([condition]), np.float32([1, -2, 3])]
    assert_lowers(models.branch().load(tmp_path), inputs, litert.run(models.branch().content(), *inputs), run)


_OUTER_VALUES = """
!t = tensor<3xui8>
func.func @main(%p: tensor<i1>, %q: tensor<i1>, %x: !t, %y: !t) -> !t {
  %k = circle.pseudo_const {value = dense<200> : !t} : () -> !t
  %r = circle.if %p, %x : (tensor<i1>, !t) -> !t {
  ^bb0(%a: !t):
    %inner = circle.if %q : (tensor<i1>) -> !t {
      %m = circle.maximum %a, %y : (!t, !t) -> !t
      circle.yield %m : !t
    } else {
      circle.yield %k : !t
    }
    circle.yield %inner : !t
  } else {
  ^bb0(%a: !t):
    circle.yield %y : !t
  }
  return %r : !t
}"""


@pytest.mark.parametrize("run", [tosa_ext.run, arm.run])
@pytest.mark.parametrize(("p", "q", "expected"), [(1, 1, [4, 250, 6]), (1, 0, [200] * 3), (0, 1, [4, 5, 6])])
def test_branches_that_use_outer_values(p, q, expected, run):
    module = tosa_ext.parse(_OUTER_VALUES)
    inputs = [np.array(p, bool), np.array(q, bool), np.uint8([1, 250, 3]), np.uint8([4, 5, 6])]
    assert tosa_ext.run(module, *inputs)[0].tolist() == expected
    assert_lowers(module, inputs, [np.uint8(expected)], run)


@pytest.mark.parametrize(("source", "expected"), [("%x", (None, 24)), ("%other", (None, None))])
def test_a_flatten_keeps_the_batch_that_it_read_from_its_input(source, expected):
    text = (ROOT / "examples/flatten.mlir").read_text().replace("circle.shape %x", f"circle.shape {source}")
    module = tosa_ext.parse(text.replace("@main(", "@main(%other: tensor<?x4x6xf32>, "))
    assert inferred_shapes(module) == [expected]


def test_loop_that_grows_a_tensor(tmp_path):
    module = models.growing_loop().load(tmp_path)
    assert_lowers(module, [np.float32([5])], [np.float32([5] * 8)], pipeline="circle-to-tosa")


def test_a_failure_leaves_the_module_as_it_was():
    module = one_op("pad", ["tensor<2xf32>", "tensor<1x2xi32>"])
    before = tosa_ext.to_text(module)
    with pytest.raises(tosa_ext.Error, match="the paddings at compile time"):
        CircleToTosaPass().apply(new_context(), module)
    assert tosa_ext.to_text(module) == before


def test_a_size_that_only_a_branch_declares_stays_in_that_branch():
    module = tosa_ext.parse("""
    !t = tensor<?xf32>
    func.func @main(%p: tensor<i1>, %x: !t) -> !t {
      %y = circle.abs %x : (!t) -> !t
      %r = circle.if %p : (tensor<i1>) -> !t {
        %four = circle.cast %y : (!t) -> tensor<4xf32>
        circle.yield %four : tensor<4xf32>
      } else {
        circle.yield %y : !t
      }
      return %r : !t
    }""")
    assert_lowers(module, [np.array(False), np.float32([-1, 2])], [np.float32([1, 2])], pipeline="circle-to-tosa")


def test_a_top_k_of_nothing_is_refused_for_a_dynamic_batch_too():
    module = one_op("topk_v2", ["tensor<?x4xi32>", np.array(0, np.int32)], "i32", results=2)
    with pytest.raises(tosa_ext.Error, match="TOSA has no empty tensors"):
        tosa_ext.transform(module, "circle-to-tosa")
