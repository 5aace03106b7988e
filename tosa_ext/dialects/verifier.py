"""Verifying a module. xDSL's own entry point would print the whole module, weights and all, into each error."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import VerifyException

from tosa_ext.dialects.base import attach, op_error
from tosa_ext.errors import Error, ErrorList


def verify(module: ModuleOp) -> None:
    errors = []
    for function in module.ops:
        for op in function.walk(region_first=True):
            try:
                op.verify_()
            except VerifyException as error:
                errors.append(op_error(op, str(error)))
                break
            except Error as error:
                errors.append(attach(error, op))
                break
    if errors:
        raise ErrorList(errors)
