"""Each rule gives the shape that LiteRT computes, and knowing less never makes it say something else."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import tosa_ext
from tests import one_ops
from tests.dialects.circle.programs import inferred_shapes, one_op, type_text
from tests.dialects.circle.slicings import slicings
from tosa_ext.dialects import circle
from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.base.op import operand_info
from tosa_ext.shapes import compatible

_OPS = {op.name.removeprefix("circle."): op for op in circle.CIRCLE.ops}
_KINDS = dict(reversed(one_ops.cases()))
_SIZED_BY_DATA = ("unique", "where")


def less_known(info, random, keep_last):
    """With some of its dimensions, its rank or its contents hidden."""
    if info is None or random.random() < 0.3:
        return info
    if info.value is not None and info.value.dtype.kind == "i" and random.random() < 0.5:
        return TensorInfo(info.shape, info.element, entries=tuple(random.choice([n, None]) for n in info.ints()))
    if random.random() < 0.2:
        return info.with_shape(None)
    dims = tuple(random.choice([dim, None]) for dim in info.shape)
    return info.with_shape(dims[:-1] + info.shape[-1:] if keep_last else dims)


def as_list(inferred):
    return [inferred] if isinstance(inferred, TensorInfo) else inferred


@pytest.mark.parametrize("name", _KINDS)
@settings(max_examples=3)
@given(data=st.data(), random=st.randoms(use_true_random=True))
def test_rule(name, data, random):
    model = data.draw(one_ops.models(name, _KINDS[name]))
    expected = model.expected()
    (op,) = (op for op in model.load(expected).walk() if isinstance(op, _OPS[name]))
    # LiteRT gives a select of single elements whatever shape the file declares.
    assume(expected[0].size > 1 or not isinstance(op, circle.SelectionOp))
    operands = [operand_info(value) for value in op.operands]
    if name not in _SIZED_BY_DATA:
        assert [info.shape for info in as_list(op.infer(*operands))] == [array.shape for array in expected]
    # fully_connected takes an unknown last dimension to be the weights' depth, which it need not be.
    keep_last = isinstance(op, circle.FullyConnectedOp)
    for _ in range(10):
        hidden = [less_known(info, random, keep_last) for info in operands]
        for info, array in zip(as_list(op.infer(*hidden)), expected, strict=True):
            assert compatible(info.shape, array.shape)
        if (entries := op.infer_entries(*hidden)) is not None:
            values = np.concatenate([array.ravel() for array in expected]).tolist()
            assert all(entry in (None, value) for entry, value in zip(entries, values, strict=True))


_ARITHMETIC = "add sub mul div floor_div floor_mod maximum minimum cast concatenation pack unpack gather range"


@pytest.mark.parametrize("name", _ARITHMETIC.split())
@settings(max_examples=5)
@given(data=st.data())
def test_shape_arithmetic_computes_what_litert_does(name, data):
    model = data.draw(one_ops.models(name, "i32"))
    expected = model.expected()
    (op,) = (op for op in model.load(expected).walk() if isinstance(op, _OPS[name]))
    operands = [
        TensorInfo(x.array.shape, circle.element_type(v), x.array)
        for x, v in zip(model.operands, op.operands, strict=True)
    ]
    small = all(array.size <= 256 for array in (*expected, *(x.array for x in model.operands)))
    assume(small and expected[0].dtype in (np.int32, np.int64) and not model.options.get("fusedActivationFunction"))
    assert list(op.infer_entries(*operands)) == np.concatenate([array.ravel() for array in expected]).tolist()


@settings(max_examples=80)
@given(slicings())
def test_strided_slice_means_what_numpy_means(slicing):
    x, index, bounds, masks = slicing
    module = one_op("strided_slice", [type_text(x.shape, "f32"), *bounds], **masks)
    assert inferred_shapes(module) == [x[index].shape]
    np.testing.assert_array_equal(tosa_ext.run(module, x)[0], x[index], strict=True)


def test_a_size_past_64_bits_is_refused():
    with pytest.raises(tosa_ext.Error, match="does not fit in 64 bits"):
        one_op("concatenation", [f"tensor<{2**62}xf32>"] * 2)


def test_an_empty_result_counts_its_other_sizes_against_the_limit():
    module = one_op("pad", ["tensor<0x1xf32>", np.int64([[0, 0], [2**62, 0]])])
    with pytest.raises(tosa_ext.Error, match="over the limit"):
        tosa_ext.run(module, np.empty((0, 1), np.float32))
