"""`tosa-ext opt`."""

import argparse
import sys
from collections.abc import Sequence

from tosa_ext.text import print_module
from tosa_ext.workbench import Workbench


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="tosa-ext opt")
    parser.add_argument("file", nargs="?", default="-")
    parser.add_argument("-p", "--passes", default="")
    parser.add_argument("--mlir-print-op-generic", action="store_true")
    options = parser.parse_args(arguments)
    workbench = Workbench()
    module = workbench.parse(sys.stdin.read(), "<stdin>") if options.file == "-" else workbench.load(options.file)
    workbench.apply(module, workbench.passes(options.passes))
    sys.stdout.write(print_module(module, generic=options.mlir_print_op_generic))
    return 0
