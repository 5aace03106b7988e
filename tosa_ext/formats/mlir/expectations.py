"""`--verify-diagnostics`: matching errors against a file's `expected-error` comments, as MLIR does."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tosa_ext.errors import Error, ErrorList, Place
from tosa_ext.formats.mlir.source import Source

_DESIGNATOR = re.compile(
    r"expected-(?P<kind>error|note|remark|warning)(?P<regex>-re)? *"
    r"(?:@(?P<where>[+-][0-9]{1,9}|above|below|unknown) *)?\{\{(?P<text>.*)"
)


@dataclass(frozen=True, eq=False)
class _Expectation:
    kind: str
    text: str
    pattern: re.Pattern[str]
    place: Place
    line: int
    """Where the diagnostic must be; 0 for one that has no line."""


def check_expectations(source: Source, errors: Sequence[Error]) -> None:
    """Raise unless each error was expected, and each expected diagnostic is among the errors."""
    expectations = list(_expectations(source))
    by_line = defaultdict(list)
    for expectation in expectations:
        if expectation.kind == "error":
            by_line[expectation.line].append(expectation)
    faults, produced = [], set()
    for error in errors:
        line = error.place.line if error.place else 0
        matching = [expected for expected in by_line[line] if expected.pattern.search(error.message)]
        produced.add(next((expected for expected in matching if expected not in produced), None))
        if not matching:
            faults.append(Error(f"unexpected error: {error.message}", error.place))
    faults += [
        Error(f'expected {expected.kind} "{expected.text}" was not produced', expected.place)
        for expected in expectations
        if expected not in produced
    ]
    if faults:
        raise ErrorList(faults)


def _expectations(source: Source) -> Iterator[_Expectation]:
    matches = {source.position(match.start())[0]: match for match in _DESIGNATOR.finditer(source.text)}
    # `@above` and `@below` pass over the lines that hold other expectations.
    above: dict[int, int] = {}
    below: dict[int, int] = {}
    for line in matches:
        above[line] = above.get(line - 1, line - 1)
    for line in reversed(matches):
        below[line] = below.get(line + 1, line + 1)
    for line, match in matches.items():
        place, where = source.place(match.start()), match["where"] or "+0"
        text, closed, _ = match["text"].rpartition("}}")
        if not closed:
            raise Error("this expectation lacks its closing '}}'", place)
        named = {"above": above[line], "below": below[line], "unknown": 0}
        pattern = _pattern(text, place) if match["regex"] else re.compile(re.escape(text))
        yield _Expectation(match["kind"], text, pattern, place, named[where] if where in named else line + int(where))


def _pattern(text: str, place: Place) -> re.Pattern[str]:
    """Plain text, but for the regular expressions between `{{` and `}}`."""
    parts = re.split(r"\{\{(.*?)\}\}", text)
    try:
        return re.compile("".join(f"(?:{part})" if i % 2 else re.escape(part) for i, part in enumerate(parts)))
    except (re.error, OverflowError, RecursionError) as error:
        raise Error(f"invalid regular expression: {error}", place) from None
