"""A dataclass whose methods are compiled late behaves as any other."""

import dataclasses

import pytest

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
