"""The patterns that the reference marks as proved are."""

import zlib
from dataclasses import replace

import numpy as np
import pytest

import tosa_ext
from tests import one_ops
from tests.one_ops.draw import Draw
from tests.transforms.circle_to_tosa.comparing import PIPELINE
from tools.proved_patterns import PROVED

INDEX_OPERAND = {"gather": 1, "gather_nd": 1, "embedding_lookup": 0, "dynamic_update_slice": 2}
CASES = [(name.removeprefix("circle."), kind) for name, kinds in PROVED.items() for kind in kinds]


def lowered_models(op, kind):
    """The pipeline refuses some that are drawn."""
    for seed in range(20):
        model = one_ops.FAMILIES[op](Draw(np.random.default_rng([seed, zlib.crc32(f"{op} {kind}".encode())]), op, kind))
        if op in INDEX_OPERAND:
            model.operands[INDEX_OPERAND[op]] = replace(model.operands[INDEX_OPERAND[op]], constant=True)
        module = model.load(model.expected())
        try:
            yield module, tosa_ext.transform(module, PIPELINE)
        except tosa_ext.Error:
            continue


def prove_pattern(op, kind, count):
    models = lowered_models(op, kind)
    for _ in range(count):
        report = tosa_ext.prove(*next(models), timeout=30)
        assert report, report


@pytest.mark.parametrize(("op", "kind"), [("add", "qu8"), ("tanh", "qi16"), ("mean", "qi8"), ("mirror_pad", "qu8")])
def test_some_patterns(op, kind):
    prove_pattern(op, kind, 1)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("op", "kind"), CASES)
def test_every_listed_pattern(op, kind):
    prove_pattern(op, kind, 2)


def test_an_i32_sum_wraps_in_circle_but_is_undefined_in_tosa():
    report = tosa_ext.prove(*next(lowered_models("add", "i32")))
    assert report.verdict == "refuted"
    assert "the second is not" in str(report)
