"""What a command loads late behaves as if it had been loaded at once."""

import dataclasses

import pytest

from benchmarks import model_files
from tests.test_architecture import python
from tosa_ext.cli.tuning import lazy_dataclass_methods


def test_lazy_methods():
    before = dict(vars(dataclasses))
    with lazy_dataclass_methods():
        fields = {"__module__": "xdsl.ir", "__annotations__": {"x": int, "self": int}, "self": 2}
        Point = dataclasses.dataclass(frozen=True, order=True)(type("Point", (), fields))
    assert vars(dataclasses) == before
    for _ in range(2):
        assert Point(1) == Point(1, self=2) != Point(1, 3)
        assert (hash(Point(1)), repr(Point(1))) == (hash((1, 2)), "Point(x=1, self=2)")
        assert Point(1) < Point(2)
        with pytest.raises(dataclasses.FrozenInstanceError):
            Point(1).x = 2


def test_the_schema_loads_only_what_a_model_needs(tmp_path):
    (path := tmp_path / "add.tflite").write_bytes(model_files.tflite(1, 2))
    program = (
        f"import sys, tosa_ext.cli; tosa_ext.cli.main(['opt', {str(path)!r}])\n"
        "from circle_schema.v0_10.circle import AddOptions, SubOptions\n"
        "print('AddOptionsT' in vars(AddOptions), 'SubOptionsT' in vars(SubOptions), SubOptions.SubOptionsT.__name__)"
    )
    printed = python(program)
    assert "circle.add" in printed
    assert printed.endswith("True False SubOptionsT\n")
