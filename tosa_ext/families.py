"""Kernels and patterns come a file to an op family. A package finds its files here, so no list of them is kept."""

from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType


def import_families(package: str) -> list[ModuleType]:
    """Import each module of the package, in alphabetical order."""
    folders = import_module(package).__path__
    return [import_module(found.name) for found in iter_modules(folders, f"{package}.")]
