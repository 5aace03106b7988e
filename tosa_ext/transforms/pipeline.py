"""From a pipeline's text, as mlir-opt or xDSL spells it, to its passes."""

import dataclasses
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NoReturn, get_type_hints

from xdsl.passes import ModulePass
from xdsl.utils.arg_spec import ArgSpec, ParameterListType, ParameterType
from xdsl.utils.hints import isa

from tosa_ext import limits
from tosa_ext.errors import Error, quoted, suggestion
from tosa_ext.transforms.nesting import ANY, FUNCTION, MODULE, nest

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'[^']*+'"""
_ITEM = re.compile(rf"""{_QUOTED}|[^\s,{{}}"']++""")
_LIST = rf"(?:{_ITEM.pattern})(?:,(?:{_ITEM.pattern}))*+"
_OPTION = re.compile(rf"([\w-]++)(?:=({_LIST}|\{{(?:{_QUOTED}|[^{{}}])*+\}})?)?(?=[\s}}])")
_NAME = re.compile(r"[\w.-]++")
_SPACE = re.compile(r"\s*+")
_DRIVER_OPTIONS = {
    "canonicalize": ("max_iterations", "max_num_rewrites", "region_simplify", "test_convergence", "top_down"),
    "inline": ("max_iterations",),
}
"""Options that tune how hard mlir-opt tries. Ours always go on until nothing is left to do, so they pass these over."""


def parse_pipeline(pipeline: str, pass_type: Callable[[str], type[ModulePass]]) -> list[ModulePass]:
    reader = _PipelineReader(pipeline, pass_type)
    passes = list(reader.passes(()))
    if not reader.is_at_end():
        reader.fail("a comma")
    return passes


class _PipelineReader:
    def __init__(self, text: str, pass_type: Callable[[str], type[ModulePass]]) -> None:
        self._text, self._position, self._pass_type = text, 0, pass_type

    def passes(self, anchors: tuple[str, ...]) -> Iterator[ModulePass]:
        limits.NESTING.check(len(anchors))
        while name := self._match(_NAME):
            if self._take("("):
                yield from self.passes(_nested(anchors, name[0]))
                if not self._take(")"):
                    self.fail("a comma or ')'")
            else:
                yield self._pass(name[0], anchors)
            if not self._take(","):
                return
        if not self.is_at_end() and self._text[self._position] != ")":
            self.fail("a pass's name")

    def _pass(self, name: str, anchors: tuple[str, ...]) -> ModulePass:
        pass_type, options = self._pass_type(name), {}
        if self._take("{"):
            while not self._take("}"):
                option = self._match(_OPTION) or self.fail("key=value or '}'")
                options[option[1].replace("-", "_")] = _ITEM.findall(option[2] or "")
        if FUNCTION in anchors and getattr(pass_type, "NEEDS_MODULE", False):
            raise Error(f"bad pipeline: '{name}' works on a whole module, so it cannot be nested in {FUNCTION}")
        # The outermost module is the file's own.
        return nest(_configured(pass_type, options), anchors[1:] if anchors[:1] != (FUNCTION,) else anchors)

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := None if self.is_at_end() else pattern.match(self._text, self._position):
            self._position = match.end()
        return match

    def _take(self, punctuation: str) -> bool:
        return self._match(re.compile(re.escape(punctuation))) is not None

    def is_at_end(self) -> bool:
        """Move past any spaces, and tell whether the text ends there."""
        space = _SPACE.match(self._text, self._position)
        assert space
        self._position = space.end()
        return self._position == len(self._text)

    def fail(self, expected: str) -> NoReturn:
        where = "its end" if self.is_at_end() else quoted(self._text[self._position :][:20])
        raise Error(
            f"bad pipeline {quoted(self._text[:200])}: expected {expected} at {where}; write it as "
            "'cse,tosa-validate{level=none}' or 'builtin.module(func.func(canonicalize,cse))'"
        )


def _nested(anchors: tuple[str, ...], anchor: str) -> tuple[str, ...]:
    if anchor not in (MODULE, FUNCTION, ANY):
        hint = suggestion(anchor, (MODULE, FUNCTION))
        raise Error(f"bad pipeline: passes nest in {MODULE}, {FUNCTION} or {ANY}, not in '{anchor[:100]}'{hint}")
    if FUNCTION in anchors:
        raise Error(f"bad pipeline: {anchor} cannot be nested in {FUNCTION}")
    return (*anchors, anchor)


def _configured(pass_type: type[ModulePass], options: dict[str, list[str]]) -> ModulePass:
    known = [field.name for field in dataclasses.fields(pass_type) if field.init and field.name != "name"]
    types, parameters = get_type_hints(pass_type) if options else {}, {}
    for key, words in options.items():
        if key in known:
            parameters[key] = _values(words, types[key])
        elif key not in _DRIVER_OPTIONS.get(pass_type.name, ()):
            listed = f"its options are {', '.join(known)}" if known else "it has none"
            raise Error(f"bad pipeline: '{pass_type.name}' has no option '{key}'; {listed}".replace("_", "-"))
    try:
        return pass_type.from_spec(ArgSpec(pass_type.name, parameters))
    except ValueError as error:
        raise Error(f"bad pipeline: {error}") from None


def _values(words: list[str], wanted: Any) -> ParameterListType:
    """The first reading that the option's type takes: so `1.0` may be a version, and a bare key means true."""
    if not words:
        return (True,) if _takes(wanted, (True,)) and not _takes(wanted, (2,)) else ()
    readings = [tuple(map(reading, words)) for reading in (_literal, _truth, _real, _unquoted)]
    return next((values for values in readings if _takes(wanted, values)), readings[0])


def _takes(wanted: Any, values: ParameterListType) -> bool:
    return (len(values) == 1 and isa(values[0], wanted)) or isa(values, wanted)


def _literal(word: str) -> ParameterType:
    if re.fullmatch(r"[-+]?[0-9]{1,400}", word):
        return int(word)
    if re.fullmatch(r"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?", word):
        return float(word)
    return {"true": True, "false": False}.get(word, _unquoted(word))


def _truth(word: str) -> ParameterType:
    return {"1": True, "true": True, "0": False, "false": False}.get(word.lower(), word)


def _real(word: str) -> ParameterType:
    with suppress(ValueError):
        return float(word)
    return word


def _unquoted(word: str) -> str:
    if word[0] == '"':
        return re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), word[1:-1])
    return word[1:-1] if word[0] == "'" else word
