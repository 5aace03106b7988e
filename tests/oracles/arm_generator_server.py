"""Runs in `.venv-tosa`. For each line `[sample size, seed, arguments]`, writes a sample of Arm's conformance tests.

The generator takes half a second to import, and writes thousands of tests for some operators; so it is imported once,
and its list is sampled before anything is written. Each operator gets a fork, since a run over several can crash.
"""

import json
import os
import random
import sys
from collections import defaultdict
from itertools import chain, zip_longest

from tosa_tools.generator import tosa_test_select, tosa_verif_build_tests
from tosa_tools.generator.tosa_test_gen import TosaTestGen
from tosa_tools.schemavalidation.schemavalidation import TestDescSchemaValidator


def spread(tests, size, seed):
    """A random sample that takes turns among the kinds of error, or among the types and kinds of data."""
    tests = sorted(tests)
    random.Random(seed).shuffle(tests)
    kinds = defaultdict(list)
    for test in tests:
        kinds[test.testArgs.errorName or (test.getArg("type"), test.isSpecialTest())].append(test)
    return [test for test in chain(*zip_longest(*kinds.values())) if test is not None][:size]


def write_if_possible(generator, test, write=TosaTestGen.serializeTest):
    """The generator fails on a few of its own invalid tests, such as one with a size of 0."""
    try:
        return write(generator, test)
    except Exception as error:
        if test.errorName is None:
            raise
        print(f"note: the generator could not write {test.name()}: {error}", file=sys.stderr)
        return True


def generate(size, seed, arguments):
    list_all = tosa_test_select.TosaTestSelectList.all
    tosa_test_select.TosaTestSelectOpList.all = lambda self: self.tests + self.special_tests
    tosa_test_select.TosaTestSelectList.all = lambda self, **filters: spread(list_all(self, **filters), size, seed)
    # The generator's check of its own descriptions against their schema takes half of its time.
    TestDescSchemaValidator.validate_config = lambda *_, **__: None
    TosaTestGen.serializeTest = write_if_possible
    return tosa_verif_build_tests.main(arguments)


if __name__ == "__main__":
    for line in sys.stdin:
        if os.fork() == 0:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(generate(*json.loads(line)))
        print(os.wait()[1], flush=True)
