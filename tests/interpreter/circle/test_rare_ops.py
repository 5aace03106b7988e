"""The ops that few networks have, where a random one-op model for LiteRT's reference kernels cannot test them."""

import math

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

import tosa_ext
from tests.formats.circle.models import Model
from tests.oracles import litert
from tests.oracles.litert import OneOp, Tensor, constant
from tests.transforms.circle_to_tosa.comparing import PIPELINE, run_lowered
from tosa_ext.dialects.base import element_of

_NAN, _INF = math.nan, math.inf


def one_op(op, *operands, results="f32"):
    """A module, and its inputs: the operands that are arrays. A `Tensor` is a constant."""
    name, _, attributes = op.partition(" ")
    arguments, lines, types = [], [], []
    for index, operand in enumerate(operands):
        array = operand.array if isinstance(operand, Tensor) else np.asarray(operand)
        types.append(f"tensor<{''.join(f'{size}x' for size in array.shape)}{element_of(array.dtype)}>")
        if isinstance(operand, Tensor):
            value = f'dense<"0x{array.tobytes().hex()}"> : {types[-1]}'
            lines.append(f"%v{index} = circle.pseudo_const {{value = {value}}} : () -> {types[-1]}")
        else:
            arguments.append(f"%v{index}: {types[-1]}")
    given = ", ".join(f"%v{index}" for index in range(len(operands)))
    names = ", ".join(f"%r{index}" for index in range(len(results.split())))
    returned = ", ".join(f"tensor<*x{element}>" for element in results.split())
    lines.append(f"{names} = circle.{name} {given} {attributes} : ({', '.join(types)}) -> ({returned})")
    text = (
        f"func.func @main({', '.join(arguments)}) -> ({returned}) {{ {' '.join(lines)} return {names} : {returned} }}"
    )
    module = tosa_ext.transform(tosa_ext.parse(text), "infer-shapes")
    return module, [operand for operand in operands if not isinstance(operand, Tensor)]


def f32(values):
    return np.array(values, np.float32)


def i32(values):
    return np.array(values, np.int32)


def assert_runs_and_lowers(module, inputs, expected):
    litert.assert_agrees(tosa_ext.run(module, *inputs), expected)
    litert.assert_agrees(run_lowered(module, inputs, expected), expected)


_SIGNS = constant([[0b0101], [0b0011], [0b1110]])
_CODED = constant([1, 2, 4], np.float32), _SIGNS
_CLUSTERS = constant([[2, 1], [1, 1]])
"""With these, the matrix's rows are (+1 -1 +1 -1) + (+2 +2 -2 -2) = (3 1 -1 -3), and (-4 4 4 4)."""

_WORKED_OUT = {
    "rms_norm": (["rms_norm {epsilon = 11.0 : f32}", f32([[[1, 7], [5, -5]]]), f32([6, 12])], [[[1, 14], [5, -10]]]),
    "instance_norm of images": (
        ["instance_norm {epsilon = 7.0 : f32}", f32([[[[1, 10], [7, 4]]]]), f32([4, 8]), f32([1])],
        [[[[-2, 7], [4, -5]]]],
    ),
    "instance_norm of sequences": (
        [
            'instance_norm {epsilon = 7.0 : f32, fused_activation_function = "RELU"}',
            *(f32([[[1, 7], [10, 4]]]), f32([4, 8]), f32([1, 2])),
        ],
        [[[0, 4], [8, 0]]],
    ),
    "rope": (
        ["rope", f32([[[[1, 2, 3, 4], [0, 1, 0, 0]]]]), f32([[[[1, 2, 3, 4]]]]), f32([[[[10, 20, 30, 40]]]])],
        [[[[10 - 3, 40 - 8, 3 + 90, 8 + 160], [0, 20, 0, 4]]]],
    ),
    "bcq_fully_connected": (
        [
            "bcq_fully_connected {weights_hidden_size = 4 : i32}",
            f32([[1], [2], [3], [4]]),
            *_CODED,
            f32([1, 2]),
            _CLUSTERS,
        ],
        [[3 + 2 - 3 - 12 + 1], [-4 + 8 + 12 + 16 + 2]],
    ),
    "bcq_gather": (
        ["bcq_gather {input_hidden_size = 4 : i32, axis = 1 : i32}", *_CODED, i32([3, 0]), _CLUSTERS],
        [[-3, 3], [4, -4]],
    ),
    "fake_quant in a narrow range": (
        [
            "fake_quant {min = -1.0 : f32, max = 1.0 : f32, num_bits = 2 : i32, narrow_range = true}",
            f32([-3, 0.4, 0.5]),
        ],
        [-1, 0, 1],
    ),
}


@pytest.mark.parametrize("name", _WORKED_OUT)
def test_gives_what_was_worked_out(name):
    arguments, expected = _WORKED_OUT[name]
    assert_runs_and_lowers(*one_op(*arguments), [f32(expected)])


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", _WORKED_OUT)
def test_check_accepts_the_lowering(name):
    assert (report := tosa_ext.check(one_op(*_WORKED_OUT[name][0])[0], PIPELINE)), report


