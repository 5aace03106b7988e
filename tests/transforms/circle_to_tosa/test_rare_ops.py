"""The ops that few networks have equal LiteRT after lowering, and `check` agrees with what they declare."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings

import tosa_ext
from tests.one_ops import FAMILIES, cases, models, rare
from tests.one_ops.draw import Draw
from tests.oracles import arm
from tests.oracles.litert import assert_agrees
from tests.transforms.circle_to_tosa.comparing import PIPELINE, run_lowered
from tosa_ext.transforms.circle_to_tosa.inexact import inexactness

_CASES = [
    (op, kind)
    for op, kind in cases()
    if FAMILIES[op].__module__ == rare.__name__ and kind not in ("i64", "f64", "ui16", "ui32")
]


def refusal(op, kind, model):
    if op in ("unique", "where"):
        return "depends on the data"
    if (op, kind) == ("bitcast", "f32"):
        return "bits of a float"
    if op == "non_max_suppression_v5" and model.operands[5].array:
        return "soft suppression"
    return "max_classes_per_detection of 1" if model.options.get("max_classes_per_detection", 1) > 1 else None


def lowers(op, kind, examples, run):
    # A model is drawn from a seed, which shrinking cannot make simpler.
    @settings(max_examples=examples, phases=[Phase.generate])
    @given(models(op, kind))
    def agrees(model):
        expected = model.expected()
        module = model.load(expected)
        if reason := refusal(op, kind, model):
            with pytest.raises(tosa_ext.Error, match=reason):
                tosa_ext.transform(module, PIPELINE)
        elif not op.startswith("non_max") or len(np.unique(model.inputs[1])) == len(model.inputs[1]):
            assert_agrees(run_lowered(module, model.inputs, expected, run), expected)

    agrees()


@pytest.mark.parametrize(("op", "kind"), [case for case in _CASES if case[1] in ("f32", "qu8", "ui8")])
def test_lowering_agrees(op, kind):
    lowers(op, kind, 1, tosa_ext.run)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("op", "kind"), _CASES)
def test_lowering_agrees_on_many(op, kind):
    lowers(op, kind, 8, tosa_ext.run)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("op", "kind"), _CASES)
def test_arms_model_agrees(op, kind):
    lowers(op, kind, 2, arm.run)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("op", "kind"), _CASES)
def test_check_passes_and_prove_refutes_nothing_exact(op, kind):
    model = FAMILIES[op](Draw(np.random.default_rng(0), op, kind))
    if not refusal(op, kind, model):
        module = model.load(model.expected())
        assert (report := tosa_ext.check(module, PIPELINE)), report
        proof = tosa_ext.prove(module, PIPELINE, timeout=1)
        assert proof.verdict != "refuted" or any(map(inexactness, module.walk())), proof
