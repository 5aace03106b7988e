"""Running a file of functions that test themselves with the `check` dialect."""

import sys
from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation

from tosa_ext.dialects.functions import functions_of, public_functions, refuse_nested_modules
from tosa_ext.errors import Error, quoted
from tosa_ext.workbench import Workbench


def reached_functions(module: ModuleOp, root: Operation) -> list[FuncOp]:
    """The functions that `root` calls, at any depth, after `root` itself if it is one."""
    functions = functions_of(module)
    reached = [root]
    for caller in reached:
        for op in caller.walk():
            if isinstance(op, CallOp) and (callee := functions[op.callee.root_reference.data]) not in reached:
                reached.append(callee)
    return [op for op in reached if isinstance(op, FuncOp)]


def reaches_expectation(module: ModuleOp, function: FuncOp) -> bool:
    return any(op.name.startswith("check.") for each in reached_functions(module, function) for op in each.walk())


def tests_of(module: ModuleOp) -> list[FuncOp]:
    """The public functions without arguments that expect something or return nothing, if the file is one of tests."""
    refuse_nested_modules(module)
    public = public_functions(module)
    if len(public) == 1 and public[0].function_type.outputs:
        return []
    runnable = [function for function in public if not function.args]
    expecting = {function for function in runnable if reaches_expectation(module, function)}
    return [each for each in runnable if each in expecting or not each.function_type.outputs] if expecting else []


def run_tests(workbench: Workbench, module: ModuleOp, tests: Sequence[FuncOp]) -> int:
    """Run and report each test, and return the exit status."""
    failed = 0
    for test in tests:
        name = quoted(test.sym_name.data)[1:-1]
        try:
            workbench.run(module, [], test.sym_name.data)
        except Error as error:
            failed += 1
            print(f"FAIL: {name}", flush=True)
            print(error, file=sys.stderr)
        else:
            print(f"PASS: {name}", flush=True)
    print(f"{len(tests) - failed} passed, {failed} failed")
    return 1 if failed else 0
