"""Quantizing on the fly: the kernel equals LiteRT, and the TOSA recipe equals the kernel, to the bit."""

import numpy as np
import pytest
from xdsl.dialects.func import ReturnOp

import tosa_ext
from tests.oracles import arm
from tests.oracles.litert import OneOp, Tensor
from tosa_ext.dialects.functions import entry_function
from tosa_ext.kernels.quantized import on_the_fly as kernel
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.to_tosa import on_the_fly as recipe

both_ways = pytest.mark.parametrize("asymmetric", [False, True], ids=["symmetric", "asymmetric"])


def hard_rows(count, length=11, seed=0):
    """Random rows of any size, and rows of whole multiples of one step, whose values and zero points are ties."""
    rng = np.random.default_rng(seed)
    plain = rng.normal(rng.normal(size=(count, 1)), size=(count, length)) * 2.0 ** rng.uniform(-100, 100, (count, 1))
    low = -rng.choice([rng.integers(0, 511, count), rng.choice([255, 153, 165, 195, 225, 345, 357], count)])[:, None]
    multiples = low + rng.integers(0, 511, (count, length))
    multiples[:, :2] = low + np.array([0, 510])
    steps = rng.uniform(1, 2, (count, 1)) / np.gcd(low, 510)
    exact = np.floor(steps * 2**14 * np.gcd(low, 510) ** 2) * multiples / np.gcd(low, 510)
    bytes_ = rng.integers(-254, 255, (count, length))
    bytes_[:, :3] = [254, 1, -1]
    return np.concatenate([plain, exact, multiples * steps, bytes_ * steps, np.zeros((1, length))]).astype(np.float32)


def lowered(x, asymmetric, run=tosa_ext.run):
    module = tosa_ext.parse(f"func.func @main(%x: tensor<{x.shape[0]}x{x.shape[1]}xf32>) {{ return }}")
    function = entry_function(module)
    end = function.body.block.last_op
    results = [each for each in recipe.quantized_rows(Builder.before(end), function.args[0], asymmetric) if each]
    function.body.block.erase_op(end)
    function.body.block.add_op(ReturnOp(*results))
    function.update_function_type()
    return run(tosa_ext.transform(module, "dce,tosa-validate"), x)


def assert_recipe_is_exact(x, asymmetric, run=tosa_ext.run):
    for ours, expected in zip(lowered(x, asymmetric, run), kernel.quantized_rows(x, asymmetric), strict=False):
        np.testing.assert_array_equal(ours, expected)


@both_ways
def test_kernel_equals_litert(asymmetric):
    x = hard_rows(2000)
    identity = Tensor(np.eye(x.shape[1], dtype=np.int8), 1.0, constant=True)
    options = {"asymmetricQuantizeInputs": asymmetric}
    (expected,) = OneOp(
        "FULLY_CONNECTED", [Tensor(x), identity, None], [Tensor(x)], "FullyConnected", options
    ).expected()
    rows = kernel.quantized_rows(x, asymmetric)
    np.testing.assert_array_equal(rows.centered() * rows.scales, expected)


@both_ways
@pytest.mark.parametrize("run", [tosa_ext.run, pytest.param(arm.run, marks=pytest.mark.exhaustive)])
def test_recipe_equals_kernel(asymmetric, run):
    assert_recipe_is_exact(hard_rows(1500), asymmetric, run)


@both_ways
def test_recipe_at_the_ends_of_the_range(asymmetric):
    ends = np.float32([0, -0.0, 1e-45, 2.0**-119, 2.0**-118, 1, 3e38, np.finfo(np.float32).max, np.inf, np.nan])
    pairs = np.stack(np.meshgrid(ends, np.concatenate([ends, -ends])), -1).reshape(-1, 2)
    assert_recipe_is_exact(pairs, asymmetric)


@both_ways
@pytest.mark.exhaustive
def test_recipe_on_many_spans(asymmetric):
    for seed in range(5):
        assert_recipe_is_exact(hard_rows(10_000, 3, seed), asymmetric)
