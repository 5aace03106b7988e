"""Running a file of functions that test themselves with the `check` dialect."""

import sys
from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from tosa_ext.dialects.functions import public_functions, refuse_nested_modules
from tosa_ext.errors import Error, quoted
from tosa_ext.formats.mlir import add_excerpts
from tosa_ext.lab.queries import reached_functions
from tosa_ext.workbench import Workbench


def reaches_expectation(module: ModuleOp, function: FuncOp) -> bool:
    return any(op.name.startswith("check.") for each in reached_functions(module, function) for op in each.walk())


def tests_of(module: ModuleOp) -> list[FuncOp]:
    """The public functions without arguments that expect something or return nothing.

    There are none if no function expects anything, or if the file's only public function returns a value.
    """
    refuse_nested_modules(module)
    public = public_functions(module)
    if len(public) == 1 and public[0].function_type.outputs:
        return []
    runnable = [function for function in public if not function.args]
    expecting = {function for function in runnable if reaches_expectation(module, function)}
    return [each for each in runnable if each in expecting or not each.function_type.outputs] if expecting else []


def run_tests(workbench: Workbench, module: ModuleOp, tests: Sequence[FuncOp]) -> int:
    """Run and report each test, and return the exit status."""
    failed, executor = 0, workbench.executor(module)
    executor.output = sys.stdout
    for test in tests:
        name = quoted(test.sym_name.data)[1:-1]
        try:
            executor.state.clear()
            executor.run(test, [])
        except Error as error:
            failed += 1
            print(f"FAIL: {name}", flush=True)
            print(add_excerpts(error), file=sys.stderr)
        else:
            print(f"PASS: {name}", flush=True)
    print(f"{len(tests) - failed} passed, {failed} failed")
    return 1 if failed else 0
