"""What mlir-opt verifies, we read."""

import random
import re
import subprocess

import pytest

import tosa_ext
from tests.oracles.mlir import mlir_opt
from tests.tosa_rows import ELEMENTS, SIGNATURES, program, type_choices


def accepted_by_mlir(programs):
    """The programs' functions are named by their places in the list."""
    mlir_opt("")
    flags = ["--split-input-file", "--mlir-disable-threading", "--mlir-print-op-on-diagnostic=false"]
    text = "\n// -----\n".join(programs)
    process = subprocess.run(["mlir-opt-22", *flags], input=text, capture_output=True, text=True, timeout=600)
    return {int(number) for number in re.findall(r"@f(\d+)", process.stdout)}


@pytest.mark.parametrize(("same", "mixed"), [(2, 2), pytest.param(len(ELEMENTS), 60, marks=pytest.mark.exhaustive)])
def test_each_op_is_read_with_the_element_types_that_mlir_admits(same, mixed):
    draw, cases = random.Random(0), []
    for case in SIGNATURES:
        cases += [(case, {"A": element}) for element in draw.sample(ELEMENTS, same)]
        choices = list(type_choices(case, draw.sample(ELEMENTS, same)))
        cases += [(case, types) for types in draw.sample(choices, mixed)]
    programs = [program(case, f"f{number}", **types) for number, (case, types) in enumerate(cases)]
    accepted = accepted_by_mlir(programs)
    assert len(accepted) > len(programs) // 4
    tosa_ext.parse("\n".join(programs[number] for number in sorted(accepted)))


@pytest.mark.parametrize(
    ("case", "types"),
    [
        ("logical_and", {"A": "i32"}),
        ("intdiv", {"A": "i8"}),
        ("sin", {"A": "i32"}),
        ("abs", {"A": "si8"}),
        ("add", {"A": "i32", "R": "f32"}),
        ("mul", {"A": "i32", "R": "i16"}),
        ("argmax", {"A": "f32"}),
        ("gather", {"A": "f32", "B": "i16"}),
        ("rescale", {"A": "f32"}),
        ("conv2d", {"A": "f64"}),
        ("conv2d", {"A": "i8", "R": "i32", "D": "i48"}),
        ("avg_pool2d", {"A": "i8"}),
    ],
)
def test_types_that_mlir_refuses_too(case, types):
    with pytest.raises(tosa_ext.Error, match=f"'tosa.{case}' op"):
        tosa_ext.parse(program(case, **types))
