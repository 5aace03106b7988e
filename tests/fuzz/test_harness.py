"""The harness notices each kind of fault."""

import itertools

import pytest

from tests.fuzz.harness import EXTRA_BYTES, fuzz
from tests.fuzz.mutator import BINARY


@pytest.mark.parametrize(
    ("target", "fault"),
    [
        (lambda data: {}[data], "KeyError"),
        (lambda _: any(number < 0 for number in itertools.count()), "TooSlow"),
        (lambda _: bytes(2 * EXTRA_BYTES), "MemoryError"),
        (lambda _: None, "too weak"),
    ],
)
def test_faults_fail_the_check(target, fault):
    with pytest.raises(AssertionError, match=fault):
        fuzz(target, [b"seed"], BINARY, count=2, seconds=0.05).check()
