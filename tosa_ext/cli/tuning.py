"""What a command changes in its process to run faster. The library itself changes none of this."""

import atexit
import dataclasses
import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

_OUR_PACKAGES = ("xdsl.", "tosa_ext.")
_SCHEMA_PACKAGE = "circle_schema.v0_10.circle"


@cache
def tune_memory() -> None:
    """It acts once in a process."""
    # Imports and IR make many objects and little garbage, so collect rarely, and not at all on the way out.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # glibc hands freed memory back to the system, and pays for each page anew, until it has seen a block this large
    # freed. That took a quarter of a model's time. The block is never touched.
    bytes(31 << 20)


@contextmanager
def lazy_dataclass_methods() -> Iterator[None]:
    """Compile each method that `@dataclass` writes for xDSL or for us only when it is first called.

    Importing xDSL makes over a thousand of them, which took a quarter of start-up, and a command calls few.
    `_create_fn` is the private step that compiles one. Python 3.13 has no such step, and there this does nothing.
    """
    internals = vars(dataclasses)
    create: Any = internals.get("_create_fn")
    internals["_create_fn"] = partial(_lazy_method, create)
    try:
        yield
    finally:
        internals["_create_fn"] = create


def _lazy_method(create: Callable[..., Any], name: str, *parts: Any, **options: Any) -> Any:
    if not options.get("globals", {}).get("__name__", "").startswith(_OUR_PACKAGES):
        return create(name, *parts, **options)
    method: Any = None

    def stand_in(self: object, /, *arguments: Any, **keywords: Any) -> Any:
        nonlocal method
        method = method or create(name, *parts, **options)
        method.__qualname__ = stand_in.__qualname__
        for owner in type(self).__mro__:
            if vars(owner).get(name) is stand_in:
                setattr(owner, name, method)
        return method(self, *arguments, **keywords)

    stand_in.__name__ = name
    return stand_in


def load_circle_schema_lazily() -> None:
    """Its package imports 200 generated modules at once, and a model needs some twenty. Each now loads on first use."""
    found = find_spec("circle_schema")
    if found is None or found.origin is None or found.name in sys.modules:
        return
    for path in Path(found.origin).parents[1].joinpath(*_SCHEMA_PACKAGE.split(".")).glob("[A-Z]*.py"):
        module = ModuleType(f"{_SCHEMA_PACKAGE}.{path.stem}")
        vars(module)["__getattr__"] = partial(_load_member, module, str(path))
        sys.modules.setdefault(module.__name__, module)


def _load_member(module: ModuleType, path: str, name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    del vars(module)["__getattr__"]
    SourceFileLoader(module.__name__, path).exec_module(module)
    return getattr(module, name)
