"""The `circle` cases of ../shared/cases/programs.json."""

import numpy as np
import pytest

import tosa_ext
from tests.oracles.litert import assert_agrees
from tests.shared import shared_cases, shared_file
from tests.test_framework_cases import as_array


def loaded(case):
    return tosa_ext.parse(case["mlir"]) if "mlir" in case else tosa_ext.load(shared_file(f"cases/{case['file']}"))


def is_tested(case):
    """channels_first.circle lacks the `data_format` that its case names. test_fields.py makes a model that has one."""
    return case["area"] == "circle" and case.get("file") != "files/channels_first.circle"


@pytest.mark.parametrize("case", shared_cases("programs.json", is_tested))
def test_circle_case(case):
    inputs = list(map(as_array, case["inputs"]))
    if case["expect"] == "refused":
        with pytest.raises(tosa_ext.Error):
            tosa_ext.run(loaded(case), *inputs)
        return
    module, expected = loaded(case), as_array(case["expect"])
    assert_agrees(tosa_ext.run(module, *inputs)[:1], [expected])
    if case["pipeline"]:
        lowered = tosa_ext.transform(module, case["pipeline"])
        result, *_ = tosa_ext.run(lowered, *(x.view(np.int8) if x.dtype == np.uint8 else x for x in inputs))
        assert_agrees([result.view(np.uint8) if expected.dtype == np.uint8 else result], [expected])