@pytest.mark.parametrize("radius", [0, 2, 9])
def test_local_response_equals_the_default_kernel(radius):
    """LiteRT's reference kernel leaves out each window's last channel, unlike TensorFlow's definition."""
    x = np.random.default_rng(0).normal(0, 3, (1, 2, 2, 6)).astype(np.float32)
    options = {"radius": radius, "bias": 2.0, "alpha": 0.3, "beta": 0.75}
    model = OneOp("LOCAL_RESPONSE_NORMALIZATION", [Tensor(x)], [Tensor(x)], "LocalResponseNormalization", options)
    expected = litert.invoke(Interpreter(model_content=model.content()), x)
    assert_runs_and_lowers(model.load(expected), [x], expected)


def spectrum():
    """It crops one axis of the signal and pads the other."""
    model = Model()
    operands = [model.input("x", [2, 3, 5]), model.constant([2, 8])]
    value = model.op("RFFT2D", operands, [model.tensor("spectrum", [2, 2, 5], "COMPLEX64")])
    value = model.op("RESHAPE", [value, model.constant([4, 5])], [model.tensor("rows", [4, 5], "COMPLEX64")])
    value = model.op("TRANSPOSE", [value, model.constant([1, 0])], [model.tensor("columns", [5, 4], "COMPLEX64")])
    for op in ("REAL", "IMAG", "COMPLEX_ABS", "CAST"):
        model.op(op, [value], [model.output(op, [5, 4])])
    return model


def test_a_spectrum_equals_litert(tmp_path):
    x = np.random.default_rng(0).normal(size=(2, 3, 5)).astype(np.float32)
    assert_runs_and_lowers(spectrum().load(tmp_path), [x], litert.run(spectrum().content(), x))


def test_check_accepts_a_spectrum(tmp_path):
    assert (report := tosa_ext.check(spectrum().load(tmp_path), PIPELINE)), report


def test_check_sees_a_difference_in_imaginary_parts_alone():
    """A signal that runs backwards has the conjugate spectrum."""

    def transform_of(order):
        return tosa_ext.parse(f"""func.func @main(%x: tensor<1x4xf32>) -> tensor<1x3xcomplex<f32>> {{
          %order = circle.pseudo_const {{value = dense<{order}> : tensor<4xi32>}} : () -> tensor<4xi32>
          %length = circle.pseudo_const {{value = dense<[1, 4]> : tensor<2xi32>}} : () -> tensor<2xi32>
          %y = circle.gather %x, %order {{axis = 1 : i32}} : (tensor<1x4xf32>, tensor<4xi32>) -> tensor<1x4xf32>
          %z = circle.rfft2d %y, %length : (tensor<1x4xf32>, tensor<2xi32>) -> tensor<1x3xcomplex<f32>>
          return %z : tensor<1x3xcomplex<f32>>
        }}""")

    assert tosa_ext.check(transform_of([0, 1, 2, 3]), transform_of([0, 3, 2, 1])).mismatch


_ENDS = f32([_NAN, *(sign * size for size in (0, 1e-45, 1e-38, 0.5, 1, 3, 1e30, 3e38, _INF) for sign in (1, -1))])
_Y, _X = (Tensor(side.ravel()) for side in np.meshgrid(_ENDS, _ENDS))
_RANKED = Tensor(f32([_NAN, -_INF, 0, -0.0, _NAN, _INF, 0, -_INF]))
_SIGNALLING = Tensor(np.uint32([0x3F800000, 0x7F800001, 0x40000000, 0xFF800001]).view(np.float32))
_AT_THE_ENDS = [
    OneOp("FAKE_QUANT", [_SIGNALLING], [_X], "FakeQuant", {"min": -1.0, "max": 2.0, "numBits": 2}),
    OneOp("UNSORTED_SEGMENT_MAX", [_SIGNALLING, constant([0, 0, 0, 0]), constant(1)], [_X]),
    OneOp("ARG_MAX", [_SIGNALLING, constant(0)], [constant(0)], "ArgMax", {"outputType": 2}),
    OneOp("ATAN2", [_Y, _X], [_X]),
    OneOp("ADD_N", [_Y, _X, _Y], [_X]),
    OneOp("TOPK_V2", [_RANKED, constant(8)], [_RANKED, constant(0)]),
    OneOp("BUCKETIZE", [_X], [constant(0)], "Bucketize", {"boundaries": [-_INF, 0, 0, 1, _INF]}),
    OneOp("FAKE_QUANT", [_X], [_X], "FakeQuant", {"min": -1.0, "max": 2.0, "numBits": 2}),
    OneOp("UNSORTED_SEGMENT_MAX", [_RANKED, constant([0, 1, 2, 3, 2, 3, -1, 4]), constant(6)], [_X]),
]


