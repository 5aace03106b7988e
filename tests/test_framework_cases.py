"""The `framework` cases of ../shared/cases/programs.json."""

import numpy as np
import pytest

import tosa_ext
from tests.shared import shared_cases


def as_array(entry):
    return np.array(entry["values"], float if "float" in entry["dtype"] else None).astype(entry["dtype"])


@pytest.mark.parametrize("case", shared_cases("programs.json", lambda case: case["area"] == "framework"))
def test_framework_case(case):
    def results():
        module = tosa_ext.parse(case["mlir"])
        modules = [module, tosa_ext.transform(module, case["pipeline"])]
        arguments = next(op for op in module.ops if op.sym_name.data == "main").args
        inputs = list(map(as_array, case["inputs"]))
        return [tosa_ext.run(each, *inputs) for each in modules if len(inputs) == len(arguments)]

    if case["expect"] == "refused":
        with pytest.raises(tosa_ext.Error):
            results()
    elif case["expect"] == "accepted":
        results()
    else:
        before, after = results()
        np.testing.assert_array_equal(before[0], as_array(case["expect"]), strict=True)
        np.testing.assert_array_equal(after[0], as_array(case["expect"]), strict=True)
