"""Verifying a module. xDSL's own entry point would print the whole module, weights and all, into each error."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import VerifyException

from tosa_ext.dialects.base import attach, op_error
from tosa_ext.errors import Error


def verify(module: ModuleOp) -> None:
    for op in module.walk(region_first=True):
        try:
            op.verify_()
        except VerifyException as error:
            raise op_error(op, str(error)) from None
        except Error as error:
            raise attach(error, op) from None
