import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest

import tosa_ext
from benchmarks import programs
from tests.shared import ROOT, shared_file
from tosa_ext.dialects.base import DenseAttr
from tosa_ext.dialects.base.literals import LiteralError
from tosa_ext.dialects.functions import entry_function
from tosa_ext.errors import ErrorList, Place
from tosa_ext.formats.mlir import print_module
from tosa_ext.interpreter.inputs import random_inputs
from tosa_ext.workbench import Workbench


def pickled(anything):
    return pickle.loads(pickle.dumps(anything))


def whole_text(module):
    return print_module(module, generic=True, debuginfo=True)


COPIES = pytest.mark.parametrize("copied", [pickled, copy.deepcopy, lambda module: pickled(module.clone())])


@pytest.fixture(scope="module")
def resnet():
    return tosa_ext.transform(
        tosa_ext.load(shared_file("models/resnet8_i8.tflite"), {0: (1, 32, 32, 3)}), "circle-to-tosa"
    )


@COPIES
def test_a_real_model_is_copied_after_a_run(resnet, copied):
    inputs = random_inputs(entry_function(resnet), 0)
    expected, other = tosa_ext.run(resnet, *inputs), copied(resnet)
    assert whole_text(other) == whole_text(resnet)
    np.testing.assert_array_equal(tosa_ext.run(other, *inputs), expected)


@pytest.mark.parametrize("count", [1100, pytest.param(10_000, marks=pytest.mark.exhaustive)])
def test_a_chain_longer_than_the_recursion_limit(count):
    module = copy.deepcopy(pickled(tosa_ext.parse(programs.chain(count))))
    assert (tosa_ext.run(module, np.ones((1, 8), np.float32))[0] == count + 1).all()


@COPIES
def test_an_edited_copy_runs_the_edited_program(copied):
    module, x = tosa_ext.parse(programs.constant(2)), np.float32([1, 2])
    before = tosa_ext.run(module, x)
    other = copied(module)
    entry_function(other).body.block.first_op.properties["values"] = DenseAttr.of(np.float32([10, 20]))
    assert tosa_ext.run(other, x)[0].tolist() == [11, 22]
    np.testing.assert_array_equal(tosa_ext.run(module, x), before)


def test_regions_and_unregistered_parts_survive():
    text = programs.regions(2) + '%input_1 = "a.b"() {key = #a.c<1>} : () -> !a.d'
    module = Workbench(allow_unregistered=True).parse(text)
    assert whole_text(pickled(module)) == whole_text(module)


def test_a_proposals_ops_reach_another_process(tmp_path):
    proposals = [ROOT / "examples" / "half_to_even.py"]
    module = tosa_ext.load(ROOT / "examples" / "half_to_even.mlir", proposals=proposals)
    assert [type(op) for op in pickled(module).walk()] == [type(op) for op in module.walk()]
    echo = "import pickle, sys; pickle.dump(pickle.load(sys.stdin.buffer), sys.stdout.buffer)"
    returned = subprocess.check_output([sys.executable, "-c", echo], input=pickle.dumps(module), cwd=ROOT)
    assert whole_text(pickle.loads(returned)) == whole_text(module)


def test_errors_keep_their_class_their_place_and_their_excerpt():
    class Local(tosa_ext.Error):
        def __init__(self):
            super().__init__("local", Place("file", 1, 2))

    with pytest.raises(tosa_ext.Error) as parsing:
        tosa_ext.parse("func.func @f() { call @g() : () -> ()\n return }\n" + "// padding\n" * 1000)
    for error in parsing.value, ErrorList([parsing.value, Local()]), LiteralError("3", "bad"):
        other = pickled(error)
        assert (type(other), str(other), len(other.each())) == (type(error), str(error), len(error.each()))
    assert "^" in str(pickled(parsing.value))
    assert len(pickle.dumps(parsing.value)) < 1000
