"""Each op's kernel, its meaning on real arrays, and its meaning on symbolic ones agree, also on what is undefined."""

import zlib

import numpy as np
import pytest

from tests import one_ops
from tests.lab.prove.following import Followed, same_bits, values_of
from tests.one_ops.draw import Draw
from tosa_ext import Error
from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import ConstantOp, TensorInfo
from tosa_ext.dialects.base.elements import range_if_integer
from tosa_ext.dialects.functions import entry_function
from tosa_ext.interpreter.inputs import random_inputs
from tosa_ext.interpreter.meanings import meaning_of
from tosa_ext.lab.generate.program import generated_program
from tosa_ext.lab.prove.kernels import SymbolicKernels, Undefined
from tosa_ext.workbench import Workbench

WORKBENCH = Workbench()
KERNELS = SymbolicKernels(WORKBENCH)

SUMS_OF_FLOATS = tosa.ReduceSumOp, tosa.ReduceProductOp, tosa.AvgPool2dOp, tosa.ResizeOp, tosa.MatMulOp
SUMS_OF_FLOATS += tosa.Conv2DOp, tosa.Conv3DOp, tosa.DepthwiseConv2DOp, tosa.TransposeConv2DOp


def steps(module, inputs):
    """Each op that has a meaning, with the operands that it got."""
    seen = {}
    WORKBENCH.executor(module, lambda op, operands, _: seen.update({op: operands})).run(entry_function(module), inputs)
    return [(op, operands) for op, operands in seen.items() if op.results and meaning_of(op)]


def outcome(function, *arguments):
    try:
        results = function(*arguments)
    except (Error, Undefined):
        return None
    return list(results) if isinstance(results, list | tuple) else [results]


def free_operands(op):
    """The positions and ranges of the operands that hold data, as opposed to parameters."""
    names = [name for name, _ in op.get_irdl_definition().operands]
    for position, value in enumerate(op.operands):
        info = TensorInfo.of_type(value.type)
        if op.dialect_name() == "circle":
            is_index = str(info.element) in ("i32", "i64") and op.moves_data() and info.element != op.result_element()
            is_fixed = isinstance(value.owner, ConstantOp) or is_index or str(value.type) == "none"
        else:
            name = names[min(position, len(names) - 1)]
            is_fixed = str(info.element) == "index" or (name.endswith("_zp") and str(info.element) != "i8")
            is_fixed |= isinstance(op, tosa.MulOp) and name == "shift"
        if not is_fixed:
            yield position, range_if_integer(info.element)


def compare(op, operands, rng, changed):
    """On the operands, with a share of the elements replaced by edge values and random ones."""
    operands, followed, symbolic = list(operands), Followed(), list(operands)
    for position, bounds in free_operands(op):
        x = operands[position]
        operands[position] = np.where(rng.random(x.shape) < changed, values_of(rng, x.dtype, x.shape, bounds), x)
        symbolic[position] = followed.unknown(operands[position], bounds)
    expected = outcome(WORKBENCH.in_force.evaluate, op, operands)
    plain = outcome(meaning_of(op), op, *operands)
    results = outcome(KERNELS.results, followed.graph, op, (), symbolic)
    defined = results is not None and all(
        followed.value(each)[0].all() for each in followed.graph.required if each.size
    )
    assert (expected is not None) == (plain is not None) == defined, (op, operands)
    for kernels, meanings, terms in zip(expected, plain, results, strict=True) if defined else ():
        assert (meanings.dtype, meanings.shape) == (kernels.dtype, kernels.shape)
        values, unsure = followed.value(terms)
        assert (same_bits(values, kernels) | unsure).all(), (op, operands)
        if isinstance(op, SUMS_OF_FLOATS) and kernels.dtype.kind not in "iu":
            if not changed:
                a, b = kernels.astype(np.float64), meanings.astype(np.float64)
                largest = np.max([np.abs(each.astype(np.float64)).max() for each in (a, *operands)])
                assert np.allclose(
                    a, b, 0, largest * {4: 1e-5, 2: 2**-7, 1: 2**-2}[kernels.itemsize], True
                ) or not np.isfinite(largest), op
        else:
            assert same_bits(np.asarray(meanings), kernels).all(), (op, operands)
    return defined


def compare_all(module, inputs, rng):
    with np.errstate(all="ignore"):
        return {
            (op.ORIGINAL, compare(op, operands, rng, changed))
            for op, operands in steps(module, inputs)
            for changed in (0, 0.05, 1)
        }


def compare_generated(count):
    rng, seen = np.random.default_rng(0), set()
    for number in range(count):
        module = generated_program(12, number)
        seen |= compare_all(module, random_inputs(entry_function(module), number), rng)
    return seen


def test_tosa_ops():
    seen = compare_generated(12)
    assert len({op for op, defined in seen if defined}) > 15
    assert len({op for op, defined in seen if not defined}) > 1


@pytest.mark.exhaustive
def test_every_tosa_op():
    unseen = set(tosa.TOSA.ops) - {op for op, defined in compare_generated(400) if defined}
    names = "apply_scale cond_if const const_shape custom fft2d rfft2d while_loop yield"
    names += " variable variable_read variable_write"
    assert {op.name.removeprefix("tosa.") for op in unseen} <= set(names.split())


def compare_circle(op, kind, seeds):
    for seed in range(seeds):
        rng = np.random.default_rng([seed, zlib.crc32(f"{op} {kind}".encode())])
        model = one_ops.FAMILIES[op](Draw(rng, op, kind))
        compare_all(model.load(model.expected()), model.inputs, rng)


@pytest.mark.parametrize(("op", "kind"), [("add", "qi16"), ("tanh", "qu8"), ("max_pool_2d", "qi8"), ("pack", "i32")])
def test_circle_ops(op, kind):
    compare_circle(op, kind, 1)


NOT_FOLLOWED = {"gather", "gather_nd", "embedding_lookup", "dynamic_update_slice"}
"""Their indices must be constants, and are inputs in these models."""

HALF_UNDEFINED = [("sqrt", "qi16"), ("rsqrt", "qi16")]


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("op", "kind"), [each for each in one_ops.cases() if each[0] not in NOT_FOLLOWED and each not in HALF_UNDEFINED]
)
def test_every_circle_op(op, kind):
    compare_circle(op, kind, 2)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("op", "kind"), HALF_UNDEFINED)
def test_an_op_that_is_undefined_for_half_of_int16_is_not_followed(op, kind):
    with pytest.raises(NotImplementedError, match="undefined for too many values"):
        compare_circle(op, kind, 2)
