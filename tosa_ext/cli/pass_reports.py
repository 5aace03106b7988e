"""What `opt` says on standard error about each pass: the IR after it, and its time."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, TypeAlias

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

ModuleWriter: TypeAlias = Callable[[IO[str], ModuleOp], None]

_RULE = f"==={'-' * 73}==="


class PassReports:
    def __init__(self, dump: ModuleWriter | None) -> None:
        self._dump = dump
        self._start = time.perf_counter()
        self._seconds: list[tuple[str, float]] = []

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._seconds.append((step, time.perf_counter() - start))

    @contextmanager
    def watch(self, module_pass: ModulePass, module: ModuleOp) -> Iterator[None]:
        with self.timing(module_pass.name):
            yield
        if self._dump:
            print(
                f"// -----// IR Dump After {type(module_pass).__name__} ({module_pass.name}) //----- //",
                file=sys.stderr,
            )
            self._dump(sys.stderr, module)
            print(file=sys.stderr)

    def print_times(self) -> None:
        total = time.perf_counter() - self._start
        rows = [*self._seconds, ("Rest", total - sum(seconds for _, seconds in self._seconds)), ("Total", total)]
        lines = [_RULE, "... Execution time report ...".center(len(_RULE)).rstrip(), _RULE]
        lines += [f"  Total Execution Time: {total:.4f} seconds", "", "  ----Wall Time----  ----Name----"]
        lines += [f"  {seconds:8.4f} ({seconds / total:6.1%})  {step}" for step, seconds in rows]
        print("\n".join(lines), file=sys.stderr)
