"""One file uses xDSL's private names, and each of those is still there."""

import ast
import importlib
import inspect
import re
from functools import cache
from pathlib import Path

import xdsl
from xdsl.ir import Dialect, OpResult
from xdsl.parser import Parser

import tosa_ext
from tosa_ext.dialects import xdsl_seam

PACKAGE, SEAM = Path(tosa_ext.__file__).parent, Path(xdsl_seam.__file__)
CORE = ["context.py", "printer.py", "pattern_rewriter.py", "rewriter.py", "builder.py", "ir/core.py", "parser/*.py"]


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def private_names(tree):
    """Those of attributes and methods."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and is_private(node.attr):
            yield node.attr
        elif isinstance(node, ast.ClassDef):
            for member in node.body:
                targets = getattr(member, "targets", [getattr(member, "target", None)])
                names = [getattr(member, "name", ""), *(getattr(target, "id", "") for target in targets)]
                yield from filter(is_private, names)


@cache
def names_in_file(path):
    return set(private_names(ast.parse(path.read_text())))


def names_in(paths):
    return {name for path in paths for name in names_in_file(path)}


def uses_of_private_names(path, of_xdsl):
    tree = ast.parse(path.read_text())
    nodes = list(ast.walk(tree))
    foreign = of_xdsl - {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("xdsl"):
            yield from filter(is_private, [*node.module.split("."), *(alias.name for alias in node.names)])
        elif isinstance(node, ast.Attribute) and node.attr in foreign and ast.unparse(node.value) != "self":
            yield node.attr
    for node in (each for each in tree.body if isinstance(each, ast.ClassDef) and each.bases):
        module = importlib.import_module(".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts))
        ancestors = [each for each in getattr(module, node.name).__mro__ if each.__module__.startswith("xdsl.")]
        if used := set(private_names(node)) & of_xdsl:
            yield from used & names_in({Path(inspect.getfile(each)) for each in ancestors})


def test_no_other_file_uses_a_private_name_of_xdsl():
    of_xdsl = names_in(path for pattern in CORE for path in Path(xdsl.__file__).parent.glob(pattern))
    suspects = [
        path
        for path in PACKAGE.rglob("*.py")
        if set(re.findall(r"\b_\w+", path.read_text())) & of_xdsl or re.search(r"from xdsl.*\b_", path.read_text())
    ]
    found = {path: set(uses_of_private_names(path, of_xdsl)) for path in suspects}
    assert {"_name", "_consume_token", "_parse_location"} <= found.pop(SEAM)
    assert {path: names for path, names in found.items() if names} == {}


def test_xdsl_still_has_each_name():
    owners = Parser(tosa_ext.context(), ""), OpResult(None, None, 0), Dialect("any")
    assert [name for name in names_in([SEAM]) if not any(hasattr(owner, name) for owner in owners)] == []
