"""On the values at the ends of each type, a lowered op differs from its kernel only as the pass declares."""

from contextlib import nullcontext

import numpy as np
import pytest
from xdsl.traits import Commutative

import tosa_ext
from tests.dialects.circle.programs import one_op
from tests.transforms.circle_to_tosa.comparing import PIPELINE
from tosa_ext.dialects import circle
from tosa_ext.transforms.circle_to_tosa import CircleToTosaPass

_F32, _I32 = np.finfo(np.float32), np.iinfo(np.int32)
_SIZES = [0, 1e-45, 2.0**-128, 3e-39, _F32.smallest_normal, 1e-20, 0.3, 0.5, 1, 2, 3, 2.5, 41, 89, 100, 1e20, 1e38]
_ENDS = np.float32([np.nan, *(sign * size for size in (*_SIZES, _F32.max, np.inf) for sign in (1, -1))])
_RNG = np.random.default_rng(0)
_ANY_BITS = _RNG.integers(0, 2**32, 2000, np.uint32).view(np.float32)
_MODERATE = (_RNG.normal(size=2000) * 10 ** _RNG.uniform(-2, 2, 2000)).astype(np.float32)
_FLOATS = np.concatenate([_ENDS, _ANY_BITS[~np.isnan(_ANY_BITS)], _MODERATE])
_PAIRS = [
    np.concatenate([side.ravel(), _RNG.permutation(_FLOATS), _RNG.permutation(_MODERATE)])
    for side in np.meshgrid(_ENDS, _ENDS)
]
_ROWS = np.stack([*_PAIRS, _RNG.permutation(_PAIRS[0]), _RNG.normal(size=len(_PAIRS[0])).astype(np.float32)], 1)


def type_of(array):
    return f"tensor<{''.join(f'{size}x' for size in array.shape)}{array.dtype.kind}32>"


def build(op, *operands):
    """An operand that is no array is a constant."""
    name, _, attributes = op.partition(" ")
    arguments, lines, types = [], [], []
    for index, operand in enumerate(operands):
        array = np.asarray(operand, np.int32 if isinstance(operand, list) else getattr(operand, "dtype", np.float32))
        types.append(type_of(array))
        if isinstance(operand, np.ndarray):
            arguments.append(f"%v{index}: {types[-1]}")
        else:
            value = f'dense<"0x{array.tobytes().hex()}"> : {types[-1]}'
            lines.append(f"%v{index} = circle.pseudo_const {{value = {value}}} : () -> {types[-1]}")
    names, result = ", ".join(f"%v{index}" for index in range(len(operands))), f"tensor<*x{operands[0].dtype.kind}32>"
    lines.append(f"%y = circle.{name} {names} {attributes} : ({', '.join(types)}) -> {result}")
    body = "\n".join(lines)
    module = tosa_ext.parse(f"func.func @main({', '.join(arguments)}) -> {result} {{ {body}  return %y : {result} }}")
    module = tosa_ext.transform(module, "infer-shapes")
    return module, next(each for each in module.walk() if each.name == f"circle.{name}")


def rank_among_floats(x):
    bits = x.view(np.int32).astype(np.int64)
    return np.where(bits < 0, -(bits & _I32.max), bits)


def assert_as_declared(op, *operands):
    module, source = build(op, *operands)
    inputs = [operand for operand in operands if isinstance(operand, np.ndarray)]
    (expected,), (actual,) = (tosa_ext.run(each, *inputs) for each in (module, tosa_ext.transform(module, PIPELINE)))
    arrays = [np.asarray(each, None if isinstance(each, list) else np.float32) for each in operands]
    fine = (expected.view(np.int32) == actual.view(np.int32)) | (np.isnan(expected) & np.isnan(actual))
    ulps, absolute, inexact = np.zeros(fine.shape), np.zeros(fine.shape), np.zeros(fine.shape, bool)
    for each in CircleToTosaPass().inexactness(source):
        applies = each.applies(expected, arrays)
        fine |= applies & each.any_value
        ulps, absolute = ulps + applies * each.ulps, absolute + each.absolute_error(expected, arrays)
        inexact |= applies
    with np.errstate(all="ignore"):
        near = np.abs(rank_among_floats(expected) - rank_among_floats(actual)) <= ulps
        error = np.abs(expected.astype(np.float64) - actual)
        near |= np.isfinite(error) & (error <= absolute + ulps * np.spacing(np.abs(expected)).astype(np.float64))
    fine |= inexact & near & ~np.isnan(expected) & ~np.isnan(actual)
    assert fine.all(), (expected[~fine][:5], actual[~fine][:5], [x[~fine][:5] for x in inputs if x.shape == fine.shape])


_UNARY = "abs neg sign square sqrt rsqrt exp log sin cos floor ceil round logistic tanh elu gelu hard_swish relu relu6"
_BINARY = "add sub mul div maximum minimum pow squared_difference prelu"
_WITH_ATTRIBUTES = [
    "gelu {approximate = true}",
    *(f"leaky_relu {{alpha = {alpha} : f32}}" for alpha in (0.1, 0.0, -2.0)),
]


@pytest.mark.parametrize("op", [*_UNARY.split(), "relu_n1_to_1", "relu_0_to_1", *_WITH_ATTRIBUTES])
def test_functions_of_one_float(op):
    assert_as_declared(op, _FLOATS)


