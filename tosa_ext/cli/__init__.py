"""The `tosa-ext` command."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from tosa_ext.cli.tuning import lazy_dataclass_methods, load_circle_schema_lazily, tune_memory
from tosa_ext.cli.usage import CommandParser
from tosa_ext.errors import Error, suggestion

COMMANDS = {
    "opt": "read MLIR text or a model, apply passes, and print the result",
    "info": "show a file's inputs, outputs and ops, and what blocks running or lowering it",
    "run": "run a function on given or on seeded random inputs",
    "check": "compare two programs, or one before and after a pipeline or a tool",
    "prove": "prove or refute a rewrite for all inputs, or a rounding rule",
    "rfc": "write the README, tosa.xml entries and test vectors for a proposal",
    "explain": "show which pixels a resize picks, and how it lowers",
}
"""Each is a module here, with `main(arguments) -> exit status`."""

# As a shell reports SIGINT and SIGPIPE. Not 0, since the verdict that was cut short may have been a failure.
_INTERRUPTED, _CLOSED_PIPE = 130, 141

_EXAMPLES = """
tosa-ext opt model.onnx -p lower-resize-modes
tosa-ext run model.tflite --random 0
tosa-ext check model.circle -p circle-to-tosa,lower-resize-modes
tosa-ext opt --help
"""


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 done; 1 bad input, a mismatch or a refuted claim; 2 bad usage; 3 undecided."""
    tune_memory()
    _fill_closed_streams()
    notes, logger = logging.StreamHandler(), logging.getLogger("tosa_ext")
    notes.setFormatter(logging.Formatter("note: %(message)s"))
    logger.addHandler(notes)
    try:
        status = _dispatch(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except Error as error:
        return _report(error)
    except MemoryError:
        return _report(Error("out of memory"))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        # Python flushes standard output once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        message = str(error) if error.filename else f"cannot use standard input or output: {error.strerror}"
        return _CLOSED_PIPE if isinstance(error, BrokenPipeError) else _report(Error(message))
    finally:
        logger.removeHandler(notes)
    return status


def opt_main() -> int:
    return main(["opt", *sys.argv[1:]])


def _fill_closed_streams() -> None:
    """Python has None for a closed stream. Input and output open the wrong way round, so that they fail on use."""
    for name, access, mode in (("stdin", os.O_WRONLY, "r"), ("stdout", os.O_RDONLY, "w"), ("stderr", os.O_WRONLY, "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))


def _dispatch(arguments: Sequence[str]) -> int:
    listing = "\n".join(f"  {name:9}{summary}" for name, summary in COMMANDS.items())
    parser = CommandParser(
        "", f"Transform and run TOSA, Circle and their extensions.\n\ncommands:\n{listing}", _EXAMPLES
    )
    parser.usage = "tosa-ext [-h] [--version] COMMAND ..."
    parser.add_argument("command", nargs="?", help=argparse.SUPPRESS)
    command = parser.parse(arguments[:1]).command
    if command is None:
        parser.error(f"choose a command: {', '.join(COMMANDS)}")
    if command not in COMMANDS:
        parser.error(f"unknown command '{command}'{suggestion(command, COMMANDS)}")
    load_circle_schema_lazily()
    with lazy_dataclass_methods():
        status: int = import_module(f"{__name__}.{command}").main(arguments[1:])
    return status


def _report(error: Error) -> int:
    from tosa_ext.formats.mlir import add_excerpts

    print(add_excerpts(error), file=sys.stderr)
    return 1
