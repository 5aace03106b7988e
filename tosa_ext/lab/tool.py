"""Another program in the place of a pass."""

import math
import os
import selectors
import shlex
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tosa_ext.dialects.functions import functions_of
from tosa_ext.dialects.verifier import verify
from tosa_ext.errors import Error, quoted, require
from tosa_ext.formats.mlir import Source, add_excerpts, parse_module, print_module
from tosa_ext.limits import TOOL_OUTPUT

DEFAULT_SECONDS = 60.0

_KEPT_ERROR_BYTES = 4096
_SHOWN_LINES, _SHOWN_WIDTH = 6, 200
_SHELL_WORDS = {"|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1"}


class FailureKind(Enum):
    REFUSAL = auto()
    """The tool ended in an orderly way with an error, as it does for a program that it does not support."""
    TIME_OUT = auto()
    BREAKDOWN = auto()
    """Any other failure, such as a crash or an invalid result."""


class ToolFailure(Error):
    """The tool gave no program, so there is nothing to compare."""

    def __init__(self, command: str, what: str, details: str = "", kind: FailureKind = FailureKind.BREAKDOWN) -> None:
        lines = [line for line in details.splitlines() if line.strip()][:_SHOWN_LINES]
        self.what, self.kind = what, kind
        self.details = ["".join(c if c.isprintable() else " " for c in line[:_SHOWN_WIDTH]) for line in lines]
        super().__init__("\n  | ".join([f"the tool {quoted(command)} {what}", *self.details]))


@dataclass(frozen=True)
class ToolPass(ModulePass):
    """Runs a command that reads MLIR's generic form on standard input, and writes MLIR text. No shell is involved."""

    name = "tool"

    command: str
    seconds: float = DEFAULT_SECONDS

    def __post_init__(self) -> None:
        require(isinstance(self.command, str), f"the tool's command must be a string, got {self.command!r}")
        try:
            words = shlex.split(self.command)
        except ValueError as error:
            raise Error(f"cannot read the tool's command {quoted(self.command)}: {str(error).lower()}") from None
        require(words, "the tool's command is empty")
        require(0 < self.seconds < math.inf, f"the tool's time limit must be above 0 and finite, got {self.seconds}")

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        output, errors = self._run(print_module(op, generic=True).encode())
        try:
            result = parse_module(ctx, Source.decode("<output>", output))
        except Error as error:
            raise self._bad_output("printed text that cannot be read", error, errors) from None
        try:
            verify(result)
        except Error as error:
            raise self._bad_output("printed an invalid program", error, errors) from None
        if functions_of(op) and not functions_of(result):
            raise ToolFailure(self.command, "printed no function on standard output", errors)
        op.attributes = result.attributes
        op.detach_region(op.body)
        op.add_region(result.detach_region(result.body))

    def _bad_output(self, what: str, error: Error, errors: str) -> ToolFailure:
        return ToolFailure(self.command, what, f"{add_excerpts(error).each()[0]}\n{errors}")

    def _run(self, text: bytes) -> tuple[bytes, str]:
        """Standard output, and the start of standard error."""
        words = shlex.split(self.command)
        # The input comes from a file and not a pipe, so that a tool that reads little or late cannot block us.
        with tempfile.TemporaryFile() as source:
            source.write(text)
            source.seek(0)
            try:
                process = subprocess.Popen(
                    words, stdin=source, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
                )
            except (OSError, ValueError) as error:
                reason = error.strerror if isinstance(error, OSError) else error
                raise ToolFailure(self.command, f"could not be started: {reason}") from None
        with process:
            try:
                output, errors = self._collect(process, len(text))
            finally:
                # The tool leads its own process group, so this ends its children too.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
        status = process.returncode
        # A wrapper script gives its child's signal as 128 plus the number.
        number = -status if status < 0 else status - 128
        if number in signal.valid_signals():
            raise ToolFailure(self.command, f"crashed with signal {number} ({signal.strsignal(number)})", errors)
        if status:
            hint = "; no shell runs it, so put pipes and redirections in a script" * bool(_SHELL_WORDS & set(words))
            raise ToolFailure(self.command, f"ended with status {status}{hint}", errors, FailureKind.REFUSAL)
        return output, errors

    def _collect(self, process: subprocess.Popen[bytes], given: int) -> tuple[bytes, str]:
        deadline, output, errors = time.monotonic() + self.seconds, bytearray(), bytearray()

        with selectors.DefaultSelector() as selector:
            for stream, kept in ((process.stdout, output), (process.stderr, errors)):
                assert stream
                selector.register(stream, selectors.EVENT_READ, kept)
            while selector.get_map() and time.monotonic() < deadline:
                ended, ready = process.poll() is not None, selector.select(0.1)
                if ended and not ready:
                    break  # A child that it left behind holds the pipes open.
                for key, _ in ready:
                    if chunk := os.read(key.fd, 2**20):
                        key.data.extend(chunk)
                    else:
                        selector.unregister(key.fileobj)
                del errors[_KEPT_ERROR_BYTES:]
                if len(output) - given > TOOL_OUTPUT.value:
                    what = f"printed over {TOOL_OUTPUT.value} bytes; set {TOOL_OUTPUT.variable} to allow more"
                    raise ToolFailure(self.command, what, errors.decode(errors="replace"))
        with suppress(subprocess.TimeoutExpired):
            process.wait(deadline - time.monotonic())
        if time.monotonic() >= deadline:
            what = f"did not finish within {self.seconds:g} s (--tool-timeout), and was stopped"
            raise ToolFailure(self.command, what, errors.decode(errors="replace"), FailureKind.TIME_OUT)
        return bytes(output), errors.decode(errors="replace")
