"""The `tosa-ext` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from tosa_ext.errors import Error

COMMANDS = {
    "opt": "read MLIR text or a model, apply passes, and print the result",
    "run": "run a function on .npy files or on seeded random inputs",
    "check": "run each function before and after a pipeline, and compare",
    "prove": "prove or refute a rounding rule, for all scales and positions",
    "explain": "show which pixels a resize picks, and how it lowers",
}
"""Each is a module here, with `main(arguments) -> exit status`."""


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="tosa-ext")
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args(arguments)
    try:
        status: int = import_module(f"{__name__}.{options.command}").main(options.arguments)
    except Error as error:
        print(error, file=sys.stderr)
        return 1
    return status


def opt_main() -> int:
    return main(["opt", *sys.argv[1:]])