@pytest.mark.parametrize(
    "op", [*_BINARY.split(), *(f'add {{fused_activation_function = "{name}"}}' for name in ("RELU", "TANH"))]
)
def test_functions_of_two_floats(op):
    assert_as_declared(op, *_PAIRS)


@pytest.mark.parametrize(
    ("op", "constant"),
    [
        *(("div", each) for each in (41.0, 4.0, 2.0**127, 3e38, 1e-40, 0.0, np.inf)),
        *(("pow", each) for each in (0.0, 1.0, 3.0, -1.0, -2.0, 64.0, -63.0, 65.0, 0.5, np.inf)),
        *((op, each) for op in ("floor_div", "floor_mod") for each in (4.0, -0.25, 2.0**127, -(2.0**-126))),
        *(("prelu", each) for each in (0.0, -0.5)),
    ],
)
def test_functions_with_a_constant(op, constant):
    assert_as_declared(op, _FLOATS, constant)


@pytest.mark.parametrize("op", ["softmax", "softmax {beta = 0.3 : f32}", "log_softmax", "l2_normalization"])
def test_normalizations(op):
    assert_as_declared(op, _ROWS)
    assert_as_declared(op, _MODERATE.reshape(2, -1) / 50)


@pytest.mark.parametrize("op", ["reduce_max", "reduce_min", "reduce_prod"])
def test_reductions(op):
    assert_as_declared(op, _ROWS.reshape(-1, 2, 2), [1, 2])


@pytest.mark.parametrize("size", [[8, 8], [7, 11], [3, 2]])
@pytest.mark.parametrize("flag", ["", "{half_pixel_centers = true}", "{align_corners = true}"])
def test_bilinear_resize(size, flag):
    pixels = np.concatenate([_PAIRS[0][:1200], _FLOATS[:1200], _MODERATE])
    assert_as_declared(f"resize_bilinear {flag}", pixels.reshape(-1, 4, 5, 1), size)


@pytest.mark.parametrize(
    "op", ["add", "sub", "mul", "div", "floor_div", "floor_mod", "squared_difference", "neg", "abs"]
)
def test_an_i32_op_fails_just_where_it_is_declared_undefined(op):
    ends = [np.int32([value]) for value in (_I32.min, -1, 7, _I32.max)]
    cases = [[x] for x in ends] if op in ("neg", "abs") else [[x, y] for x in ends for y in ends]
    module, source = build(op, *cases[0])
    lowered, declared = tosa_ext.transform(module, PIPELINE), CircleToTosaPass().inexactness(source)
    for inputs in cases:
        (expected,) = tosa_ext.run(module, *inputs)
        if any(each.undefined and each.applies(expected, inputs).any() for each in declared):
            with pytest.raises(tosa_ext.Error):
                tosa_ext.run(lowered, *inputs)
        else:
            assert tosa_ext.run(lowered, *inputs)[0] == expected


@pytest.mark.parametrize("op", [op for op in circle.CIRCLE.ops if op.has_trait(Commutative)], ids=lambda op: op.name)
def test_a_commutative_op_gives_the_same_bits_either_way(op):
    def quantized(storage, *scales):
        return [f"!quant.uniform<{storage}:f32, {scale}>" for scale in scales]

    integers = _RNG.integers(-(2**15), 2**15, (2, len(_PAIRS[0])))
    samples = {
        "f32": (["f32"] * 3, _PAIRS),
        "i1": (["i1"] * 3, integers > 0),
        "qi8": (quantized("i8", "0.3:5", "0.07:-9", "0.9:1"), integers.astype(np.int8)),
        "qi16": (quantized("i16", 2**-9, 2**-11, 2**-9), integers.astype(np.int16)),
    }
    for kind in samples.keys() & set(op.TYPES):
        elements, inputs = samples[kind]
        x, y, z = (f"tensor<?x{element}>" for element in elements)
        z = "tensor<?xi1>" if issubclass(op, circle.ComparisonOp) else z
        body = f"%a = {op.name} %x, %y : ({x}, {y}) -> {z}  %b = {op.name} %y, %x : ({y}, {x}) -> {z}"
        module = tosa_ext.parse(
            f"func.func @main(%x: {x}, %y: {y}) -> ({z}, {z}) {{ {body} return %a, %b : {z}, {z} }}"
        )
        first, second = tosa_ext.run(module, *inputs)
        np.testing.assert_array_equal(first, second)
        assert (np.signbit(first) == np.signbit(second))[first == 0].all()


@pytest.mark.parametrize(
    ("left", "right", "size", "fails"),
    [("?", "4", 1, True), ("?", "4", 4, False), ("?", "1", 4, False), ("?x1", "?x4", 2, False)],
)
def test_a_batch_is_declared_undefined_just_where_it_is_not_broadcast(left, right, size, fails):
    module = one_op("batch_matmul", [f"tensor<{batch}x2x2xf32>" for batch in (left, right)])
    inputs = [
        np.ones((*map(int, batch.replace("?", str(size)).split("x")), 2, 2), np.float32) for batch in (left, right)
    ]
    expected, lowered = np.matmul(*inputs), tosa_ext.transform(module, PIPELINE)
    declared = [each for op in module.walk() for each in CircleToTosaPass().inexactness(op)]
    assert any(each.undefined and each.applies(expected, inputs).any() for each in declared) == fails
    with pytest.raises(tosa_ext.Error) if fails else nullcontext():
        np.testing.assert_array_equal(tosa_ext.run(lowered, *inputs)[0], expected)
