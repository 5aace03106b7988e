"""The argument parser of every command: examples in `--help`, `--version`, and the near name of a mistyped flag."""

import argparse
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from tosa_ext.errors import suggestion


class CommandParser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None, examples: str) -> None:
        super().__init__(
            prog=f"tosa-ext {command}".strip(),
            description=description,
            epilog="examples:\n" + textwrap.indent(examples.strip(), "  "),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        self.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")

    def flags(self) -> list[str]:
        return list(self._option_string_actions)

    def parse(self, arguments: Sequence[str], other_flags: Iterable[str] = ()) -> argparse.Namespace:
        options, unknown = self.parse_known_args(arguments)
        for argument in unknown:
            flag = argument.partition("=")[0]
            if flag.startswith("-"):
                self.error(f"unknown flag '{flag}'{suggestion(flag, [*self.flags(), *other_flags])}")
            self.error(f"unexpected argument '{argument}'")
        return options

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}\nsee '{self.prog} --help'\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        # Slow to import, so argparse's own action, which needs the version up front, will not do.
        from importlib.metadata import version

        print(f"tosa-ext {version('tosa-ext')} (xDSL {version('xdsl')})")
        parser.exit()
