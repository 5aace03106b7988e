"""The kernels that move data, against the spec's index arithmetic."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tosa_ext
from tests.tosa_programs import run_op

DTYPES = [np.int8, np.uint8, np.int64, np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]


@st.composite
def tensors(draw, ranks=(1, 3)):
    """Random bits, so NaNs with payloads too."""
    shape = draw(st.lists(st.integers(1, 3), min_size=ranks[0], max_size=ranks[1]))
    dtype = np.dtype(draw(st.sampled_from(DTYPES)))
    size = int(np.prod(shape)) * dtype.itemsize
    return np.frombuffer(draw(st.binary(min_size=size, max_size=size)), dtype).reshape(shape)


def assert_elements(result, shape, source):
    """`source(index)` is the element that belongs at each index of the result."""
    assert result.shape == tuple(shape)
    for index in np.ndindex(*shape):
        assert result[index].tobytes() == source(np.array(index)).tobytes()


@settings(max_examples=30)
@given(x=tensors(), data=st.data())
def test_layout(x, data):
    def per_axis(least):
        return np.array(data.draw(st.lists(st.integers(least, 2), min_size=x.ndim, max_size=x.ndim)))

    before, after, multiples, fill = per_axis(0), per_axis(0), per_axis(1), x.ravel()[-1:]
    padded = run_op("pad", x, np.stack([before, after], 1).ravel().tolist(), fill)
    assert_elements(
        padded,
        before + x.shape + after,
        lambda i: x[*(i - before)] if ((before <= i) & (i < before + x.shape)).all() else fill,
    )
    assert_elements(run_op("slice", padded, before.tolist(), list(x.shape)), x.shape, lambda i: x[*i])
    assert_elements(run_op("tile", x, multiples.tolist()), multiples * x.shape, lambda i: x[*(i % x.shape)])
    assert_elements(run_op("reverse", x, attributes="axis = 0 : i32"), x.shape, lambda i: x[-1 - i[0], *i[1:]])


@settings(max_examples=30)
@given(values=tensors(ranks=(3, 3)), data=st.data())
def test_scatter_undoes_gather(values, data):
    batch, rows, channels = values.shape
    indices = np.int32([data.draw(st.permutations(range(rows))) for _ in range(batch)])
    gathered = run_op("gather", values, indices)
    assert_elements(gathered, (batch, rows, channels), lambda i: values[i[0], indices[i[0], i[1]], i[2]])
    assert run_op("scatter", np.zeros_like(values), indices, gathered).tobytes() == values.tobytes()


@pytest.mark.parametrize(
    ("op", "indices", "message"),
    [
        ("gather", [0, -1], r"indices must be in \[0, 3\), got -1"),
        ("gather", [3, 0], r"indices must be in \[0, 3\), got 3"),
        ("scatter", [0, 3], r"indices must be in \[0, 3\), got 3"),
        ("scatter", [2, 2], "indices must not repeat within a batch, got 2 twice"),
    ],
)
def test_bad_indices(op, indices, message):
    updates = [np.ones((1, 2, 1), np.int8)] * (op == "scatter")
    with pytest.raises(tosa_ext.Error, match=f"'tosa.{op}' op {message}"):
        run_op(op, np.zeros((1, 3, 1), np.int8), np.int32([indices]), *updates)


def test_a_huge_result_is_refused_before_it_is_made():
    with pytest.raises(tosa_ext.Error, match="over the limit"):
        run_op("tile", np.int8([[1]]), [2**40, 2**40])