@pytest.mark.parametrize("model", _AT_THE_ENDS, ids=lambda model: model.op)
def test_zeros_infinities_and_nan_are_as_in_litert(model):
    expected = model.expected()
    module = model.load(expected)
    for results in (tosa_ext.run(module, *model.inputs), run_lowered(module, model.inputs, expected)):
        for ours, theirs in zip(results, expected, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=2e-6, atol=5e-38)
            assert (np.signbit(ours) == np.signbit(theirs))[theirs == theirs].all()


@pytest.mark.exhaustive
def test_a_long_ranking_is_a_loop():
    x = Tensor(np.random.default_rng(0).integers(0, 500, (2, 1100)).astype(np.float32))
    model = OneOp("TOPK_V2", [x, constant(1025)], [x, constant(0)])
    assert_runs_and_lowers(model.load(model.expected()), model.inputs, model.expected())


_BOXES = f32([[0, 0, 1, 1]]), f32([1])


@pytest.mark.parametrize(
    ("arguments", "results", "message"),
    [
        (["scatter_nd", i32([[0, 2]]), f32([1]), constant([3, 2])], "f32", r"must be in \[0, 2\), got 2"),
        (["scatter_nd", i32([[-1]]), f32([1]), constant([3])], "f32", r"must be in \[0, 3\), got -1"),
        (["scatter_nd", i32([[0]]), f32([[1, 2]]), constant([3, 3])], "f32", "the updates and the slices"),
        (["sparse_to_dense", i32([3]), constant([3]), f32(1), f32(0)], "f32", r"must be in \[0, 3\), got 3"),
        (["segment_sum", f32([1, 2]), i32([1, 0])], "f32", "must start at 0"),
        (["unsorted_segment_sum", f32([1, 2]), i32([0, 2]), constant(2)], "f32", "less than num_segments, 2, got 2"),
        (["reverse_sequence {seq_dim = 1 : i32}", f32([[1, 2]]), i32([3])], "f32", r"seq_lengths must be in \[0, 3\)"),
        (["topk_v2", f32([1, 2]), i32(3)], "f32 i32", "k must not exceed the length of a row, 2, got 3"),
        (["one_hot", i32([0]), i32(-1), f32(1), f32(0)], "f32", "depth must not be negative"),
        (["cumsum", f32([1]), i32(1)], "f32", r"axis must be in \[-1, 1\)"),
        (["space_to_batch_nd", f32([[[1], [2]]]), i32([3]), i32([[0, 0]])], "f32", "multiple of 3, got 2"),
        (["batch_to_space_nd", f32([[[1]]]), i32([0]), i32([[0, 0]])], "f32", "block_shape must be positive"),
        (["batch_to_space_nd", f32([[[1]]]), i32([1]), i32([[1, 1]])], "f32", "crops must not exceed"),
        (["broadcast_args", i32([2]), i32([3])], "i32", "do not broadcast"),
        (["dilate", f32([1, 2]), i32([2**31 - 1]), f32(0)], "f32", "TOSA_EXT_MAX"),
        (["non_max_suppression_v5", *_BOXES, i32(1), f32(1), f32(0), f32(-1)], "i32 f32 i32", "must not be negative"),
    ],
)
def test_bad_operands_are_errors(arguments, results, message):
    def run():
        module, inputs = one_op(*arguments, results=results)
        tosa_ext.run(module, *inputs)

    with pytest.raises(tosa_ext.Error, match=message):
        run()


def test_a_size_that_depends_on_data_is_lowered_only_for_constants():
    with pytest.raises(tosa_ext.Error, match="depends on the data") as caught:
        tosa_ext.transform(one_op("segment_sum", f32([1, 2]), i32([0, 0]))[0], PIPELINE)
    assert "--input-shape" not in str(caught.value)
    module, _ = one_op("unique", constant([7, 5, 7]), results="i32 i32")
    assert_runs_and_lowers(module, [], [i32([7, 5]), i32([0, 1, 0])])


def test_suppression_with_no_places_is_refused():
    module, _ = one_op("non_max_suppression_v4", *_BOXES, constant(0), f32(0.5), f32(0), results="i32 i32")
    with pytest.raises(tosa_ext.Error, match="no empty tensors"):
        tosa_ext.transform(module, PIPELINE)


def test_text_in_which_they_are_opaque_still_opens():
    text = """func.func @main(%x: tensor<2xf32>) -> tensor<2x!circle.opaque<"COMPLEX64">> {
      %y = circle.opaque %x {op_name = "RFFT2D"} : (tensor<2xf32>) -> tensor<2x!circle.opaque<"COMPLEX64">>
      return %y : tensor<2x!circle.opaque<"COMPLEX64">>
    }"""
    assert 'op_name = "RFFT2D"' in tosa_ext.to_text(tosa_ext.parse(text))
