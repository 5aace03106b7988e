import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.resizes import ROUND, SAMPLINGS, right_pixels, sampled
from tosa_ext.sampling.axis import Axis
from tosa_ext.sampling.lowering import plan_nearest
from tosa_ext.sampling.modes import NearestMode
from tosa_ext.sampling.plan import plan_table
from tosa_ext.sampling.shift import legal_shift
from tosa_ext.sampling.solver import solve

modes = st.sampled_from(list(NearestMode))


def is_legal(axis, max_n=2048):
    """The spec's ERROR_IFs and level 8K."""
    n, d = axis.n, axis.d
    return (
        0 < n <= max_n and 0 < d < 16 * n and n <= 256 * d and -n <= axis.offset < 16 * n and -16 * n <= axis.border < n
    )


def carried_out(plan, size, max_n=2048):
    """The pixels that a plan picks, with each of its steps checked for legality."""
    if plan.table is not None:
        return plan.table.tolist()
    assert len(plan.pieces) <= 64
    picked = []
    for chain in plan.pieces:
        pixels = list(chain.window or range(size))
        assert 0 <= pixels[0] <= pixels[-1] < size
        for axis in chain.resizes:
            assert is_legal(axis, max_n)
            assert ((len(pixels) - 1) * axis.n - axis.offset + axis.border) % axis.d == 0
            table = right_pixels(axis, len(pixels), "ROUND_PREFER_CEIL")
            assert max(len(pixels), len(table)) < 16384
            pixels = [pixels[index] for index in table]
        picked += pixels
    return picked


def test_all_small_resizes_are_exact_and_legal_and_nearly_all_one_op():
    single = 0
    for size, length, sampling, mode in itertools.product(range(1, 33), range(1, 33), SAMPLINGS, NearestMode):
        axis = sampled(size, length, sampling)
        plan = plan_nearest(axis, mode, size, 2048, "y")
        assert carried_out(plan, size) == right_pixels(axis, size, mode), (size, length, sampling, mode)
        (chain,) = plan.pieces
        single += chain.window is None and len(chain.resizes) == 1
    assert single >= 12_003


@pytest.mark.parametrize(
    "sampling", [pytest.param(each, marks=() if each == "half_pixel" else pytest.mark.exhaustive) for each in SAMPLINGS]
)
@pytest.mark.parametrize(
    ("size", "length"),
    [(224, 7), (3000, 2999), (2, 1200), (1, 16383), (16383, 2), (16001, 13), (10007, 7919), (7, 20000), (40000, 33)],
)
def test_awkward_sizes_need_no_gather(size, length, sampling):
    axis = sampled(size, length, sampling)
    for mode in NearestMode:
        plan = plan_nearest(axis, mode, size, 2048, "y")
        assert plan.table is None
        assert carried_out(plan, size) == right_pixels(axis, size, mode)


@given(st.integers(1, 3000), st.integers(1, 3000), st.sampled_from(SAMPLINGS), modes, st.sampled_from([256, 2048]))
def test_any_sizes(size, length, sampling, mode, max_n):
    axis = sampled(size, length, sampling)
    assert carried_out(plan_nearest(axis, mode, size, max_n, "y"), size, max_n) == right_pixels(axis, size, mode)


huge = st.integers(1, 40) | st.integers(1, 2**56)


@given(st.integers(1, 60), st.integers(1, 60), huge, huge, st.integers(-900, 900) | st.integers(-(2**62), 2**62), modes)
def test_any_parameters(size, length, n, d, offset, mode):
    axis = Axis.between(size, length, n, d, offset)
    assert carried_out(plan_nearest(axis, mode, size, 2048, "y"), size) == right_pixels(axis, size, mode)


@given(st.lists(st.integers(0, 499), min_size=1, max_size=80))
def test_any_rising_table(table):
    assert carried_out(plan_table(np.array(sorted(table)), 500), 500) == sorted(table)


@st.composite
def legal_resizes(draw):
    n = draw(st.integers(1, 2048) | st.integers(1, 12))
    d, offset = draw(st.integers(-(-n // 256), 16 * n - 1)), draw(st.integers(-n, 16 * n - 1))
    length = draw(st.integers(1, 400))
    below_last_sample = ((length - 1) * d + offset) // n
    size = max(1, below_last_sample + draw(st.integers(1, 17)))
    return Axis.between(size, length, n, d, offset), size


@given(legal_resizes())
def test_the_solver_misses_no_legal_resize(resize):
    axis, size = resize
    assert is_legal(axis)
    table = np.array(right_pixels(axis, size, "ROUND_PREFER_CEIL"))
    found = solve(size, np.arange(len(table)), table, table, 2048)
    assert is_legal(found)
    assert found.n <= axis.n
    assert right_pixels(found, size, "ROUND_PREFER_CEIL") == table.tolist()


def test_a_shift_serves_every_size():
    served = 0
    for n, d, offset, extra, mode in itertools.product(range(1, 7), (1, 2, 6), range(-8, 9), range(-2, 8), ROUND):
        axis = Axis(n, d, offset, offset + extra)
        if shifted := legal_shift(axis, NearestMode(mode)):
            served += 1
            assert is_legal(shifted)
            for size in range(3, 9):
                if ((size - 1) * n + extra) % d == 0:
                    assert right_pixels(shifted, size, "ROUND_PREFER_CEIL") == right_pixels(axis, size, mode)
    assert served


@pytest.mark.parametrize(
    ("mode", "shift"), [("ROUND_PREFER_CEIL", 0), ("ROUND_PREFER_FLOOR", -1), ("FLOOR", -4), ("CEIL", 3)]
)
def test_a_legal_shift_keeps_the_scale_as_written(mode, shift):
    assert legal_shift(Axis(8, 4, -2, 2), NearestMode(mode)) == Axis(8, 4, -2 + shift, 2 + shift)
