"""Another program in the place of a pass."""

import shlex
import subprocess
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tosa_ext.errors import Error, quoted
from tosa_ext.formats.mlir import Source, parse_module, print_module


class ToolFailure(Error):
    """The tool gave no program, so there is nothing to compare."""


@dataclass(frozen=True)
class ToolPass(ModulePass):
    """The tool reads the generic form on standard input, and writes MLIR text. No shell is involved."""

    name = "tool"

    command: str
    seconds: float = 60

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        text = print_module(op, generic=True).encode()
        try:
            done = subprocess.run(shlex.split(self.command), input=text, capture_output=True, timeout=self.seconds)
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            raise ToolFailure(f"the tool {quoted(self.command)} failed: {error}") from None
        if done.returncode:
            raise ToolFailure(f"the tool {quoted(self.command)} ended with status {done.returncode}")
        result = parse_module(ctx, Source.decode("<the tool's output>", done.stdout))
        op.detach_region(op.body)
        op.add_region(result.detach_region(result.body))
