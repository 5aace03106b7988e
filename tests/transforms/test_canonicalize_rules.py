"""Each rule fires on its examples and is proved on them, and the pass does as well as MLIR's."""

import numpy as np
import pytest

import tosa_ext
from tests.oracles.mlir import mlir_opt
from tests.real_models import LARGE, SMALL
from tests.shared import shared_cases, shared_file
from tosa_ext.lab.generate.program import generated_program
from tosa_ext.transforms.canonicalize import RULES, RulePattern
from tosa_ext.transforms.driver import apply_patterns
from tosa_ext.workbench import Workbench

EXAMPLES = [
    pytest.param(rule, example, id=f"{rule.name}-{number}")
    for rule in RULES
    for number, example in enumerate(rule.examples)
]


def test_every_rule_has_an_example_and_a_description():
    assert all(rule.examples and rule.simplify.__doc__ for rule in RULES)


@pytest.mark.parametrize(("rule", "example"), EXAMPLES)
def test_a_rule_fires_on_its_example_and_is_proved(rule, example):
    module, alone = example.module(), example.module()
    apply_patterns(alone, [RulePattern([rule], Workbench().in_force)], repeat=True)
    assert tosa_ext.to_text(alone) != tosa_ext.to_text(module)
    for other in alone, "canonicalize":
        report = tosa_ext.prove(module, other)
        assert report, str(report)


@pytest.mark.parametrize("count", [8, pytest.param(600, marks=pytest.mark.exhaustive)])
def test_generated_programs_stay_valid_and_are_never_refuted(count):
    verdicts = []
    for number in range(count):
        module = generated_program(0, number)
        simpler = tosa_ext.transform(module, "canonicalize,tosa-validate")
        assert tosa_ext.to_text(tosa_ext.transform(simpler, "canonicalize")) == tosa_ext.to_text(simpler)
        if tosa_ext.to_text(simpler) != tosa_ext.to_text(module):
            report = tosa_ext.prove(module, simpler, timeout=5)
            assert report.verdict != "refuted", f"{tosa_ext.to_text(module)}\n{report}"
            verdicts.append(report.verdict)
    assert verdicts.count("proved") > count // 5


@pytest.mark.parametrize("case", shared_cases("wrong_rewrites.json", lambda case: "circle." not in case["before"]))
def test_no_known_wrong_rewrite_is_made(case):
    module = tosa_ext.parse(case["before"])
    simpler = tosa_ext.transform(module, "canonicalize")
    if tosa_ext.to_text(simpler) != tosa_ext.to_text(module):
        report = tosa_ext.prove(module, simpler)
        assert report, str(report)


@pytest.mark.parametrize("case", shared_cases("programs.json", lambda case: case.get("pipeline") == "canonicalize"))
def test_reported_programs(case):
    module = tosa_ext.transform(tosa_ext.parse(case["mlir"]), "canonicalize")
    inputs = [np.array(each["values"], each["dtype"]) for each in case["inputs"]]
    assert tosa_ext.run(module, *inputs)[0].tolist() == case["expect"]["values"]


def count_ops(module):
    return sum(1 for _ in module.walk())


_OTHER_TOOLS = ["encoder.torch-mlir.mlir", "resnet8_i8.arm.mlir", "yunet_n_320.torch-mlir.mlir"]
_QUICK = ["other-tools/encoder.torch-mlir.mlir", "models/tico_attention.circle", "models/resnet8_i8.tflite"]
_ALL = [*(f"other-tools/{name}" for name in _OTHER_TOOLS), *(f"models/{name}" for name in SMALL + LARGE)]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[] if name in _QUICK else pytest.mark.exhaustive) for name in _ALL]
)
def test_no_more_ops_are_left_than_mlir_leaves(name):
    module = tosa_ext.load(shared_file(name))
    if name.startswith("models"):
        module = tosa_ext.transform(module, "circle-to-tosa,lower-resize-modes")
    theirs = mlir_opt(tosa_ext.to_text(module), "--canonicalize", "--tosa-layerwise-constant-fold", "--cse")
    ours = tosa_ext.transform(module, "canonicalize,cse")
    print(name, count_ops(module), count_ops(ours), count_ops(tosa_ext.parse(theirs)))
    assert count_ops(ours) <= count_ops(tosa_ext.parse(theirs))
